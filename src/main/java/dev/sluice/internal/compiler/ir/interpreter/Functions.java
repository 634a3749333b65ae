package dev.sluice.internal.compiler.ir.interpreter;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Contraction;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * One call of a built-in function. Those that commonly steer an index or a loop have OpenCL's
 * meaning. Any other gives some fixed function of its name and its arguments, which is all that a
 * pass may assume of it.
 */
final class Functions {
  private static final Pattern NUMBER =
      Pattern.compile("(?:\\(\\(\\w+\\))?(-?[\\d.](?:[\\w.]|(?<=[eEpP])[-+])*)\\)?");

  private final Type type;
  private final Type.Scalar scalar;
  private final Op.Call call;
  private final List<long[]> arguments;

  Functions(Type type, Op.Call call, List<long[]> arguments) {
    this.type = type;
    this.call = call;
    this.arguments = arguments;
    scalar = type.scalar();
  }

  /** Returns the number that a literal spells. A macro of the driver gets some fixed one. */
  static double literal(String text) {
    Matcher number = NUMBER.matcher(text);
    return number.matches() && !text.endsWith("h") && !text.endsWith("H")
        ? Double.parseDouble(number.group(1))
        : text.hashCode() % 1000 / 8.0;
  }

  long[] result() {
    if (call.function().startsWith("as_")) {
      ByteBuffer bytes = ByteBuffer.allocate(Layout.LARGEST_ALIGNMENT);
      Evaluator.write(bytes, 0, call.operands().get(0).type, arguments.get(0));
      return Evaluator.read(bytes, 0, type);
    }
    return IntStream.range(0, type.lanes()).mapToLong(this::lane).toArray();
  }

  private Type.Scalar typeOf(int argument) {
    return call.operands().get(argument).type.scalar();
  }

  /** A scalar beside vectors stands for all lanes. */
  private long bits(int argument, int lane) {
    return arguments.get(argument)[lane % arguments.get(argument).length];
  }

  private long integer(int argument, int lane) {
    return Evaluator.converted(scalar, typeOf(argument), bits(argument, lane));
  }

  private double real(int argument, int lane) {
    return Evaluator.real(typeOf(argument), bits(argument, lane));
  }

  private long lane(int i) {
    String name = call.function();
    if (name.startsWith("convert_")) {
      boolean saturates = name.contains("_sat") && scalar.bytes() < 8;
      return saturates
          ? (long)
              Math.max(
                  (double) Integers.least(scalar),
                  Math.min((double) Integers.most(scalar), real(0, i)))
          : integer(0, i);
    }
    if (name.equals("select")) {
      return integer(
          (type.lanes() == 1 ? bits(2, i) != 0 : bits(2, i) << (64 - 8 * typeOf(2).bytes()) < 0)
              ? 1
              : 0,
          i);
    }
    return scalar.isFloating()
        ? Evaluator.bits(scalar, floating(i))
        : Integers.wrap(scalar, integral(i));
  }

  private double floating(int i) {
    return switch (call.function()) {
      case "min", "fmin" -> Math.min(real(0, i), real(1, i));
      case "max", "fmax" -> Math.max(real(0, i), real(1, i));
      case "clamp" -> Math.min(Math.max(real(0, i), real(1, i)), real(2, i));
      case "fma", "mad", Contraction.FUNCTION -> Math.fma(real(0, i), real(1, i), real(2, i));
      case "fabs" -> Math.abs(real(0, i));
      case "ceil" -> Math.ceil(real(0, i));
      case "floor" -> Math.floor(real(0, i));
      default -> (double) (arbitrary(i) % 1000) / 1000;
    };
  }

  private long integral(int i) {
    return switch (call.function()) {
      case "min" -> extreme(Operator.LESS, integer(0, i), integer(1, i));
      case "max" -> extreme(Operator.GREATER, integer(0, i), integer(1, i));
      case "clamp" ->
          extreme(
              Operator.LESS,
              extreme(Operator.GREATER, integer(0, i), integer(1, i)),
              integer(2, i));
      case "abs" -> typeOf(0).isUnsigned() ? bits(0, i) : bits(0, i) < 0 ? -bits(0, i) : bits(0, i);
      case "mul24" -> integer(0, i) * integer(1, i);
      case "mad24" -> integer(0, i) * integer(1, i) + integer(2, i);
      case "popcount" -> Long.bitCount(bits(0, i) << (64 - 8 * typeOf(0).bytes()));
      default -> arbitrary(i);
    };
  }

  private long extreme(Operator order, long a, long b) {
    return Integers.apply(order, scalar, a, b) != 0 ? a : b;
  }

  private long arbitrary(int lane) {
    long hash = (long) call.function().hashCode() + lane;
    for (long[] argument : arguments) {
      for (long bits : argument) {
        hash = Long.rotateLeft((hash ^ bits) * 0x9E3779B97F4A7C15L, 29);
      }
    }
    return hash;
  }
}
