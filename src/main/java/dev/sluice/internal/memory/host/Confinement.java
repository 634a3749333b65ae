package dev.sluice.internal.memory.host;

import java.nio.Buffer;
import java.util.function.BooleanSupplier;

/**
 * Tells whether an NIO buffer belongs to an arena that only one thread may use. The jar has another
 * version for JDK 22 and later, which asks the arena.
 */
public final class Confinement {
  /** JDK 17 has arenas only in an incubator module. */
  private static final boolean HAS_ARENAS =
      Runtime.version().feature() > 17
          || ModuleLayer.boot().findModule("jdk.incubator.foreign").isPresent();

  private Confinement() {}

  /**
   * Takes the buffer, and a test that uses it on another thread and tells whether that was refused.
   */
  public static boolean holds(Buffer buffer, BooleanSupplier refusesOthers) {
    return HAS_ARENAS && buffer.isDirect() && refusesOthers.getAsBoolean();
  }
}
