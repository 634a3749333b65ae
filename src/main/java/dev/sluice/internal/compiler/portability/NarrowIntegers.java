package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Narrow;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Conversions;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Updates;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Makes Intel's arbitrary-precision integers wrap at their widths. As in Intel's guide they are not
 * promoted: an operation has the width of its wider operand, so the product of two 10-bit numbers
 * has 10 bits. An ordinary operand counts as an int at least.
 */
public final class NarrowIntegers extends Conversions {

  private Set<Variable> escaping = Set.of();

  private NarrowIntegers(Unit unit) {
    super(unit);
  }

  public static boolean areUsed(Unit unit) {
    return unit.all(Unit.Definition.class).stream()
        .anyMatch(
            definition ->
                definition.type() instanceof Type.Alias alias
                    && alias.name().matches("sluice_u?int\\d+"));
  }

  public static Unit lower(Unit unit) {
    NarrowIntegers pass = new NarrowIntegers(unit);
    // An operation with an ordinary operand may have one of these types, which the source need not
    // name.
    List<Unit.Item> ordinary =
        Stream.of(
                new Narrow(32, false),
                new Narrow(32, true),
                new Narrow(64, false),
                new Narrow(64, true))
            .map(type -> Generated.definition(type.type(false)))
            .toList();
    return new Unit(
            pass
                .unit(unit)
                .without(
                    item ->
                        ordinary.contains(item)
                            || (item instanceof Stmt.Pragma pragma
                                && pragma.text().contains("cl_intel_arbitrary_precision_integers")))
                .items()
                .stream()
                .map(item -> item instanceof Stmt.Declare global ? pass.initialised(global) : item)
                .toList())
        .with(ordinary, List.of());
  }

  @Override
  public Routine routine(Routine routine) {
    escaping = Uses.escaping(routine.body());
    return super.routine(routine);
  }

  @Override
  protected Expr converted(Expr value, Type wanted) {
    return fitted(value, wanted);
  }

  /**
   * Operands are rewritten first. A rewritten one of a narrow type has that type, which its parent
   * finds with {@link Types}.
   */
  @Override
  protected Expr rewritten(Expr original) {
    if (original.written().isPresent()) {
      return write(original, place(original.written().get()));
    }
    if (original instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
      return new Expr.Unary(address.op(), place(address.operand()), address.at());
    }
    Expr expr = original.map(this);
    Optional<Narrow> own = Narrow.of(Types.of(expr));
    if (Uses.isObject(expr)) {
      return own.isEmpty() || isTrusted(expr) ? expr : wrapped(expr, own.get());
    }
    if (expr instanceof Expr.Cast cast) {
      return cast.operand() instanceof Expr.Braces
          ? new Expr.Cast(cast.type(), stored(cast, cast.operand()), cast.at())
          : own.isPresent() ? fitted(cast.operand(), cast.type()) : expr;
    }
    if (expr instanceof Expr.Unary unary && unary.op() != Operator.NOT) {
      return Narrow.of(Types.of(unary.operand()))
          .map(
              type ->
                  wrapped(
                      new Expr.Unary(unary.op(), widened(unary.operand(), type, true), unary.at()),
                      type))
          .orElse(expr);
    }
    if (expr instanceof Expr.Conditional choice) {
      return common(choice.then(), choice.otherwise())
          .map(type -> wrapped(expr, type))
          .orElse(expr);
    }
    return expr instanceof Expr.Binary pair
        ? binary(pair.op(), pair.left(), pair.right(), pair.at())
        : expr instanceof Expr.Call call ? call(call) : expr;
  }

  /**
   * The host may have left any bits in a buffer, an argument, a channel or a program-scope
   * variable. They also get into whatever is copied as a struct or through a pointer.
   */
  private boolean isTrusted(Expr object) {
    return !object.contains(Expr.Member.class::isInstance)
        && Uses.root(object)
            .filter(
                variable ->
                    variable.kind() != Variable.Kind.PARAMETER
                        && !Uses.isProgramVariable(variable)
                        && !escaping.contains(variable))
            .isPresent();
  }

  private Expr place(Expr lvalue) {
    return lvalue.map(this);
  }

  private Expr write(Expr whole, Expr target) {
    Position at = whole.at();
    Operator op = whole instanceof Expr.Assign assign ? assign.op() : ((Expr.Step) whole).op();
    Expr value = whole instanceof Expr.Assign assign ? expr(assign.value()) : Expr.number(1);
    Type type = Types.of(target);
    if (op == Operator.ASSIGN || (common(target, value).isEmpty() && Narrow.of(type).isEmpty())) {
      return whole instanceof Expr.Step step
          ? new Expr.Step(op, step.prefix(), target, at)
          : new Expr.Assign(op, target, op == Operator.ASSIGN ? fitted(value, type) : value, at);
    }
    return Updates.spelledOut(target, value, (place, operand) -> update(whole, op, place, operand));
  }

  private static Expr update(Expr whole, Operator op, Expr target, Expr value) {
    Position at = whole.at();
    Type type = Types.of(target);
    Expr old = Narrow.of(type).map(own -> wrapped(target, own)).orElse(target);
    Expr assigned =
        new Expr.Assign(Operator.ASSIGN, target, fitted(binary(op, old, value, at), type), at);
    return whole instanceof Expr.Step step && !step.prefix()
        ? fitted(
            Quote.expr(at, op == Operator.ADD ? "(ulong)$0 - 1" : "(ulong)$0 + 1", assigned), type)
        : assigned;
  }

  private Expr call(Expr.Call call) {
    Expr fitted = withArguments(call);
    return Narrow.of(Types.of(call))
        .filter(type -> call.is(BuiltIn.Family.CHANNEL))
        .map(type -> wrapped(fitted, type))
        .orElse(fitted);
  }

  private static Expr binary(Operator op, Expr left, Expr right, Position at) {
    Optional<Narrow> common =
        op == Operator.COMMA || op.isLazy()
            ? Optional.empty()
            : op.isShift() ? Narrow.of(Types.of(left)) : common(left, right);
    if (common.isEmpty()) {
      return new Expr.Binary(op, left, right, at);
    }
    Narrow type = common.get();
    boolean overflows = !op.isComparison() && !op.divides() && op != Operator.SHIFT_RIGHT;
    Expr value =
        new Expr.Binary(
            op,
            widened(left, type, overflows),
            op.isShift() ? right : widened(right, type, overflows),
            at);
    boolean ordinary =
        !op.isShift()
            && Stream.of(left, right).noneMatch(side -> Narrow.of(Types.of(side)).equals(common));
    return op.isComparison()
        ? value
        : ordinary ? new Expr.Cast(type.container(), value, at) : wrapped(value, type);
  }

  private static Optional<Narrow> common(Expr left, Expr right) {
    return Narrow.common(Types.of(left), Types.of(right));
  }

  /** Converts an operand to a type, and then to the int or long that computes for it. */
  private static Expr widened(Expr operand, Narrow type, boolean unsigned) {
    return new Expr.Cast(
        Type.Scalar.integer(type.bits() > 32 ? 8 : 4, unsigned || type.unsigned()),
        unsigned ? operand : fitted(operand, type.type(true)),
        operand.at());
  }

  private static Expr fitted(Expr value, Type wanted) {
    return Narrow.of(wanted)
        .filter(type -> !Narrow.of(Types.of(value)).equals(Optional.of(type)))
        .map(type -> wrapped(value, type))
        .orElse(value);
  }

  private static Expr wrapped(Expr value, Narrow type) {
    int bytes = type.bits() > 32 ? 8 : 4;
    if (type.bits() == 8 * bytes) {
      return new Expr.Cast(type.type(true), value, value.at());
    }
    return Quote.expr(
        value.at(),
        "($0)(($1)(($2)$3 << $4) >> $4)",
        type.type(true),
        Type.Scalar.integer(bytes, type.unsigned()),
        Type.Scalar.integer(bytes, true),
        Types.of(value).scalar().isFloating()
            ? new Expr.Cast(Type.Scalar.LONG, value, value.at())
            : value,
        8 * bytes - type.bits());
  }
}
