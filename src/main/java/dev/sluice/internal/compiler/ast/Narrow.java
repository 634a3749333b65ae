package dev.sluice.internal.compiler.ast;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * One of Intel's arbitrary-precision integer types, such as {@code ap_int<10>}. It is stored in the
 * smallest ordinary integer that holds it.
 */
public record Narrow(int bits, boolean unsigned) {
  /** The attribute that gives the width. */
  public static final String ATTRIBUTE = "ap_int";

  public static Optional<Narrow> of(Type type) {
    if (type instanceof Type.Qualified qualified) {
      return of(qualified.type());
    }
    return type instanceof Type.Alias alias
        ? Attribute.find(alias.attributes(), ATTRIBUTE)
            .map(width -> new Narrow((int) width.integer(0, 0), alias.scalar().isUnsigned()))
            .or(() -> of(alias.target()))
        : Optional.empty();
  }

  /** Returns the type of an operation on two integers, if one of them is narrow. */
  public static Optional<Narrow> common(Type left, Type right) {
    List<Type> types = List.of(left, right);
    if (types.stream().allMatch(type -> of(type).isEmpty())
        || !types.stream().allMatch(type -> type.isIntegral() && type.lanes() == 1)) {
      return Optional.empty();
    }
    return types.stream()
        .map(
            type ->
                of(type)
                    .orElseGet(
                        () ->
                            new Narrow(
                                8 * Types.promoted(type).scalar().bytes(),
                                Types.promoted(type).scalar().isUnsigned())))
        .max(Comparator.comparingInt(Narrow::bits).thenComparing(Narrow::unsigned));
  }

  /** Returns the ordinary type that stores it. */
  public Type.Scalar container() {
    return Type.Scalar.integer(bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8, unsigned);
  }

  /** Returns it as a typedef name. The definition that a driver sees lacks the attribute. */
  public Type.Alias type(boolean withAttribute) {
    return new Type.Alias(
        "sluice_" + (unsigned ? "uint" : "int") + bits,
        container(),
        withAttribute ? List.of(new Attribute(ATTRIBUTE, List.of(Expr.number(bits)))) : List.of());
  }
}
