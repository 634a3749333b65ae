package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Chooses among the overloads of a function as clang does, or makes no choice. The best overload
 * suits no argument worse than any other does, and some argument better.
 */
public final class Overloads {
  /** How an argument becomes a parameter, from the best way to none. */
  public enum Match {
    EXACT,
    /** A pointer's target gains const or volatile, or only the width in a container differs. */
    QUALIFIED,
    PROMOTED,
    CONVERTED,
    /** A scalar is repeated to fill a vector. */
    SPLAT,
    /** Only the driver can rank it, as the type is unknown or the language version decides. */
    UNSURE,
    /** C allows it with a warning, as between pointers to different types. Any other way wins. */
    FORCED,
    NONE;

    public boolean isAtLeast(Match worst) {
      return compareTo(worst) <= 0;
    }
  }

  /** An argument, as far as it bears on the choice. */
  public record Argument(Type type, boolean isNull) {
    public static Argument of(Expr expr) {
      Type type = Types.value(Types.asWritten(expr));
      // A lasting variable is global also where its type does not say so.
      boolean misleads =
          type.isPointer()
              && type.pointee().space() == Space.NONE
              && expr.variables().stream()
                  .anyMatch(
                      variable ->
                          !variable.isPerCall()
                              && (variable.constant().isEmpty() || isAddressed(variable, expr))
                              && variable.type().space() == Space.NONE);
      boolean isWhole =
          expr instanceof Expr.Unary address
              ? (address.op() == Operator.ADDRESS && address.operand() instanceof Expr.Ref)
              : (expr instanceof Expr.Ref && Types.of(expr).isArray());
      if (misleads && isWhole) {
        return new Argument(new Type.Pointer(type.pointee().in(Space.GLOBAL)), false);
      }
      return new Argument(misleads ? Type.UNKNOWN : type, Constants.isNull(expr));
    }

    private static boolean isAddressed(Variable variable, Expr expr) {
      return expr.contains(
          node ->
              node instanceof Expr.Unary address
                  && address.op() == Operator.ADDRESS
                  && address.operand().refersTo(variable));
    }
  }

  private static final Set<Space> OPEN = Set.of(Space.NONE, Space.GENERIC);

  private Overloads() {}

  /** Returns the overload that a call certainly means. */
  public static <T> Optional<T> best(
      List<T> overloads, Function<T, List<Type>> parameters, List<Argument> given) {
    List<List<Type>> signatures = overloads.stream().map(parameters).toList();
    List<Argument> arguments =
        IntStream.range(0, given.size())
            .mapToObj(i -> settled(given.get(i), i, signatures))
            .toList();
    boolean surelyFits = !atLeast(Match.SPLAT, overloads, parameters, arguments).isEmpty();
    List<T> viable =
        atLeast(surelyFits ? Match.UNSURE : Match.FORCED, overloads, parameters, arguments);
    if (!surelyFits && viable.size() > 1) {
      return Optional.empty();
    }
    if (viable.size() < 2) {
      return viable.stream().findFirst();
    }
    List<List<Match>> all =
        viable.stream().map(overload -> matches(parameters.apply(overload), arguments)).toList();
    if (all.stream().anyMatch(matches -> matches.contains(Match.UNSURE))) {
      return viable.stream()
          .filter(overload -> worst(parameters.apply(overload), arguments) == Match.EXACT)
          .findFirst()
          .filter(exact -> all.stream().noneMatch(matches -> isRival(matches, arguments)));
    }
    return IntStream.range(0, all.size())
        .filter(i -> all.stream().filter(other -> !beats(all.get(i), other)).count() == 1)
        .mapToObj(viable::get)
        .findFirst();
  }

  /**
   * A pointer that names no space must be private if every overload names one, since a generic
   * pointer would then fit none. If every overload takes a generic pointer, the argument's space
   * suits them all alike, and has no part in the choice.
   */
  private static Argument settled(Argument argument, int place, List<List<Type>> signatures) {
    List<Type> wanted =
        signatures.stream()
            .filter(signature -> place < signature.size())
            .map(signature -> signature.get(place))
            .toList();
    if (!argument.type.isPointer() || !wanted.stream().allMatch(Type::isPointer)) {
      return argument;
    }
    Type target = argument.type.pointee();
    List<Space> spaces = wanted.stream().map(type -> type.pointee().space()).distinct().toList();
    Space space = target.space();
    if (space == Space.NONE && spaces.stream().noneMatch(OPEN::contains)) {
      space = Space.PRIVATE;
    } else if (space != Space.CONSTANT && spaces.size() == 1 && OPEN.containsAll(spaces)) {
      space = spaces.get(0);
    }
    return new Argument(new Type.Pointer(target.in(space)), argument.isNull);
  }

  /** Returns the overloads that all arguments fit at least so well. */
  public static <T> List<T> atLeast(
      Match least,
      List<T> overloads,
      Function<T, List<Type>> parameters,
      List<Argument> arguments) {
    return overloads.stream()
        .filter(overload -> worst(parameters.apply(overload), arguments).isAtLeast(least))
        .toList();
  }

  /** Returns how well the argument fits that fits worst. */
  public static Match worst(List<Type> parameters, List<Argument> arguments) {
    return parameters.size() != arguments.size()
        ? Match.NONE
        : matches(parameters, arguments).stream().max(Match::compareTo).orElse(Match.EXACT);
  }

  private static boolean beats(List<Match> own, List<Match> other) {
    return !own.equals(other)
        && IntStream.range(0, own.size()).allMatch(i -> own.get(i).isAtLeast(other.get(i)));
  }

  private static List<Match> matches(List<Type> parameters, List<Argument> arguments) {
    return IntStream.range(0, parameters.size())
        .mapToObj(i -> match(arguments.get(i), parameters.get(i)))
        .toList();
  }

  /**
   * A pointer that names no space is private in OpenCL C 1.2 and may be generic in 2.0, so what
   * seems to fit it exactly may not.
   */
  private static boolean isRival(List<Match> matches, List<Argument> arguments) {
    return IntStream.range(0, matches.size())
        .filter(i -> matches.get(i) == Match.UNSURE)
        .mapToObj(i -> arguments.get(i).type)
        .anyMatch(type -> type.isPointer() && type.pointee().space() == Space.NONE);
  }

  private static Match match(Argument argument, Type parameter) {
    Type given = argument.type;
    if (given.isStruct() || parameter.isStruct()) {
      return given.equals(Type.UNKNOWN)
          ? Match.UNSURE
          : Types.same(given, parameter) ? Match.EXACT : Match.NONE;
    }
    if (given.isPointer() && parameter.isPointer()) {
      return argument.isNull ? Match.UNSURE : pointer(given.pointee(), parameter.pointee());
    }
    if (Stream.of(given, parameter)
        .anyMatch(type -> !type.isPointer() && type.scalar() == Type.Scalar.VOID)) {
      return Match.UNSURE;
    }
    if (given.isPointer() || parameter.isPointer()) {
      Type number = given.isPointer() ? parameter : given;
      return !number.isIntegral() || number.lanes() > 1
          ? Match.NONE
          : argument.isNull || parameter.bare() == Type.Scalar.BOOL ? Match.UNSURE : Match.FORCED;
    }
    return number(given, parameter);
  }

  private static Match number(Type given, Type parameter) {
    if (isSame(given, parameter)) {
      return Match.EXACT;
    }
    if (isStoredAlike(given, parameter)) {
      return Match.QUALIFIED;
    }
    if (given.lanes() > 1 || parameter.lanes() > 1) {
      return given.lanes() > 1 ? Match.NONE : Match.SPLAT;
    }
    if (given.bare() instanceof Type.Tagged && parameter.bare() instanceof Type.Tagged) {
      return Match.UNSURE;
    }
    Type promoted =
        given.scalar() == Type.Scalar.FLOAT ? Type.Scalar.DOUBLE : Types.promoted(given);
    return isSame(promoted, parameter) ? Match.PROMOTED : Match.CONVERTED;
  }

  private static Match pointer(Type given, Type wanted) {
    if (given.space() != wanted.space()) {
      return (OPEN.contains(wanted.space()) && given.space() != Space.CONSTANT)
              || (given.space() == Space.NONE && wanted.space() == Space.PRIVATE)
          ? Match.UNSURE
          : Match.NONE;
    }
    if (Stream.of(given, wanted).anyMatch(type -> Types.isAddress(type) || type.isVoid())
        || given.equals(Type.UNKNOWN)) {
      return isSameObject(given, wanted) ? Match.EXACT : Match.UNSURE;
    }
    if (!isStoredAlike(given, wanted)) {
      return given.bare() instanceof Type.Tagged tagged && tagged.isEnum()
          ? Match.UNSURE
          : Match.FORCED;
    }
    return Stream.of("const", "volatile").anyMatch(word -> given.has(word) && !wanted.has(word))
        ? Match.FORCED
        : isSameObject(given, wanted) ? Match.EXACT : Match.QUALIFIED;
  }

  /** Returns whether no overloads can differ by two types. */
  public static boolean isSame(Type left, Type right) {
    if (Types.isAddress(left) || Types.isAddress(right)) {
      return left.isPointer() == right.isPointer()
          && Layout.length(left).equals(Layout.length(right))
          && isSameObject(left.pointee(), right.pointee());
    }
    return isStoredAlike(left, right) && Narrow.of(left).equals(Narrow.of(right));
  }

  /** Returns whether two types that are no addresses are the same to a driver. */
  private static boolean isStoredAlike(Type left, Type right) {
    if (left.bare() instanceof Type.Scalar a && right.bare() instanceof Type.Scalar b) {
      return a.standard() == b.standard() && left.isSignedChar() == right.isSignedChar();
    }
    return left.bare().equals(right.bare())
        && Stream.of("write_only", "read_write")
            .allMatch(word -> left.has(word) == right.has(word));
  }

  private static boolean isSameObject(Type left, Type right) {
    return isSame(left, right)
        && left.space() == right.space()
        && Stream.of("const", "volatile").allMatch(word -> left.has(word) == right.has(word));
  }
}
