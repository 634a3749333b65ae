package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.memory.Allocator;
import dev.sluice.internal.memory.Region;
import dev.sluice.type.ElementType;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The memory that the direct launches of one program share. They take turns by their accesses to
 * it, so it does not grow with the launches that wait. Thread-safe.
 */
public final class ChainMemory {
  private final Allocator allocator;
  private @Nullable Region region;

  public ChainMemory(Allocator allocator) {
    this.allocator = allocator;
  }

  /** Lends at least so many bytes to some work that submits commands. */
  synchronized <T> T lend(long bytes, Function<Region, T> work) {
    if (region == null || region.bytes() < bytes) {
      release();
      region = allocator.plain(ElementType.UCHAR, bytes);
    }
    return work.apply(region);
  }

  /** Frees it once the commands that use it have ended. */
  public synchronized void release() {
    if (region != null) {
      region.allocation().close();
      region = null;
    }
  }
}
