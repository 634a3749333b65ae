package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Space;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * One overload of a built-in function that computes from its arguments. So {@code mul24} of two
 * shorts is {@code int mul24(int, int)}, and {@code mad} of a float and two float4 works on float4.
 */
public record Prototype(Type result, List<Type> parameters) {
  /**
   * Each row has the types that T stands for, the forms as result:parameters, and the functions. S
   * is the scalar of T. With T's lanes, I is int, U and G are the unsigned and signed integers of
   * T's size, W is the integer of twice that, and B is the type of a comparison. An i is one int,
   * and a small t or n points to a T or an I.
   */
  private static final String TABLE =
      """
      real T:T acos(h|pi)?|asin(h|pi)?|atan(h|pi)?|cbrt|ceil|cos(h|pi)?|erfc?|exp(2|10|m1)?|fabs
      real T:T floor|[lt]gamma|log(2|10|1p|b)?|rint|round|r?sqrt|sin(h|pi)?|tan(h|pi)?|trunc
      real T:T degrees|radians|sign
      real T:TT atan2(pi)?|copysign|fdim|fmod|hypot|(max|min)mag|nextafter|powr?|remainder
      real T:TT,T:TS fmax|fmin
      real T:TTT fma|mad
      real T:TI,T:Ti ldexp
      real T:TI pown|rootn
      real T:Tt fract|modf|sincos
      real T:Tn frexp|lgamma_r
      real T:TTn remquo
      real I:T ilogb
      real T:U nan
      real T:TTT,T:TTS mix
      real T:TT,T:ST step
      real T:TTT,T:SST smoothstep
      real B:T isfinite|isinf|isnan|isnormal|signbit
      real B:TT is(not)?equal|is(greater|less)(equal)?|islessgreater|is(un)?ordered
      real T:T (fast_)?normalize
      real T:TT cross
      real S:T (fast_)?length
      real S:TT dot|(fast_)?distance
      real T:T (native|half)_(cos|exp(2|10)?|log(2|10)?|recip|r?sqrt|sin|tan)
      real T:TT (native|half)_(divide|powr)
      integer U:T abs
      integer U:TT abs_diff
      integer T:T clz|ctz|popcount
      integer T:TT (add|sub)_sat|r?hadd|mul_hi|rotate
      integer T:TTT mad_hi|mad_sat
      short W:TU upsample
      int T:TT mul24
      int T:TTT mad24
      number T:TT,T:TS min|max
      number T:TTT,T:TSS clamp
      number T:TTT bitselect
      number T:TTU,T:TTG select
      """;

  private static final Map<String, String> ELEMENTS =
      Map.of(
          "real", "half float double",
          "int", "int uint",
          "short", "char uchar short ushort int uint",
          "integer", "char uchar short ushort int uint long ulong",
          "number", "char uchar short ushort int uint long ulong half float double");

  /** The overloads by a function's name and the lanes of T. */
  private static final Map<Map.Entry<String, Integer>, List<Prototype>> KNOWN =
      new ConcurrentHashMap<>();

  /** Returns the overload that a call of a built-in function certainly means. */
  public static Optional<Prototype> of(Expr.Call call) {
    List<Overloads.Argument> arguments = arguments(call);
    // The standard has these for floats alone, and some drivers have more.
    boolean onFloats = call.name().matches("(native|half|fast)_.*");
    if (onFloats
        && arguments.stream()
            .map(argument -> argument.type().scalar())
            .anyMatch(type -> type.isFloating() && type != Type.Scalar.FLOAT)) {
      return Optional.empty();
    }
    return Overloads.best(
            overloads(call, arguments).stream()
                .filter(overload -> !onFloats || overload.result.scalar() == Type.Scalar.FLOAT)
                .toList(),
            Prototype::parameters,
            arguments)
        .filter(
            best -> Overloads.worst(best.parameters, arguments).isAtLeast(Overloads.Match.SPLAT))
        .filter(best -> !call.name().equals("cross") || best.result.lanes() > 1);
  }

  /** Returns whether the built-in function of a call's name may have an overload that takes it. */
  public static boolean mayTake(Expr.Call call) {
    List<Overloads.Argument> arguments = arguments(call);
    List<Prototype> overloads = overloads(call, arguments);
    return overloads.isEmpty()
        || !Overloads.atLeast(Overloads.Match.UNSURE, overloads, Prototype::parameters, arguments)
            .isEmpty();
  }

  /** There is an overload for each space, so a pointer's own does not count. */
  private static List<Overloads.Argument> arguments(Expr.Call call) {
    return call.arguments().stream()
        .map(Overloads.Argument::of)
        .map(
            argument ->
                argument.type().isPointer()
                    ? new Overloads.Argument(
                        new Type.Pointer(argument.type().pointee().in(Space.NONE)),
                        argument.isNull())
                    : argument)
        .toList();
  }

  /** No overload with other lanes can be best, as a vector fits only its own type. */
  private static List<Prototype> overloads(Expr.Call call, List<Overloads.Argument> arguments) {
    int lanes =
        arguments.stream()
            .map(Overloads.Argument::type)
            .mapToInt(type -> (type.isPointer() ? type.pointee() : type).lanes())
            .max()
            .orElse(1);
    return !call.is(BuiltIn.Family.PURE)
        ? List.of()
        : KNOWN.computeIfAbsent(Map.entry(call.name(), lanes), key -> listed(call.name(), lanes));
  }

  private static List<Prototype> listed(String name, int lanes) {
    List<Prototype> found = new ArrayList<>();
    for (String[] row : TABLE.lines().map(line -> line.split(" ")).toList()) {
      if (name.matches(row[2])) {
        for (String element : Builtins.words(ELEMENTS.getOrDefault(row[0], ""))) {
          Type type = Type.of(Builtins.type(element).orElseThrow().scalar(), lanes);
          Stream.of(row[1].split(",")).forEach(form -> found.add(spelled(form, type)));
        }
      }
    }
    return found.stream().distinct().toList();
  }

  private static Prototype spelled(String form, Type type) {
    return new Prototype(
        letter(form.charAt(0), type),
        form.substring(2).chars().mapToObj(letter -> letter(letter, type)).toList());
  }

  private static Type letter(int letter, Type type) {
    Type.Scalar scalar = type.scalar();
    return switch (letter) {
      case 'T' -> type;
      case 'S' -> scalar;
      case 'I' -> Type.of(Type.Scalar.INT, type.lanes());
      case 'i' -> Type.Scalar.INT;
      case 'U', 'G' -> Type.of(Type.Scalar.integer(scalar.bytes(), letter == 'U'), type.lanes());
      case 'W' ->
          Type.of(Type.Scalar.integer(2 * scalar.bytes(), scalar.isUnsigned()), type.lanes());
      case 'B' -> Types.test(type);
      default -> new Type.Pointer(letter(letter == 't' ? 'T' : 'I', type));
    };
  }
}
