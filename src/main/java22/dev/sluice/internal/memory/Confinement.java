package dev.sluice.internal.memory;

import java.lang.foreign.MemorySegment;
import java.nio.Buffer;
import java.util.function.BooleanSupplier;

/** Tells whether an NIO buffer belongs to an arena that only one thread may use. */
public final class Confinement {
  private Confinement() {}

  public static boolean holds(Buffer buffer, BooleanSupplier refusesOthers) {
    return !MemorySegment.ofBuffer(buffer).isAccessibleBy(new Thread("never started"));
  }
}
