package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.Residents;
import dev.sluice.internal.compiler.generic.AddressSpaces;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes writable program-scope variables the fields of a hidden buffer. */
public final class ProgramVariables {
  /** The name of the hidden parameter. */
  public static final String BUFFER = "sluice_variables";

  /** The kernel that runs the initialisers, on a buffer of zeros. */
  public static final String INITIALISE = "sluice_initialise";

  /** The kernel that copies a variable from or to a buffer, with one work-item for each byte. */
  public static final String ACCESS = "sluice_access";

  private ProgramVariables() {}

  /**
   * Returns the variables that the host can reach by name, in the order of the numbers that {@link
   * #ACCESS} takes.
   */
  public static List<Variable> named(Unit unit) {
    return unit.all(Stmt.Declare.class).stream()
        .map(Stmt.Declare::variable)
        .filter(
            variable ->
                Uses.isProgramVariable(variable)
                    && variable.kind() == Variable.Kind.PROGRAM
                    && !variable.type().has("const"))
        .toList();
  }

  /** Puts the parameters of {@link #ACCESS}, or their values, in order. */
  public static <T> List<T> accessArguments(T data, T which, T stores) {
    return List.of(data, which, stores);
  }

  /** Adds the kernel {@link #ACCESS}, which is ordinary source and so serves natively too. */
  public static Unit withAccess(Unit unit) {
    Variable data = Variable.parameter("sluice_data", Type.globalPointer(Type.Scalar.CHAR));
    Variable which = Variable.parameter("sluice_which", Type.Scalar.INT);
    Variable stores = Variable.parameter("sluice_stores", Type.Scalar.INT);
    List<Stmt> cases = new ArrayList<>();
    for (Variable variable : named(unit)) {
      cases.add(
          Quote.stmt(
              Position.GENERATED,
              "if ($0 == $1) { global char *bytes = (global char *)&$2; size_t i ="
                  + " get_global_id(0); if ($3) bytes[i] = $4[i]; else $4[i] = bytes[i]; }",
              which,
              cases.size(),
              variable,
              stores,
              data));
    }
    return cases.isEmpty()
        ? unit
        : unit.with(
            List.of(),
            List.of(
                Routine.kernel(
                    ACCESS,
                    accessArguments(data, which, stores),
                    Stmt.of(cases),
                    Position.GENERATED)));
  }

  public static Unit lower(Unit source) {
    Set<String> holders = holdersOfAddresses(source);
    Unit unit =
        withConstantsInConstantMemory(
            withNamedLiterals(
                withConstantsKnown(
                    InitialValues.ofProgramVariables(inGlobalMemory(source, holders)))));
    Optional<Variable> pointedTo =
        Stream.<Stmt>concat(
                source.all(Stmt.Declare.class).stream(),
                source.routines().stream().map(Routine::body))
            .filter(code -> !holders.isEmpty())
            .flatMap(code -> Uses.escaping(code).stream())
            .filter(variable -> isAmong(variable, holders))
            .findFirst();
    return inBuffer(pointedTo.map(holder -> withPointersOpen(unit, holder)).orElse(unit));
  }

  private static Unit withPointersOpen(Unit unit, Variable holder) {
    return AddressSpaces.withConstantPointersOpen(unit)
        .orElseThrow(
            () ->
                holder
                    .at()
                    .error(
                        "the fallback keeps '"
                            + holder.name()
                            + "' in global memory, as it holds a variable's address, and a pointer"
                            + " may lead both there and into constant memory",
                        "use a pointer of its own for '" + holder.name() + "'"));
  }

  private static Unit inBuffer(Unit unit) {
    Map<String, Stmt.Declare> definitions = new LinkedHashMap<>();
    for (Stmt.Declare global : unit.all(Stmt.Declare.class)) {
      if (Uses.isProgramVariable(global.variable())) {
        definitions.merge(
            global.variable().name(),
            global,
            (first, later) ->
                first.initial() != null || later.variable().kind() == Variable.Kind.EXTERN
                    ? first
                    : later);
      }
    }
    if (definitions.isEmpty()) {
      return unit;
    }
    Type.Tagged struct =
        Generated.struct(
            "sluice_variables",
            definitions.values().stream()
                .map(
                    global ->
                        global
                            .variable()
                            .copy(fieldType(global.variable().type()), Variable.Kind.FIELD))
                .toList());
    Variable buffer = Variable.parameter(BUFFER, Type.globalPointer(struct));
    Function<Variable, Expr> field =
        variable -> Quote.expr(variable.at(), "$0->$1", buffer, variable.name());
    List<Stmt> initialisers = new ArrayList<>();
    for (Stmt.Declare global : definitions.values()) {
      if (global.initial() != null && !Initialisers.isZero(global.initial())) {
        initialisers.add(
            Residents.initialisation(
                field.apply(global.variable()),
                Space.GLOBAL,
                global.variable(),
                global.initial(),
                global.at()));
      }
    }
    initialisers.add(Quote.stmt(Position.GENERATED, "(void)$0;", buffer));
    Unit rest =
        unit.without(
                item ->
                    item instanceof Stmt.Declare global
                        && Uses.isProgramVariable(global.variable()))
            .with(
                List.of(),
                List.of(
                    Routine.kernel(
                        INITIALISE, List.of(), Stmt.of(initialisers), Position.GENERATED)));
    Unit rewritten =
        new Rewriter() {
          @Override
          public Expr expr(Expr expr) {
            return expr instanceof Expr.Ref ref && Uses.isProgramVariable(ref.variable())
                ? field.apply(ref.variable())
                : expr.map(this);
          }

          @Override
          public Stmt stmt(Stmt stmt) {
            return stmt instanceof Stmt.Declare inner && Uses.isProgramVariable(inner.variable())
                ? Stmt.nothing()
                : stmt.map(this);
          }
        }.unit(rest);
    return HiddenParameter.pass(
        Library.addFirst(rewritten, List.of(Generated.definition(struct))), buffer);
  }

  private static Type fieldType(Type type) {
    return type.unqualified()
        .qualified(Space.NONE, type.has("volatile") ? Set.of("volatile") : Set.of());
  }

  /** Only a kernel knows a variable's address, so a constant that holds one is a variable too. */
  private static Set<String> holdersOfAddresses(Unit unit) {
    Set<String> holders = new HashSet<>();
    for (int before = -1; before < holders.size(); ) {
      before = holders.size();
      for (Stmt.Declare global : unit.all(Stmt.Declare.class)) {
        if (global.variable().type().space() == Space.CONSTANT
            && Uses.escaping(global).stream()
                .anyMatch(target -> Uses.isProgramVariable(target) || isAmong(target, holders))) {
          holders.add(global.variable().name());
        }
      }
    }
    return holders;
  }

  private static boolean isAmong(Variable variable, Set<String> names) {
    return !variable.isPerCall() && names.contains(variable.name());
  }

  private static Unit inGlobalMemory(Unit unit, Set<String> moved) {
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return isAmong(variable, moved)
            ? variable.copy(variable.type().in(Space.GLOBAL), variable.kind())
            : variable;
      }
    }.unit(unit);
  }

  /**
   * The size of a variable, and the value of a const integer, may stand where the compiler needs a
   * constant. A field of the buffer may not.
   */
  private static Unit withConstantsKnown(Unit unit) {
    return new Rewriter() {
      @Override
      public Expr expr(Expr expr) {
        if (expr instanceof Expr.ValueQuery query) {
          Type type = Types.of(query.operand());
          return query.op() != Operator.ALIGN_OF
                  && query.variables().stream().anyMatch(Uses::isProgramVariable)
                  && Layout.of(type).isPresent()
              ? new Expr.TypeQuery(query.op(), type.unqualified(), query.at())
              : expr;
        }
        if (expr instanceof Expr.Ref ref && Uses.isProgramVariable(ref.variable())) {
          return ref.variable()
              .constant()
              .<Expr>map(value -> new Expr.Cast(Types.of(ref).unqualified(), expr(value), ref.at()))
              .orElse(ref);
        }
        return Uses.addressedPart(expr) instanceof Expr.Ref ? expr : expr.map(this);
      }
    }.unit(unit);
  }

  /** A compound literal that a variable starts by pointing to lives as long as that variable. */
  private static Unit withNamedLiterals(Unit unit) {
    List<Unit.Item> items = new ArrayList<>();
    Rewriter naming =
        new Rewriter() {
          @Override
          public Expr expr(Expr original) {
            return Uses.withAddressedPart(original.map(this), this::named);
          }

          private Expr named(Expr lvalue) {
            if (lvalue instanceof Expr.Member member) {
              return new Expr.Member(named(member.base()), member.name(), member.at());
            }
            if (!(lvalue instanceof Expr.Cast literal)
                || literal.type().space() == Space.CONSTANT) {
              return lvalue;
            }
            Variable own =
                new Variable(
                    "sluice_literal" + items.size(),
                    literal.type().in(Space.GLOBAL),
                    Variable.Kind.PROGRAM,
                    List.of(),
                    literal.at());
            items.add(new Stmt.Declare(own, literal.operand(), literal.at()));
            return own.ref();
          }
        };
    for (Unit.Item item : unit.items()) {
      Unit.Item done =
          item instanceof Stmt.Declare global && Uses.isProgramVariable(global.variable())
              ? global.map(naming)
              : item;
      items.add(done);
    }
    return new Unit(items);
  }

  /** A const variable whose address is never taken needs no buffer. */
  private static Unit withConstantsInConstantMemory(Unit unit) {
    Set<Variable> addressed = new HashSet<>();
    unit.routines().forEach(routine -> addressed.addAll(Uses.escaping(routine.body())));
    unit.all(Stmt.Declare.class).forEach(global -> addressed.addAll(Uses.escaping(global)));
    // All declarations of a name stand for one object.
    Set<String> escaping =
        addressed.stream()
            .filter(Uses::isProgramVariable)
            .map(Variable::name)
            .collect(Collectors.toSet());
    Set<String> initialised =
        unit.all(Stmt.Declare.class).stream()
            .filter(global -> global.initial() != null)
            .map(global -> global.variable().name())
            .collect(Collectors.toSet());
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        boolean constant =
            Uses.isProgramVariable(variable)
                && variable.type().has("const")
                && initialised.contains(variable.name())
                && !escaping.contains(variable.name())
                && !Types.holdsPointer(variable.type());
        return constant
            ? variable.copy(variable.type().in(Space.CONSTANT), variable.kind())
            : variable;
      }
    }.unit(unit);
  }
}
