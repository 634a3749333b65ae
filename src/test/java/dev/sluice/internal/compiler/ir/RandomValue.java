package dev.sluice.internal.compiler.ir;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.ULONG;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.language.Operator;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A random integer expression of a few variables, both as a {@link Value} and as a function on big
 * integers that shares no code with it.
 */
public record RandomValue(Value value, Function<Map<Value, BigInteger>, BigInteger> meaning) {
  public static final List<Type.Scalar> TYPES =
      List.of(
          Type.Scalar.CHAR,
          Type.Scalar.UCHAR,
          Type.Scalar.SHORT,
          Type.Scalar.USHORT,
          INT,
          UINT,
          LONG,
          ULONG);

  public static final List<Value> VARIABLES =
      TYPES.stream().map(type -> Value.variable(type, "a_" + type.spelling())).toList();

  private static final List<Operator> ARITHMETIC =
      List.of(
          Operator.ADD,
          Operator.ADD,
          Operator.SUBTRACT,
          Operator.MULTIPLY,
          Operator.DIVIDE,
          Operator.REMAINDER,
          Operator.AND,
          Operator.OR,
          Operator.XOR,
          Operator.SHIFT_LEFT,
          Operator.SHIFT_RIGHT);
  private static final List<Operator> COMPARISONS =
      Stream.of(Operator.values()).filter(Operator::isComparison).toList();

  public static BigInteger wrapped(Type.Scalar type, BigInteger number) {
    BigInteger modulus = BigInteger.ONE.shiftLeft(8 * type.bytes());
    BigInteger low = number.mod(modulus);
    return type.isUnsigned() || !low.testBit(8 * type.bytes() - 1) ? low : low.subtract(modulus);
  }

  /** Draws numbers near 0 and near the limits of the types. */
  public static BigInteger number(Random random, Type.Scalar type) {
    return wrapped(
        type,
        BigInteger.valueOf(random.nextInt(9) - 4)
            .add(
                random.nextBoolean()
                    ? BigInteger.ZERO
                    : BigInteger.ONE.shiftLeft(
                        List.of(3, 7, 8, 15, 16, 31, 32, 63).get(random.nextInt(8)))));
  }

  private static <T> T oneOf(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Returns one of a type of at least 32 bits. */
  public static RandomValue of(Random random, int depth) {
    return of(random, oneOf(random, TYPES.subList(4, 8)), depth);
  }

  private static RandomValue of(Random random, Type.Scalar type, int depth) {
    int kind = depth == 0 ? random.nextInt(2) : random.nextInt(10);
    if (kind == 0) {
      BigInteger number = number(random, type);
      return new RandomValue(Value.of(type, number.longValue()), given -> number);
    }
    if (kind == 1) {
      Value variable = oneOf(random, VARIABLES);
      return new RandomValue(variable, given -> given.get(variable)).as(type);
    }
    if (kind == 2) {
      return of(random, depth - 1).as(oneOf(random, TYPES)).as(type);
    }
    RandomValue a = of(random, type, depth - 1);
    RandomValue b = of(random, type, random.nextInt(depth));
    if (kind < 5) {
      RandomValue test =
          kind == 3 ? a.compared(oneOf(random, COMPARISONS), b) : condition(random, depth - 1);
      return new RandomValue(
          test.value.select(a.value, b.value),
          given -> (test.meaning.apply(given).signum() != 0 ? a : b).meaning.apply(given));
    }
    Operator op = oneOf(random, ARITHMETIC);
    return new RandomValue(
        a.value.apply(op, b.value),
        given ->
            wrapped(
                type, apply(op, a.meaning.apply(given), b.meaning.apply(given), 8 * type.bytes())));
  }

  /** Returns a truth value. */
  public static RandomValue condition(Random random, int depth) {
    if (depth > 0 && random.nextInt(3) == 0) {
      RandomValue a = condition(random, depth - 1);
      RandomValue b = condition(random, depth - 1);
      return random.nextBoolean()
          ? new RandomValue(
              a.value.and(b.value), given -> a.meaning.apply(given).and(b.meaning.apply(given)))
          : new RandomValue(
              a.value.or(b.value).not(),
              given -> a.meaning.apply(given).or(b.meaning.apply(given)).xor(BigInteger.ONE));
    }
    RandomValue left = of(random, depth);
    return left.compared(
        oneOf(random, COMPARISONS),
        of(random, left.value.type.scalar(), random.nextInt(depth + 1)));
  }

  private RandomValue as(Type.Scalar type) {
    return new RandomValue(value.as(type), given -> wrapped(type, meaning.apply(given)));
  }

  private RandomValue compared(Operator op, RandomValue other) {
    return new RandomValue(
        value.apply(op, other.value),
        given -> {
          int order = meaning.apply(given).compareTo(other.meaning.apply(given));
          boolean holds =
              op == Operator.NOT_EQUAL
                  ? order != 0
                  : op.toString().contains(order < 0 ? "<" : order > 0 ? ">" : "=");
          return holds ? BigInteger.ONE : BigInteger.ZERO;
        });
  }

  private static BigInteger apply(Operator op, BigInteger a, BigInteger b, int width) {
    BigInteger divisor = b.signum() == 0 ? BigInteger.ONE : b;
    int shift = b.mod(BigInteger.valueOf(width)).intValue();
    return switch (op) {
      case ADD -> a.add(b);
      case SUBTRACT -> a.subtract(b);
      case MULTIPLY -> a.multiply(b);
      case DIVIDE -> a.divide(divisor);
      case REMAINDER -> a.remainder(divisor);
      case AND -> a.and(b);
      case OR -> a.or(b);
      case XOR -> a.xor(b);
      case SHIFT_LEFT -> a.shiftLeft(shift);
      default -> a.shiftRight(shift);
    };
  }
}
