package dev.sluice.internal.compiler.generic;

import static dev.sluice.internal.compiler.generic.PointerTypes.agree;
import static dev.sluice.internal.compiler.generic.PointerTypes.into;
import static dev.sluice.internal.compiler.generic.PointerTypes.isOpen;
import static dev.sluice.internal.compiler.generic.PointerTypes.space;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Infers the spaces in one copy of one routine. It rewrites the routine until no variable's type
 * changes, and makes a cast of each conversion between spaces.
 */
final class Inference {
  private final Findings found;
  private final Map<Variable, Type> types = new HashMap<>();
  private final Map<Variable, Variable> originals = new HashMap<>();
  private Type declaredResult = Type.UNKNOWN;
  private Type result = Type.UNKNOWN;
  private boolean changed;

  Inference(Findings found) {
    this.found = found;
  }

  Routine run(Routine routine, String name, List<Expr> arguments) {
    declaredResult = routine.result();
    result = declaredResult;
    for (int i = 0; i < Math.min(arguments.size(), routine.parameters().size()); i++) {
      widen(routine.parameters().get(i), Types.of(arguments.get(i)), arguments.get(i).at());
    }
    Routine current;
    Step step;
    do {
      changed = false;
      step = new Step();
      current = step.routine(routine);
    } while (changed);
    found.disagrees |= step.disagrees;
    found.makesPointers |= step.pointersFromNumbers > 0;
    return current.withSignature(name, result, current.parameters());
  }

  private Type typeOf(Variable variable) {
    boolean isPrivate =
        variable.isPerCall()
            && variable.type().space() == Space.NONE
            && (!(variable.type().bare() instanceof Type.Opaque) || variable.type().isLongLong())
            && !ChannelCall.isConduit(variable.type());
    return types.computeIfAbsent(
        variable, key -> isPrivate ? variable.type().in(Space.PRIVATE) : variable.type());
  }

  private void widen(Variable variable, Type actual, Position at) {
    Type wider = merged(variable.type(), typeOf(variable), actual, at);
    changed |= !wider.equals(types.put(variable, wider));
  }

  /** Returns what is known of a declared type, once it also gets a value of another. */
  private Type merged(Type declared, Type known, Type actual, Position at) {
    if (!Types.isAddress(known) || !Types.isAddress(actual)) {
      return known;
    }
    Type inner =
        found.atRunTime
            ? known.pointee()
            : merged(declared.pointee(), known.pointee(), actual.pointee(), at);
    return PointerTypes.rebuilt(
        known,
        known.isPointer()
            ? inner.in(joined(isOpen(space(declared)), inner.space(), space(actual), at))
            : inner);
  }

  private Space joined(boolean open, Space own, Space given, Position at) {
    if (given == Space.NONE || given == own || (given == Space.GENERIC && !open)) {
      return own;
    }
    if (own == Space.NONE) {
      found.needed |= given != Space.PRIVATE;
      return given;
    }
    found.meet(own, given);
    if (!open || own == Space.CONSTANT || given == Space.CONSTANT) {
      throw at.error(
          "a pointer into "
              + own.keyword()
              + " memory gets one into "
              + given.keyword()
              + " memory",
          open
              ? "a generic pointer cannot point into constant memory; use a variable or a helper"
                  + " for each"
              : "give both the same address space, or none to the one that must take either");
    }
    if (!found.atRunTime) {
      throw new Findings.SeveralSpaces();
    }
    return Space.GENERIC;
  }

  /** Notes that an lvalue gets a value of a type. */
  private void flow(Expr target, Type actual, Position at) {
    if (target instanceof Expr.Ref ref && originals.containsKey(ref.variable())) {
      widen(requireNonNull(originals.get(ref.variable())), actual, at);
    } else if (found.atRunTime) {
      return;
    } else if (target instanceof Expr.Index index) {
      flow(index.base(), new Type.Pointer(actual.in(Space.NONE)), at);
    } else if (target instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE) {
      flow(star.operand(), new Type.Pointer(actual.in(Space.NONE)), at);
    } else if (target instanceof Expr.Member member
        && Types.of(member.base()).bare() instanceof Type.Tagged struct) {
      widenField(struct, member.name(), actual, at);
    }
  }

  /**
   * A field has one space in the whole program. If it gets another, the second attempt shows
   * whether that is a mistake.
   */
  private void widenField(Type.Tagged struct, String name, Type actual, Position at) {
    List<Variable> fields = new ArrayList<>();
    for (Variable field : struct.members()) {
      if (field.name().isEmpty() && field.type().bare() instanceof Type.Tagged anonymous) {
        widenField(anonymous, name, actual, at);
      }
      Type wider =
          field.name().equals(name) ? merged(Type.UNKNOWN, field.type(), actual, at) : field.type();
      found.fieldChanged |= !wider.equals(field.type());
      fields.add(wider.equals(field.type()) ? field : field.copy(wider, field.kind()));
    }
    struct.complete(fields, struct.attributes());
  }

  /** Returns a pointer as one into a space. */
  private Expr converted(Expr pointer, Space to) {
    Type type = Types.value(Types.of(pointer));
    if (!type.isPointer() || Constants.isNull(pointer) || agree(space(type), to)) {
      return pointer;
    }
    // No cast can name the type of a choice that only the driver knows.
    if (pointer instanceof Expr.Conditional choice && type.pointee().bare().equals(Type.UNKNOWN)) {
      return new Expr.Conditional(
          choice.condition(),
          converted(choice.then(), to),
          converted(choice.otherwise(), to),
          choice.at());
    }
    found.needed = true;
    Expr generic =
        space(type) == Space.GENERIC
            ? pointer
            : new Expr.Cast(into(type, Space.GENERIC), pointer, pointer.at());
    return to == Space.GENERIC ? generic : new Expr.Cast(into(type, to), generic, pointer.at());
  }

  /** One rewriting with the types as they are known so far. */
  private final class Step extends Rewriter {
    boolean disagrees;
    int pointersFromNumbers;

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
        return new Stmt.Declare(
            declare.variable(), stored(declare.variable().ref(), declare.initial()), declare.at());
      }
      if (stmt instanceof Stmt.Return exit && exit.value() != null && result.isPointer()) {
        Type wider = merged(declaredResult, result, Types.of(exit.value()), exit.at());
        changed |= !wider.equals(result);
        result = wider;
        return new Stmt.Return(fitted(exit.value(), result), exit.at());
      }
      return stmt;
    }

    /** Returns a value as a pointer of a type takes it. */
    private Expr fitted(Expr value, Type wanted) {
      if (!wanted.isPointer()) {
        return value;
      }
      if (value instanceof Expr.Cast cast
          && Types.of(cast.operand()).isIntegral()
          && cast.type().isPointer()
          && space(cast.type()) == Space.NONE
          && space(wanted) != Space.NONE) {
        // A number has no space, so it takes that of the pointer which gets it.
        pointersFromNumbers--;
        return new Expr.Cast(
            merged(cast.type(), cast.type(), wanted, cast.at()), cast.operand(), cast.at());
      }
      for (Type own = wanted.pointee(), other = Types.of(value).pointee();
          Types.isAddress(own) && Types.isAddress(other);
          own = own.pointee(), other = other.pointee()) {
        disagrees |= own.isPointer() && !agree(space(own), space(other));
        found.meet(space(own), space(other));
      }
      Type given = Types.of(value);
      if (Types.isAddress(given) && !Constants.isNull(value)) {
        // The target is one that no flow has reached, such as *(table + i).
        disagrees |= space(given) != Space.NONE && !agree(space(given), space(wanted));
        found.meet(space(wanted), space(given));
        found.reinterprets |= given.pointee().isVoid() && wanted.pointee().isPointer();
      }
      return converted(value, space(wanted));
    }

    /** Notes that an object gets a value or an initialiser, and returns that as it fits. */
    private Expr stored(Expr target, Expr value) {
      Type type = Types.of(target);
      if (!Types.holdsPointer(type)) {
        return value;
      }
      if (value instanceof Expr.Braces braces) {
        return Initialisers.mapped(target, braces, this::stored);
      }
      if (type.isPointer()) {
        flow(target, Types.of(value), value.at());
      }
      return fitted(value, type);
    }

    @Override
    public Expr expr(Expr original) {
      // In OpenCL 1.2, clang takes no pointer into a literal that does not name its space.
      Expr addressed = Uses.addressedPart(original);
      found.needed |= addressed != null && !PointerTypes.inPrivate(addressed).equals(addressed);
      Expr expr = PointerTypes.keepingTypedNulls(original, this);
      if (expr instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN) {
        return new Expr.Assign(
            assign.op(), assign.target(), stored(assign.target(), assign.value()), assign.at());
      }
      if (expr instanceof Expr.Cast cast) {
        return cast.operand() instanceof Expr.Braces
            ? PointerTypes.inPrivate(
                new Expr.Cast(cast.type(), stored(cast, cast.operand()), cast.at()))
            : cast(cast, ((Expr.Cast) original).operand());
      }
      if (expr instanceof Expr.Conditional choice
          && Types.isAddress(Types.of(choice.then()))
          && Types.isAddress(Types.of(choice.otherwise()))) {
        Space both =
            joined(
                true,
                space(Types.of(choice.then())),
                space(Types.of(choice.otherwise())),
                choice.at());
        return new Expr.Conditional(
            choice.condition(),
            converted(choice.then(), both),
            converted(choice.otherwise(), both),
            choice.at());
      }
      if (expr instanceof Expr.Binary pair
          && (pair.op().isComparison() || pair.op() == Operator.SUBTRACT)
          && differ(pair.left(), pair.right())) {
        return new Expr.Binary(
            pair.op(),
            converted(pair.left(), Space.GENERIC),
            converted(pair.right(), Space.GENERIC),
            pair.at());
      }
      return expr instanceof Expr.Call call
          ? found.unit.isBuiltIn(call) ? builtIn(call) : specialised(call)
          : expr;
    }

    private boolean differ(Expr left, Expr right) {
      return Stream.of(right, left)
              .allMatch(side -> Types.isAddress(Types.of(side)) && !Constants.isNull(side))
          && !agree(space(Types.of(left)), space(Types.of(right)));
    }

    /** {@code written} is the operand with its declared types. */
    private Expr cast(Expr.Cast cast, Expr written) {
      Type given = Types.of(cast.operand());
      Type wanted = cast.type();
      if (wanted.isIntegral() && Types.isAddress(given)) {
        found.makesNumbers |= !agree(space(given), Space.PRIVATE);
        // The number may become a generic pointer again, so it carries the tag.
        boolean tags =
            found.atRunTime
                && isOpen(space(Types.of(written)))
                && space(given) != Space.CONSTANT
                && space(given) != Space.NONE;
        return tags
            ? new Expr.Cast(wanted, converted(cast.operand(), Space.GENERIC), cast.at())
            : cast;
      }
      if (!wanted.isPointer()) {
        return cast;
      }
      if (Constants.isNull(cast.operand())) {
        // A null pointer without its cast suits every space.
        return space(wanted) == Space.NONE ? cast.operand() : cast;
      }
      if (given.isIntegral() && !found.atRunTime) {
        pointersFromNumbers += space(wanted) == Space.NONE ? 1 : 0;
        return cast;
      }
      if (given.isIntegral()) {
        Expr generic = new Expr.Cast(into(wanted, Space.GENERIC), cast.operand(), cast.at());
        return space(wanted) == Space.NONE ? generic : converted(generic, space(wanted));
      }
      if (space(wanted) != Space.NONE && isOpen(space(Types.of(written)))) {
        // The program may have asked for the space before it casts, so a wrong one is no mistake.
        return new Expr.Cast(wanted, converted(cast.operand(), space(wanted)), cast.at());
      }
      boolean deep = wanted.pointee().isPointer() && given.pointee().isPointer();
      return new Expr.Cast(
          merged(
              wanted,
              wanted,
              deep ? given : new Type.Pointer(Type.Scalar.VOID.in(space(given))),
              cast.at()),
          cast.operand(),
          cast.at());
    }

    private Expr builtIn(Expr.Call call) {
      boolean asks = call.is(BuiltIn.Family.SPACE);
      if (!asks && !(call.is(BuiltIn.Family.ATOMIC) && !call.arguments().isEmpty())) {
        return call;
      }
      Space space = space(Types.of(call.argument(0)));
      found.needed |= asks || (space == Space.NONE && Types.of(call.argument(0)).isPointer());
      return asks && space != Space.GENERIC ? TaggedPointers.answer(call) : call;
    }

    private Expr specialised(Expr.Call call) {
      List<Routine> callees = found.unit.callees(call);
      if (callees.isEmpty() || callees.get(0).isKernel()) {
        callees.forEach(kernel -> found.pass(call, kernel));
        return call;
      }
      OpenOverloads.requireApart(call, callees);
      String name = copyName(call, callees);
      Map<String, List<Routine>> known =
          found.copies.computeIfAbsent(call.name(), any -> new LinkedHashMap<>());
      String entry = name + "/" + call.arguments().size();
      if (!known.containsKey(entry)) {
        if (!found.inProgress.add(entry)) {
          return OpenOverloads.recursive(call, name, callees);
        }
        known.put(
            entry,
            callees.stream()
                .map(
                    callee ->
                        new Inference(found)
                            .run(
                                callee,
                                name,
                                callees.size() == 1
                                    ? call.arguments()
                                    : OpenOverloads.openOnly(callee, call)))
                .toList());
        found.inProgress.remove(entry);
      }
      Routine copy = requireNonNull(known.get(entry)).get(0);
      List<Expr> arguments = new ArrayList<>(call.arguments());
      for (int i = 0; i < Math.min(arguments.size(), copy.parameters().size()); i++) {
        Type wanted = copy.parameters().get(i).type();
        if (call.argument(i) instanceof Expr.Unary address
            && address.op() == Operator.ADDRESS
            && Types.of(address.operand()).isPointer()) {
          flow(address.operand(), wanted.pointee(), call.at());
        }
        arguments.set(i, callees.size() == 1 ? fitted(call.argument(i), wanted) : call.argument(i));
      }
      return new Expr.Call(
          name,
          BuiltIn.NONE,
          arguments,
          callees.size() == 1 ? copy.result() : call.result(),
          call.at());
    }
  }

  private static String copyName(Expr.Call call, List<Routine> callees) {
    StringBuilder key = new StringBuilder();
    for (int i = 0; i < call.arguments().size(); i++) {
      int index = i;
      if (callees.stream()
          .anyMatch(
              callee ->
                  index < callee.parameters().size()
                      && isOpen(callee.parameters().get(index).type()))) {
        // A void pointer takes any number of levels, so the key shows where each argument starts.
        String lead = "_";
        for (Type type = Types.of(call.argument(i)); Types.isAddress(type); type = type.pointee()) {
          key.append(lead).append(space(type).keyword());
          lead = "_to_";
        }
        key.append(Types.isAddress(Types.of(call.argument(i))) ? "" : "_none");
      }
    }
    return key.toString().replaceAll("(_to)?_private", "").isEmpty()
        ? call.name()
        : call.name() + "_" + key;
  }
}
