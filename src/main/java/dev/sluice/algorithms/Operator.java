package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.HALF;
import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A function that combines two elements, for reductions and scans. It must be associative, but need
 * not be commutative. Immutable.
 */
public final class Operator {
  /** Addition. Integers wrap on overflow. */
  public static final Operator SUM = new Operator(type -> "a + b", type -> "(T)(0)");

  /** Multiplication. Integers wrap on overflow. */
  public static final Operator PRODUCT = new Operator(type -> "a * b", type -> "(T)(1)");

  /** The minimum. It ignores NaN, and its identity is the type's largest value or infinity. */
  public static final Operator MIN =
      new Operator(
          type -> isFloating(type) ? "fmin(a, b)" : "min(a, b)",
          type -> "(T)(" + (isFloating(type) ? "INFINITY" : limit(type, "_MAX")) + ")");

  /**
   * The maximum. It ignores NaN, and its identity is the type's smallest value or minus infinity.
   */
  public static final Operator MAX =
      new Operator(
          type -> isFloating(type) ? "fmax(a, b)" : "max(a, b)",
          type ->
              "(T)("
                  + (isFloating(type)
                      ? "-INFINITY"
                      : type.name().startsWith("u") ? "0" : limit(type, "_MIN"))
                  + ")");

  private final Function<ElementType<?>, String> expression;
  private final Function<ElementType<?>, String> identity;

  private Operator(
      Function<ElementType<?>, String> expression, Function<ElementType<?>, String> identity) {
    this.expression = expression;
    this.identity = identity;
  }

  /**
   * Returns an operator that is defined by two OpenCL C expressions, in which {@code T} is the
   * element type.
   *
   * @param expression combines an earlier element {@code a} with a later one {@code b}
   * @param identity the value that leaves any other unchanged, such as 0 for a sum
   */
  public static Operator of(String expression, String identity) {
    requireNonNull(expression);
    requireNonNull(identity);
    return new Operator(type -> expression, type -> identity);
  }

  static boolean isFloating(ElementType<?> type) {
    return type.arrayType() == float[].class || type.arrayType() == double[].class;
  }

  private static String limit(ElementType<?> type, String end) {
    return type.component().name().toUpperCase(Locale.ROOT).replace("SHORT", "SHRT") + end;
  }

  boolean isBuiltIn() {
    return List.of(SUM, PRODUCT, MIN, MAX).contains(this);
  }

  /** Adds the functions sluice_combine and sluice_identity. */
  void addTo(Code code, ElementType<?> type) {
    if (type.component() == HALF) {
      throw new UsageException(
          "few devices compute in half; give Expression.of(buffer), and a result of float");
    }
    if (!type.fields().isEmpty() && isBuiltIn()) {
      throw new UsageException(
          "the struct " + type + " needs an operator of its own; see Operator.of");
    }
    String name = code.type(type);
    String start = (name.equals("T") ? "" : "  typedef " + name + " T;\n") + "  return";
    Supplier<String> legend =
        () -> "the operator, whose names are a and b of the type T, which is " + type;
    code.add(name + " sluice_combine(" + name + " a, " + name + " b) {\n" + start)
        .add(
            new Snippet(
                "operator", expression.apply(type), legend, Collections.emptyNavigableMap()))
        .add(";}\n" + name + " sluice_identity(void) {\n" + start)
        .add(new Snippet("identity", identity.apply(type), legend, Collections.emptyNavigableMap()))
        .add(";}\n");
  }
}
