package dev.sluice.internal.compiler.ast;

import static dev.sluice.internal.compiler.ast.Type.Scalar.DOUBLE;
import static dev.sluice.internal.compiler.ast.Type.Scalar.FLOAT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.HALF;
import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.ULONG;

import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Chooses among the overloads of a built-in function as clang does. Most exist for a set of types,
 * which the specification calls gentype: {@code mul24} of two shorts works on ints, and {@code
 * fmax} of an int and a float4 on float4.
 */
final class Overloads {
  private static final List<Type.Scalar> INTEGERS =
      List.of(
          Type.Scalar.CHAR,
          Type.Scalar.UCHAR,
          Type.Scalar.SHORT,
          Type.Scalar.USHORT,
          INT,
          UINT,
          LONG,
          ULONG);
  private static final List<Type.Scalar> REALS = List.of(HALF, FLOAT, DOUBLE);
  private static final List<Type.Scalar> NUMBERS =
      Stream.concat(INTEGERS.stream(), REALS.stream()).toList();
  private static final Set<String> ON_INTEGERS =
      Builtins.words(
          "abs abs_diff add_sat hadd rhadd clz ctz mad_hi mad_sat mul_hi rotate sub_sat popcount");
  private static final Set<String> ON_NUMBERS = Builtins.words("min max clamp bitselect");

  /** Their later arguments have types of their own. */
  private static final Set<String> FIRST_DECIDES = Builtins.words("ldexp pown rootn");

  private Overloads() {}

  /** Returns the type that the chosen overload works on, or UNKNOWN if none is best. */
  static Type gentype(Expr.Call call, Type first) {
    String name = call.name();
    boolean ofGroup = call.is(BuiltIn.Family.WORK_GROUP) || call.is(BuiltIn.Family.SUB_GROUP);
    int deciding =
        ofGroup || FIRST_DECIDES.contains(name)
            ? 1
            : name.equals("select") ? 2 : call.arguments().size();
    List<Type> given =
        Stream.concat(
                Stream.of(first), call.arguments().stream().limit(deciding).skip(1).map(Types::of))
            .filter(type -> type.scalar() != Type.Scalar.VOID)
            .map(Type::bare)
            .toList();
    List<Type.Scalar> offered =
        call.is(BuiltIn.Family.WORK_GROUP)
            ? List.of(INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE)
            : ofGroup || ON_NUMBERS.contains(name) || name.equals("select")
                ? NUMBERS
                : ON_INTEGERS.contains(name)
                    ? INTEGERS
                    : name.endsWith("24")
                        ? List.of(INT, UINT)
                        : name.startsWith("native_")
                                || name.startsWith("half_")
                                || name.startsWith("fast_")
                            ? List.of(FLOAT)
                            : REALS;
    return given.stream()
        .filter(type -> type.lanes() > 1)
        .findFirst()
        .orElseGet(() -> best(given, offered));
  }

  /**
   * Returns the type of the high half that {@code upsample} works on. Its low half is the unsigned
   * type of that size.
   */
  static Type upsampled(Type high, Type low) {
    if (high.lanes() > 1 || low.lanes() > 1) {
      return high.lanes() > 1 ? high : Type.UNKNOWN;
    }
    return best(
        INTEGERS.subList(0, 6),
        type ->
            List.of(
                cost(high.bare(), type),
                cost(low.bare(), Type.Scalar.integer(type.bytes(), true))));
  }

  private static Type best(List<Type> given, List<Type.Scalar> offered) {
    return best(offered, type -> given.stream().map(argument -> cost(argument, type)).toList());
  }

  /** The best overload suits no argument worse than any other does, and some argument better. */
  private static Type best(List<Type.Scalar> offered, Function<Type.Scalar, List<Integer>> costs) {
    List<List<Integer>> all = offered.stream().map(costs).toList();
    for (int i = 0; i < offered.size(); i++) {
      List<Integer> own = all.get(i);
      if (all.stream()
              .filter(
                  other ->
                      IntStream.range(0, own.size()).allMatch(k -> own.get(k) <= other.get(k))
                          && !own.equals(other))
              .count()
          == all.size() - 1) {
        return offered.get(i);
      }
    }
    return Type.UNKNOWN;
  }

  /** Returns 0 for the same type, 1 for a promotion and 2 for a conversion. */
  private static int cost(Type argument, Type.Scalar parameter) {
    Type.Scalar own = argument.scalar();
    Type.Scalar plain =
        own.isFloating() || own == Type.Scalar.BOOL
            ? own
            : Type.Scalar.integer(own.bytes(), own.isUnsigned());
    if (plain == parameter && argument instanceof Type.Scalar) {
      return 0;
    }
    return Types.promoted(plain) == parameter || (own == FLOAT && parameter == DOUBLE) ? 1 : 2;
  }
}
