package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.runtime.launch.Kernel;

/**
 * The argument for a {@code local} pointer. It says how much local memory each work-group gets.
 * Immutable.
 */
public final class LocalMemory {
  private final Kernel.LocalRequest request;

  private LocalMemory(long count, boolean inBytes) {
    if (count < 1) {
      throw new UsageException("local memory needs a size of at least 1, and not " + count);
    }
    request = new Kernel.LocalRequest(count, inBytes);
  }

  /** Requests {@code count} elements of the type that the parameter points to. */
  public static LocalMemory elements(long count) {
    return new LocalMemory(count, false);
  }

  /** Requests {@code count} bytes. */
  public static LocalMemory bytes(long count) {
    return new LocalMemory(count, true);
  }

  Kernel.LocalRequest request() {
    return request;
  }
}
