package dev.sluice.internal.compiler.ir;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds values, with what a rule gives in the place of each part for which that is not null. It
 * asks about each part once. Not thread-safe.
 */
public final class Substitution implements UnaryOperator<Value> {
  private final Function<Value, @Nullable Value> rule;
  private final Map<Value, Value> done = new HashMap<>();

  public Substitution(Function<Value, @Nullable Value> rule) {
    this.rule = rule;
  }

  @Override
  public Value apply(Value value) {
    Value result = done.get(value);
    if (result == null) {
      result = rule.apply(value);
      result = result != null ? result : value.operands.isEmpty() ? value : rebuilt(value);
      done.put(value, result);
    }
    return result;
  }

  void put(Value value, Value result) {
    done.put(value, result);
  }

  /** An alternative that is not chosen is not looked at, as a rule may have effects. */
  private Value rebuilt(Value value) {
    return value.op instanceof Op.Select select && apply(select.condition()).isConstant()
        ? apply(apply(select.condition()).is(0) ? select.otherwise() : select.then())
        : withOperands(value, all(value.operands));
  }

  /** Returns a value's operation on other operands. */
  public static Value withOperands(Value value, List<Value> operands) {
    return value.op.accept(
        new Op.Visitor<>() {
          @Override
          public Value constant(Op.Constant op) {
            return value;
          }

          @Override
          public Value literal(Op.Literal op) {
            return value;
          }

          @Override
          public Value given(Op.Given op) {
            return value;
          }

          @Override
          public Value variable(Op.Variable op) {
            return value;
          }

          @Override
          public Value unary(Op.Unary op) {
            return operands.get(0).apply(op.operator());
          }

          @Override
          public Value binary(Op.Binary op) {
            return operands.get(0).apply(op.operator(), operands.get(1));
          }

          @Override
          public Value convert(Op.Convert op) {
            return operands.get(0).as(value.type);
          }

          @Override
          public Value select(Op.Select op) {
            return operands.get(0).select(operands.get(1), operands.get(2));
          }

          @Override
          public Value call(Op.Call op) {
            return Value.call(value.type, op.function(), operands);
          }

          @Override
          public Value vector(Op.Vector op) {
            return Value.vector(operands);
          }

          @Override
          public Value lane(Op.Lane op) {
            return operands.get(0).lane(op.lane());
          }
        });
  }

  public List<Value> all(List<Value> values) {
    return values.stream().map(this).toList();
  }
}
