package dev.sluice.algorithms;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;

/** Tells keys.cl how the bits of a type of number are ordered. */
final class Keys {
  private Keys() {}

  /** Defines K, the unsigned word that holds a key's bits, and returns it. */
  static ElementType<?> define(Code code, ElementType<?> key, SortOrder order) {
    if (key.width() != 1 || !key.fields().isEmpty()) {
      throw new UsageException(
          "a key is one number, and not a " + key + "; map the elements to keys, and use those");
    }
    if (Operator.isFloating(key)) {
      code.define(
          "FLOAT_INFINITY",
          key.bytes() == 2 ? "0x7C00" : key.bytes() == 4 ? "0x7F800000U" : "0x7FF0000000000000UL");
    } else if (!key.name().startsWith("u")) {
      code.define("SIGNED", 1);
    }
    code.define(
            "DESCENDING",
            requireNonNull(order, "the order is null") == SortOrder.DESCENDING ? 1 : 0)
        .define("KEY_BYTES", key.bytes())
        .define("K", Kernels.word(key.bytes()));
    return Kernels.word(key.bytes());
  }
}
