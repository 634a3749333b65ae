package dev.sluice.internal.runtime.argument;

import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Resource;
import dev.sluice.type.ElementType;

/** A kernel argument that has been checked against its parameter. */
public sealed interface Argument {
  /** A copied value, local memory, or null. */
  record Value(KernelValue value) implements Argument {}

  /** A pipe, in whatever form it has taken. */
  non-sealed interface Pipe extends Argument {
    ElementType<?> type();

    Resource resource();

    /** Returns what a kernel gets for it, once it has a form. */
    KernelValue value();

    boolean belongsTo(Order order);
  }

  /** A buffer, or a slice of one. */
  record Buffer(Region region, ElementType<?> type) implements Argument {
    @Override
    public String toString() {
      return "a buffer of " + region.bytes() / type.bytes() + " " + type;
    }
  }

  /**
   * Returns whether it is a number, a vector or a struct, on which no check of a launch depends.
   */
  default boolean isCopied() {
    return this instanceof Value own && own.value() instanceof KernelValue.Bytes;
  }
}
