package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Evaluates expressions on symbolic values, from left to right. */
final class Expressions {
  private final SymbolicRun run;

  /** An unrolled loop meets each of its constants many times. */
  private final IdentityHashMap<Expr, Operand> constants = new IdentityHashMap<>();

  private final IdentityHashMap<Expr, Variable> temporaries = new IdentityHashMap<>();

  Expressions(SymbolicRun run) {
    this.run = run;
  }

  Value number(Expr expr) {
    return Arithmetic.number(evaluate(expr), expr.at());
  }

  Value condition(@Nullable Expr expr) {
    return expr == null ? Value.TRUE : number(expr).as(Type.Scalar.BOOL);
  }

  Operand evaluate(Expr expr) {
    Position at = expr.at();
    run.paths.spend(1, at);
    Operand conduit = conduit(expr);
    if (conduit != null) {
      return conduit;
    }
    if (expr instanceof Expr.Literal
        || expr instanceof Expr.Name
        || expr instanceof Expr.TypeQuery
        || (expr instanceof Expr.Ref ref
            && ref.variable().constant().isPresent()
            && Constants.value(ref).isPresent())) {
      return constants.computeIfAbsent(expr, this::constant);
    }
    if (isPlace(expr)) {
      return access(expr, false, place -> run.variables.load(place, at));
    }
    if (expr instanceof Expr.Unary unary) {
      return unary.op() == Operator.ADDRESS
          ? place(unary.operand(), new Checks.Way())
          : new Operand.Numeric(run.arithmetic.unary(unary.op(), number(unary.operand())));
    }
    if (expr instanceof Expr.Binary binary) {
      return binary(binary);
    }
    if (expr instanceof Expr.Assign assign) {
      Operand value = evaluate(assign.value());
      return access(
          assign.target(),
          true,
          target ->
              assign(
                  target,
                  assign.op() == Operator.ASSIGN
                      ? value
                      : run.arithmetic.binary(
                          assign.op(), run.variables.load(target, at), value, at),
                  at));
    }
    if (expr instanceof Expr.Step step) {
      return access(
          step.target(),
          true,
          target -> {
            Operand before = run.variables.load(target, at);
            Operand after =
                assign(
                    target,
                    run.arithmetic.binary(
                        step.op(), before, new Operand.Numeric(Value.of(Type.Scalar.INT, 1)), at),
                    at);
            return step.prefix() ? after : before;
          });
    }
    if (expr instanceof Expr.Conditional choice) {
      return choose(choice);
    }
    if (expr instanceof Expr.Cast cast) {
      return run.arithmetic.converted(evaluate(cast.operand()), cast.type(), at);
    }
    if (expr instanceof Expr.VectorOf vector) {
      return new Operand.Numeric(vector(Value.plain(vector.type()), vector.parts(), true));
    }
    if (expr instanceof Expr.Call call) {
      return run.calls.evaluate(call);
    }
    if (expr instanceof Expr.Statements group) {
      return run.statements.value(group.body());
    }
    throw new Obstacle(at, "Sluice cannot follow '" + Printer.expr(expr) + "'");
  }

  private @Nullable Operand conduit(Expr expr) {
    if (expr instanceof Expr.Ref ref && ChannelCall.isConduit(ref.variable().type())) {
      return run.conduits.getOrDefault(
          ref.variable(), new Operand.Conduit(ref.variable(), List.of()));
    }
    return expr instanceof Expr.Index index
            && conduit(index.base()) instanceof Operand.Conduit array
        ? new Operand.Conduit(
            array.channel(),
            Generated.concat(array.indexes(), List.of(number(index.index()).asIndex())))
        : null;
  }

  private Operand constant(Expr expr) {
    Type type = Value.plain(Types.of(expr));
    OptionalLong known = Constants.value(expr);

    if (type.isVoid() && !Types.of(expr).isPointer()) {
      throw new Obstacle(expr.at(), "only the driver knows the type of " + Printer.expr(expr));
    }
    if (type.isVoid()) {
      return Operand.UNKNOWN;
    }
    if (known.isPresent()) {
      return new Operand.Numeric(Value.of(type, known.getAsLong()));
    }
    if (!type.scalar().isFloating()) {
      throw new Obstacle(expr.at(), "only the driver knows the value of " + Printer.expr(expr));
    }
    return new Operand.Numeric(
        Value.literal(
            type,
            expr instanceof Expr.Literal literal
                ? literal.text()
                : "((" + Printer.type(type) + ")" + Printer.expr(expr) + ")"));
  }

  private static boolean isPlace(Expr expr) {
    return expr instanceof Expr.Ref
        || expr instanceof Expr.Index
        || expr instanceof Expr.Member
        || (expr instanceof Expr.Unary unary && unary.op() == Operator.DEREFERENCE)
        || (expr instanceof Expr.Cast cast && cast.operand() instanceof Expr.Braces);
  }

  /** Reads or writes the object that an expression names. */
  private Operand access(Expr object, boolean writes, Function<Operand.Address, Operand> use) {
    Checks.Way way = new Checks.Way();
    Operand.Address place = place(object, way);
    if (!(object instanceof Expr.Ref)) {
      run.checks.mark(place, way, writes, object.at());
    }
    return use.apply(place);
  }

  /**
   * Returns the object that an expression names, and notes the way to it. Any other value is put
   * into a temporary one.
   */
  private Operand.Address place(Expr expr, Checks.Way way) {
    Position at = expr.at();
    if (expr instanceof Expr.Ref ref) {
      return run.address(ref.variable());
    }
    if (expr instanceof Expr.Unary unary && unary.op() == Operator.DEREFERENCE) {
      return isCheckedArray(unary.operand())
          ? element(unary.operand(), Expr.number(0), way, at)
          : way.through(Arithmetic.pointer(evaluate(unary.operand()), at));
    }
    if (expr instanceof Expr.Member member) {
      Operand.Address base = place(member.base(), way);
      return base.type().isStruct()
          ? run.addresses.field(base, member.name(), at)
          : part(base, Addresses.lanes(member.name(), type(base).lanes()), at);
    }
    if (expr instanceof Expr.Index index) {
      if (isCheckedArray(index.base())) {
        return element(index.base(), index.index(), way, at);
      }
      if (Types.of(index.base()).lanes() == 1) {
        return way.through(
            Arithmetic.pointer(
                run.arithmetic.binary(
                    Operator.ADD, evaluate(index.base()), evaluate(index.index()), at),
                at));
      }
      Operand.Address base = place(index.base(), way);
      Value lane = number(index.index());
      return part(base, List.of(lane.isConstant() ? (int) lane.bits() : -1), at);
    }
    Variable temporary =
        temporaries.computeIfAbsent(
            expr, key -> Variable.automatic("value", Types.of(expr).unqualified()));
    declare(
        temporary,
        expr instanceof Expr.Cast cast && cast.operand() instanceof Expr.Braces braces
            ? braces
            : expr);
    return run.variables.address(temporary);
  }

  private boolean isCheckedArray(Expr expr) {
    return run.checks.isOn() && isPlace(expr) && Types.of(expr).isArray();
  }

  private Operand.Address element(Expr array, Expr index, Checks.Way way, Position at) {
    Operand.Address first = run.addresses.decayed(place(array, way), at);
    Value number = Arithmetic.index(evaluate(index), at);
    Operand.Address element = run.addresses.plus(first, number, at);
    OptionalLong length = BoundsChecks.checkedLength(array);
    if (length.isEmpty()) {
      return way.through(element);
    }
    way.indexes()
        .add(new Checks.Limit(Printer.expr(array), number, 1, 1, Value.of(length.getAsLong())));
    return element;
  }

  private static Type type(Operand.Address address) {
    return address.lanes().isEmpty()
        ? address.type()
        : Type.of(address.type().scalar(), address.lanes().size());
  }

  private Operand.Address part(Operand.Address vector, List<Integer> lanes, Position at) {
    if (vector.type().lanes() == 1
        || lanes.stream()
            .anyMatch(
                lane -> lane < 0 || (!vector.lanes().isEmpty() && lane >= vector.lanes().size()))) {
      throw new Obstacle(at, "Sluice cannot follow this part of a vector");
    }
    return new Operand.Address(
        vector.region(),
        vector.offset(),
        vector.type(),
        vector.alignment(),
        vector.lanes().isEmpty() ? lanes : lanes.stream().map(vector.lanes()::get).toList());
  }

  /** Converts a value to an object's type, and stores it there. */
  Operand assign(Operand.Address target, Operand value, Position at) {
    Operand converted = run.arithmetic.converted(value, type(target), at);
    run.variables.store(target, converted, at);
    return converted;
  }

  private Operand binary(Expr.Binary binary) {
    Operand left = evaluate(binary.left());
    if (binary.op() == Operator.COMMA) {
      return evaluate(binary.right());
    }
    if (!binary.op().isLazy() || Types.of(binary).lanes() > 1) {
      return run.arithmetic.binary(binary.op(), left, evaluate(binary.right()), binary.at());
    }
    boolean both = binary.op() == Operator.BOTH;
    Value first = Arithmetic.number(left, binary.at()).as(Type.Scalar.BOOL);
    Value[] second = {Value.of(both)};
    run.paths.branch(
        both ? first : first.not(), () -> second[0] = condition(binary.right()), () -> {});
    return new Operand.Numeric(first.apply(both ? Operator.AND : Operator.OR, second[0]));
  }

  private Operand choose(Expr.Conditional choice) {
    Value test = number(choice.condition());
    Type type = Types.of(choice);
    Function<Expr, Operand> arm =
        expr ->
            type.isPointer()
                ? evaluate(expr)
                : run.arithmetic.converted(evaluate(expr), type, expr.at());
    if (type.equals(Type.UNKNOWN) && !choice.then().is(BuiltIn.Family.CHANNEL)) {
      throw new Obstacle(choice.at(), "Sluice does not know the type of this choice");
    }
    if (test.type.lanes() > 1) {
      Value then = Arithmetic.number(arm.apply(choice.then()), choice.at());
      return new Operand.Numeric(
          Value.call(
              then.type,
              "select",
              List.of(Arithmetic.number(arm.apply(choice.otherwise()), choice.at()), then, test)));
    }
    Value condition = test.as(Type.Scalar.BOOL);
    List<Operand> arms = new ArrayList<>();
    run.paths.branch(
        condition,
        () -> arms.add(arm.apply(choice.then())),
        () -> arms.add(arm.apply(choice.otherwise())));
    return run.paths.select(condition, arms.get(0), arms.get(arms.size() - 1));
  }

  private Value vector(Type type, List<Expr> parts, boolean repeats) {
    List<Value> lanes = new ArrayList<>();
    for (Expr part : parts) {
      Value value = number(part);
      if (repeats && parts.size() == 1) {
        return Arithmetic.number(
            run.arithmetic.converted(new Operand.Numeric(value), type, part.at()), part.at());
      }
      IntStream.range(0, value.type.lanes())
          .forEach(i -> lanes.add(value.lane(i).as(type.scalar())));
    }
    lanes.addAll(Collections.nCopies(type.lanes(), Value.of(type.scalar(), 0)));
    return Value.vector(lanes.subList(0, type.lanes()));
  }

  void declare(Variable variable, @Nullable Expr initial) {
    run.variables.declare(variable, initial instanceof Expr.Braces);
    if (initial == null || (initial instanceof Expr.Braces && Initialisers.isZero(initial))) {
      return;
    }
    for (Initialisers.Part part :
        Initialisers.parts(variable.ref(), initial)
            .orElseThrow(
                () -> new Obstacle(initial.at(), "Sluice cannot follow this initialiser"))) {
      Type type = Types.of(part.place());
      if (type.isArray()) {
        throw new Obstacle(initial.at(), "it fills an array with a string");
      }
      assign(
          part.place() instanceof Expr.Ref
              ? run.variables.address(variable)
              : place(part.place(), new Checks.Way()),
          part.value() instanceof Expr.Braces braces
              ? new Operand.Numeric(vector(Value.plain(type), braces.items(), false))
              : evaluate(part.value()),
          part.value().at());
    }
  }
}
