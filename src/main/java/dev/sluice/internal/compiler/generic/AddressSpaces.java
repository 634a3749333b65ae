package dev.sluice.internal.compiler.generic;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Gives each generic pointer the address space that it points into, and copies a helper for each
 * set of spaces that it is called with.
 */
public final class AddressSpaces {
  private final Unit unit;

  /** The copies of each routine, by the spaces of their arguments. */
  private final Map<String, Map<String, List<Routine>>> copies = new HashMap<>();

  private final Set<String> inProgress = new HashSet<>();
  private boolean needed;
  private boolean fieldChanged = true;

  private AddressSpaces(Unit unit) {
    this.unit = unit;
  }

  /** Returns the same unit if no generic pointer leaves private memory. */
  public static Unit resolve(Unit source) {
    Unit unit = StructCopies.of(source);
    AddressSpaces pass = new AddressSpaces(unit);
    Map<String, Routine> kernels = new HashMap<>();
    while (pass.fieldChanged) {
      pass.fieldChanged = false;
      pass.copies.clear();
      unit.kernels()
          .forEach(
              kernel ->
                  kernels.put(
                      kernel.name(), pass.new Inference().run(kernel, kernel.name(), List.of())));
    }
    return pass.needed ? pass.assemble(kernels) : source;
  }

  /**
   * Makes the local and private pointers of routines generic, since a fallback moves what they
   * point to into global memory.
   */
  public static Routine open(Routine routine) {
    return new Rewriter() {
      @Override
      public Type type(Type type) {
        return withPointees(
            type, space -> space == Space.LOCAL || space == Space.PRIVATE ? Space.NONE : space);
      }

      @Override
      protected Variable declared(Variable variable) {
        return type(variable.type()).equals(variable.type())
            ? variable
            : variable.copy(type(variable.type()), variable.kind());
      }
    }.routine(routine);
  }

  private static Type withPointees(Type type, UnaryOperator<Space> change) {
    if (!Types.isAddress(type)) {
      return type;
    }
    Type inner = withPointees(type.pointee(), change);
    return rebuilt(type, type.isPointer() ? inner.in(change.apply(inner.space())) : inner);
  }

  private static Type rebuilt(Type type, Type pointee) {
    if (pointee.equals(type.pointee())) {
      return type;
    }
    if (type.bare() instanceof Type.Array array) {
      return new Type.Array(pointee, array.length());
    }
    return new Type.Pointer(pointee)
        .qualified(
            type.space(),
            Stream.of("const", "volatile", "restrict")
                .filter(type::has)
                .collect(Collectors.toSet()));
  }

  private Unit assemble(Map<String, Routine> kernels) {
    Unit everything =
        new Unit(
            Generated.<Routine>concat(
                kernels.values(),
                copies.values().stream()
                    .flatMap(bySpaces -> bySpaces.values().stream())
                    .flatMap(List::stream)
                    .toList()));
    Set<String> used =
        kernels.values().stream()
            .flatMap(kernel -> everything.reachableFrom(kernel).stream())
            .map(Routine::name)
            .collect(Collectors.toSet());
    Rewriter tidy =
        new Rewriter() {
          @Override
          public Type type(Type type) {
            Type plain = withPointees(type, space -> space == Space.PRIVATE ? Space.NONE : space);
            return plain.space() == Space.PRIVATE ? plain.in(Space.NONE) : plain;
          }

          @Override
          protected Variable declared(Variable variable) {
            return variable.copy(type(variable.type()), variable.kind());
          }
        };
    List<Unit.Item> items = new ArrayList<>();
    Set<String> defined = new HashSet<>();
    for (Unit.Item item : unit.items()) {
      if (!(item instanceof Routine routine) || unit.routine(routine.name()).isEmpty()) {
        items.add(item);
        continue;
      }
      Stream<Routine> versions =
          routine.isKernel()
              ? Stream.ofNullable(kernels.get(routine.name()))
              : copies.getOrDefault(routine.name(), Map.of()).values().stream()
                  .flatMap(List::stream);
      for (Routine version :
          versions.filter(copy -> used.contains(copy.name())).map(tidy::routine).toList()) {
        if (routine.definition() == null) {
          items.add(version.prototype());
        } else if (version.at().equals(routine.at())
            && defined.add(
                version.name()
                    + version.parameters().stream()
                        .map(parameter -> Printer.type(parameter.type()))
                        .toList())) {
          items.add(version);
        }
      }
    }
    return new Unit(items);
  }

  /** Returns a declared type with its open spaces taken from the type of a value that it gets. */
  private Type merged(Type declared, Type actual, Position at) {
    if (!Types.isAddress(declared) || !Types.isAddress(actual)) {
      return declared;
    }
    Type inner = merged(declared.pointee(), actual.pointee(), at);
    Space own = inner.space();
    Space given = actual.pointee().space();
    if (declared.isPointer() && own == Space.NONE && given != Space.NONE) {
      needed |= given != Space.PRIVATE;
      inner = inner.in(given);
    } else if (declared.isPointer() && given != Space.NONE && own != given) {
      throw at.error(
          "a pointer into "
              + own.keyword()
              + " memory gets one into "
              + given.keyword()
              + " memory",
          "without native generic pointers, each pointer variable must stay in one address space;"
              + " use one variable for each, or call a helper once for each");
    }
    return rebuilt(declared, inner);
  }

  /**
   * The inference for one copy of one routine. It rewrites the routine until no variable's type
   * changes.
   */
  private final class Inference {
    private final Map<Variable, Type> types = new HashMap<>();
    private final Map<Variable, Variable> originals = new HashMap<>();
    private Type result = Type.UNKNOWN;
    private boolean changed;

    Routine run(Routine routine, String name, List<Expr> arguments) {
      result = opened(routine.result());
      for (int i = 0; i < Math.min(arguments.size(), routine.parameters().size()); i++) {
        Variable parameter = routine.parameters().get(i);
        types.put(
            parameter,
            merged(typeOf(parameter), Types.of(arguments.get(i)), arguments.get(i).at()));
      }
      Routine current;
      do {
        changed = false;
        current = new Step().routine(routine);
      } while (changed);
      return current.withSignature(name, result, current.parameters());
    }

    private Type opened(Type type) {
      return withPointees(
          type,
          space -> {
            needed |= space == Space.GENERIC;
            return space == Space.GENERIC ? Space.NONE : space;
          });
    }

    private Type typeOf(Variable variable) {
      boolean isPrivate =
          variable.isPerCall()
              && variable.type().space() == Space.NONE
              && !(variable.type().bare() instanceof Type.Opaque)
              && !ChannelCall.isConduit(variable.type());
      return types.computeIfAbsent(
          variable, key -> opened(isPrivate ? variable.type().in(Space.PRIVATE) : variable.type()));
    }

    /** Notes that an lvalue gets a value of a type. */
    private void flow(Expr target, Type actual, Position at) {
      if (target instanceof Expr.Ref ref && originals.containsKey(ref.variable())) {
        Variable variable = requireNonNull(originals.get(ref.variable()));
        Type wider = merged(typeOf(variable), actual, at);
        changed |= !wider.equals(types.put(variable, wider));
      } else if (target instanceof Expr.Index index) {
        flow(index.base(), new Type.Pointer(actual.in(Space.NONE)), at);
      } else if (target instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE) {
        flow(star.operand(), new Type.Pointer(actual.in(Space.NONE)), at);
      } else if (target instanceof Expr.Member member
          && Types.of(member.base()).bare() instanceof Type.Tagged struct) {
        widenField(struct, member.name(), actual, at);
      }
    }

    /** A field has one space in the whole program. */
    private void widenField(Type.Tagged struct, String name, Type actual, Position at) {
      List<Variable> fields = new ArrayList<>();
      for (Variable field : struct.members()) {
        Type wider =
            field.name().equals(name) ? merged(opened(field.type()), actual, at) : field.type();
        fieldChanged |= !wider.equals(field.type());
        fields.add(wider.equals(field.type()) ? field : field.copy(wider, field.kind()));
      }
      struct.complete(fields, struct.attributes());
    }

    private void initialise(Expr target, Expr value) {
      Type type = Types.of(target);
      if (!(value instanceof Expr.Braces braces)) {
        if (type.isPointer()) {
          flow(target, Types.of(value), value.at());
        }
        return;
      }
      for (int i = 0; i < braces.items().size() && Types.holdsPointer(type); i++) {
        Expr item = braces.items().get(i);
        Expr part = new Expr.Index(target, Expr.number(0), item.at());
        if (type.bare() instanceof Type.Tagged struct && i < struct.members().size()) {
          part =
              new Expr.Member(
                  target,
                  item instanceof Expr.Designated named
                          && named.path().get(0) instanceof Expr.Name field
                      ? field.text()
                      : struct.members().get(i).name(),
                  item.at());
        }
        initialise(part, item instanceof Expr.Designated named ? named.value() : item);
      }
    }

    /** One rewriting with the types as they are known so far. */
    private final class Step extends Rewriter {
      @Override
      protected Variable declared(Variable variable) {
        Variable copy = variable.copy(typeOf(variable), variable.kind());
        originals.put(copy, variable);
        return copy;
      }

      @Override
      public Stmt stmt(Stmt original) {
        Stmt stmt = original.map(this);
        if (stmt instanceof Stmt.Declare declare && declare.initial() != null) {
          initialise(declare.variable().ref(), declare.initial());
        }
        if (stmt instanceof Stmt.Return exit && exit.value() != null && result.isPointer()) {
          result = merged(result, Types.of(exit.value()), exit.at());
        }
        return stmt;
      }

      @Override
      public Expr expr(Expr original) {
        Expr expr = original.map(this);
        if (expr instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN) {
          initialise(assign.target(), assign.value());
          if (assign.value() instanceof Expr.Cast cast
              && cast.type().isPointer()
              && Types.of(cast.operand()).isIntegral()) {
            // An integer has no space, so it takes that of the pointer which gets it.
            return new Expr.Assign(
                Operator.ASSIGN,
                assign.target(),
                new Expr.Cast(
                    merged(cast.type(), Types.of(assign.target()), cast.at()),
                    cast.operand(),
                    cast.at()),
                assign.at());
          }
        }
        if (expr instanceof Expr.Cast cast && cast.operand() instanceof Expr.Braces) {
          initialise(cast, cast.operand());
        }
        if (expr instanceof Expr.Conditional choice && Types.isAddress(Types.of(choice.then()))) {
          merged(Types.value(Types.of(choice.then())), Types.of(choice.otherwise()), choice.at());
        }
        if (expr instanceof Expr.Cast cast
            && cast.type().isPointer()
            && !Constants.is(cast.operand(), 0)) {
          Type operand = Types.of(cast.operand());
          Type declared = opened(cast.type());
          boolean deep = declared.pointee().isPointer() && operand.pointee().isPointer();
          return new Expr.Cast(
              merged(
                  declared,
                  deep ? operand : new Type.Pointer(Type.Scalar.VOID.in(operand.pointee().space())),
                  cast.at()),
              cast.operand(),
              cast.at());
        }
        if (expr instanceof Expr.Cast cast
            && cast.type().isPointer()
            && cast.type().pointee().space()
                == Space.NONE) { // A null pointer without its cast suits every space.
          return cast.operand();
        }
        return expr instanceof Expr.Call call
            ? unit.isBuiltIn(call) ? query(call) : specialised(call)
            : expr;
      }

      private Expr query(Expr.Call call) {
        if (!call.is(BuiltIn.Family.SPACE)) {
          return call;
        }
        needed = true;
        Space space = Types.of(call.argument(0)).pointee().space();
        if (call.is(BuiltIn.GET_FENCE)) {
          return space == Space.GLOBAL || space == Space.LOCAL
              ? new Expr.Name("CLK_" + space + "_MEM_FENCE", call.at())
              : Expr.number(0);
        }
        return Builtins.target(call) == space
            ? call.argument(0)
            : Quote.expr(call.at(), "((void)$0, ($1)0)", call.argument(0), Types.of(call));
      }

      private Expr specialised(Expr.Call call) {
        List<Routine> callees = unit.callees(call);
        if (callees.isEmpty() || callees.get(0).isKernel()) {
          return call;
        }
        StringBuilder key = new StringBuilder();
        for (int i = 0; i < call.arguments().size(); i++) {
          int index = i;
          if (callees.stream()
              .anyMatch(
                  callee ->
                      index < callee.parameters().size()
                          && isOpen(callee.parameters().get(index).type()))) {
            for (Type type = Types.of(call.argument(i));
                Types.isAddress(type);
                type = type.pointee()) {
              key.append('_').append(type.pointee().space().keyword());
            }
            key.append(Types.isAddress(Types.of(call.argument(i))) ? "" : "_none");
          }
        }
        String name =
            key.toString().replace("_private", "").isEmpty()
                ? call.name()
                : call.name() + "_" + key;
        Map<String, List<Routine>> known =
            copies.computeIfAbsent(call.name(), any -> new LinkedHashMap<>());
        String entry = name + "/" + call.arguments().size();
        if (!known.containsKey(entry)) {
          if (!inProgress.add(call.name())) {
            return recursive(call, callees);
          }
          known.put(
              entry,
              callees.stream()
                  .map(
                      callee ->
                          new Inference()
                              .run(
                                  callee,
                                  name,
                                  callees.size() == 1 ? call.arguments() : openOnly(callee, call)))
                  .toList());
          inProgress.remove(call.name());
        }
        Routine copy = requireNonNull(known.get(entry)).get(0);
        for (int i = 0; i < Math.min(call.arguments().size(), copy.parameters().size()); i++) {
          if (call.argument(i) instanceof Expr.Unary address
              && address.op() == Operator.ADDRESS
              && Types.of(address.operand()).isPointer()) {
            flow(address.operand(), copy.parameters().get(i).type().pointee(), call.at());
          }
        }
        return new Expr.Call(
            name,
            BuiltIn.NONE,
            call.arguments(),
            callees.size() == 1 ? copy.result() : call.result(),
            call.at());
      }
    }
  }

  /** One overload may call another. Anything else is recursion. */
  private static Expr recursive(Expr.Call call, List<Routine> callees) {
    if (callees.get(0).attribute("overloadable").isEmpty()) {
      throw call.at().error("'" + call.name() + "' calls itself, and OpenCL C has no recursion");
    }
    return call;
  }

  /**
   * An overload that names another space is not the one that is meant, and takes no part in the
   * inference.
   */
  private static List<Expr> openOnly(Routine callee, Expr.Call call) {
    return IntStream.range(0, call.arguments().size())
        .mapToObj(
            i -> isOpen(callee.parameters().get(i).type()) ? call.argument(i) : Expr.number(0))
        .toList();
  }

  private static boolean isOpen(Type type) {
    return Types.isAddress(type)
        && ((type.isPointer()
                && (type.pointee().space() == Space.NONE
                    || type.pointee().space() == Space.GENERIC))
            || isOpen(type.pointee()));
  }
}
