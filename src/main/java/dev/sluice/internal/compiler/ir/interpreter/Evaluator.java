package dev.sluice.internal.compiler.ir.interpreter;

import static dev.sluice.internal.compiler.ast.Type.Scalar.ULONG;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Computes pure values. A value is its lanes' bits: an integer sign- or zero-extended, and a
 * floating-point number as it lies in memory.
 */
public final class Evaluator {
  private final Function<Value, long[]> leaves;
  private final Map<Value, long[]> known = new HashMap<>();

  /** Takes the bits of inputs and variables. */
  public Evaluator(Function<Value, long[]> leaves) {
    this.leaves = leaves;
  }

  /** Must be called when a variable has changed. */
  void forget() {
    known.clear();
  }

  public long scalar(Value value) {
    return of(value)[0];
  }

  public long[] of(Value value) {
    long[] result = known.get(value);
    if (result == null) {
      result = computed(value);
      known.put(value, result);
    }
    return result;
  }

  private long[] computed(Value value) {
    Type.Scalar type = value.type.scalar();
    IntStream lanes = IntStream.range(0, value.type.lanes());
    return value.op.accept(
        new Op.Visitor<>() {
          @Override
          public long[] constant(Op.Constant op) {
            return new long[] {op.bits()};
          }

          @Override
          public long[] literal(Op.Literal op) {
            return new long[] {bits(type, Functions.literal(op.text()))};
          }

          @Override
          public long[] given(Op.Given op) {
            return leaves.apply(value);
          }

          @Override
          public long[] variable(Op.Variable op) {
            return leaves.apply(value);
          }

          @Override
          public long[] unary(Op.Unary op) {
            return Arrays.stream(of(op.operand()))
                .map(a -> Evaluator.unary(op.operator(), op.operand().type, a))
                .toArray();
          }

          @Override
          public long[] binary(Op.Binary op) {
            return lanes
                .mapToLong(
                    i ->
                        Evaluator.binary(
                            op.operator(), op.left().type, of(op.left())[i], of(op.right())[i]))
                .toArray();
          }

          @Override
          public long[] convert(Op.Convert op) {
            return new long[] {converted(type, op.operand().type.scalar(), scalar(op.operand()))};
          }

          @Override
          public long[] select(Op.Select op) {
            return of(scalar(op.condition()) != 0 ? op.then() : op.otherwise());
          }

          @Override
          public long[] call(Op.Call op) {
            return new Functions(
                    value.type, op, op.operands().stream().map(Evaluator.this::of).toList())
                .result();
          }

          @Override
          public long[] vector(Op.Vector op) {
            return op.operands().stream().mapToLong(Evaluator.this::scalar).toArray();
          }

          @Override
          public long[] lane(Op.Lane op) {
            return new long[] {of(op.vector())[op.lane()]};
          }
        });
  }

  static double real(Type.Scalar type, long bits) {
    return switch (type) {
      case FLOAT -> Float.intBitsToFloat((int) bits);
      case DOUBLE -> Double.longBitsToDouble(bits);
      case HALF ->
          throw new UnsupportedOperationException("the interpreter computes with no halves");
      default ->
          type == ULONG && bits < 0 ? 2.0 * (double) (bits >>> 1 | (bits & 1)) : (double) bits;
    };
  }

  static long bits(Type.Scalar type, double real) {
    return type == Type.Scalar.DOUBLE
        ? Double.doubleToLongBits(real)
        : Integer.toUnsignedLong(Float.floatToIntBits((float) real));
  }

  static long converted(Type.Scalar to, Type.Scalar from, long bits) {
    if (to.isFloating()) {
      return bits(to, real(from, bits));
    }
    if (!from.isFloating()) {
      return Integers.wrap(to, bits);
    }
    double real = real(from, bits);
    return Integers.wrap(
        to, real >= 0x1p63 ? (long) (real - 0x1p63) + Long.MIN_VALUE : (long) real);
  }

  static long truth(Type operand, boolean holds) {
    return !holds ? 0 : operand.lanes() == 1 ? 1 : -1;
  }

  private static long unary(Operator op, Type type, long a) {
    Type.Scalar scalar = type.scalar();
    if (op == Operator.NOT) {
      return truth(type, real(scalar, a) == 0);
    }
    return scalar.isFloating()
        ? a ^ 1L << (8 * scalar.bytes() - 1)
        : Integers.wrap(scalar, op == Operator.NEGATE ? -a : ~a);
  }

  private static long binary(Operator op, Type type, long a, long b) {
    Type.Scalar scalar = type.scalar();
    if (!scalar.isFloating() && !op.isLazy()) {
      long result = Integers.apply(op, scalar, a, b);
      return op.isComparison() ? truth(type, result != 0) : result;
    }
    double x = real(scalar, a);
    double y = real(scalar, b);
    return switch (op) {
      case ADD -> bits(scalar, x + y);
      case SUBTRACT -> bits(scalar, x - y);
      case MULTIPLY -> bits(scalar, x * y);
      case DIVIDE -> bits(scalar, x / y);
      case EQUAL -> truth(type, x == y);
      case NOT_EQUAL -> truth(type, x != y);
      case LESS -> truth(type, x < y);
      case LESS_EQUAL -> truth(type, x <= y);
      case GREATER -> truth(type, x > y);
      case GREATER_EQUAL -> truth(type, x >= y);
      case BOTH -> truth(type, x != 0 && y != 0);
      case EITHER -> truth(type, x != 0 || y != 0);
      default -> throw new IllegalArgumentException(op + " takes no " + type);
    };
  }

  /** Returns the value of a type that lies at a byte. */
  public static long[] read(ByteBuffer memory, int offset, Type type) {
    Type.Scalar scalar = type.scalar();
    long[] lanes = new long[type.lanes()];
    for (int i = 0; i < lanes.length * scalar.bytes(); i++) {
      lanes[i / scalar.bytes()] |= (memory.get(offset + i) & 0xFFL) << (i % scalar.bytes() * 8);
    }
    return scalar.isFloating()
        ? lanes
        : Arrays.stream(lanes).map(lane -> Integers.wrap(scalar, lane)).toArray();
  }

  /** Puts a value of a type at a byte. */
  public static void write(ByteBuffer memory, int offset, Type type, long[] lanes) {
    int bytes = type.scalar().bytes();
    for (int i = 0; i < lanes.length * bytes; i++) {
      memory.put(offset + i, (byte) (lanes[i / bytes] >> (i % bytes * 8)));
    }
  }
}
