package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Contraction;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An operation by which a variable gathers values in any grouping, with the same result. */
public enum ReductionOperator {
  ADD(Operator.ADD),
  MULTIPLY(Operator.MULTIPLY),
  AND(Operator.AND),
  OR(Operator.OR),
  XOR(Operator.XOR),
  MIN(null),
  MAX(null);

  private static final Set<String> MULTIPLY_ADDS = Set.of("fma", "mad", Contraction.FUNCTION);

  private final @Nullable Operator op;

  ReductionOperator(@Nullable Operator op) {
    this.op = op;
  }

  public Value apply(Value a, Value b) {
    return op != null ? a.apply(op, b) : Value.call(a.type, function(), List.of(a, b));
  }

  private String function() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns the value that changes nothing. */
  public Value neutral(Type type) {
    Type.Scalar scalar = type.scalar();
    return Value.of(
        type,
        switch (this) {
          case ADD, OR, XOR -> 0;
          case MULTIPLY -> 1;
          case AND -> -1;
          case MIN -> scalar.isUnsigned() ? -1 : Integers.most(scalar);
          case MAX -> Integers.least(scalar);
        });
  }

  /**
   * Returns what a later value of a variable has gathered, if it is the variable folded with
   * something. For {@code c ? sum + x : sum} that is {@code c ? x : 0}. Neither {@code c} nor
   * {@code x} may depend on the variable.
   *
   * @param gathered has for the variable, and for others that are known to be folds of it, what
   *     they have gathered
   */
  public Optional<Value> gathered(Value later, Type type, Map<Value, Optional<Value>> gathered) {
    Optional<Value> result = gathered.get(later);
    if (result == null) {
      result = parts(later, type, gathered);
      gathered.put(later, result);
    }
    return result;
  }

  /**
   * Returns what the next value of a loop's state has gathered, unless that depends on the state.
   */
  public Optional<Value> gathered(Value variable, Value next) {
    return gathered(
        next, variable.type, new HashMap<>(Map.of(variable, Optional.of(neutral(variable.type)))));
  }

  private Optional<Value> parts(Value later, Type type, Map<Value, Optional<Value>> known) {
    Function<Integer, Optional<Value>> operand =
        index -> gathered(later.operand(index), type, known);
    Predicate<Value> isIndependent =
        value ->
            value.leaves().stream()
                .noneMatch(leaf -> known.getOrDefault(leaf, Optional.empty()).isPresent());
    if (later.op instanceof Op.Select && isIndependent.test(later.operand(0))) {
      return operand
          .apply(1)
          .flatMap(
              then -> operand.apply(2).map(otherwise -> later.operand(0).select(then, otherwise)));
    }
    if (type == Type.Scalar.BOOL && (later.type != type || (this != AND && this != OR))) {
      return Optional.empty();
    }
    // The low bits of a sum or a product depend only on those of its operands.
    if (later.op instanceof Op.Convert) {
      boolean keeps =
          op != null
              && type.isIntegral()
              && later.isInteger()
              && later.operand(0).isInteger()
              && later.type.scalar().bytes() >= type.scalar().bytes();
      return keeps ? operand.apply(0) : Optional.empty();
    }
    if (this == ADD
        && later.op instanceof Op.Call call
        && MULTIPLY_ADDS.contains(call.function())) {
      return operand
          .apply(2)
          .filter(
              any ->
                  later.type.equals(type)
                      && isIndependent.test(later.operand(0))
                      && isIndependent.test(later.operand(1)))
          .map(
              before ->
                  Value.call(
                      type, call.function(), List.of(later.operand(0), later.operand(1), before)));
    }
    boolean subtracts = this == ADD && later.operator() == Operator.SUBTRACT;
    boolean matches =
        op != null
            ? later.operator() == op || subtracts
            : later.op instanceof Op.Call call
                && type.isIntegral()
                && later.type.equals(type)
                && call.function().equals(function())
                && later.operands.stream().allMatch(part -> part.type.equals(type));
    for (int side = 0; matches && side < (subtracts ? 1 : 2); side++) {
      Optional<Value> before = operand.apply(side);
      if (before.isPresent() && isIndependent.test(later.operand(1 - side))) {
        Value other = later.operand(1 - side).as(type);
        return Optional.of(subtracts ? before.get().minus(other) : apply(before.get(), other));
      }
    }
    return Optional.empty();
  }
}
