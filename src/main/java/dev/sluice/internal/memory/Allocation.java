package dev.sluice.internal.memory;

import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Resource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The memory behind a buffer and its views. If it becomes unreachable while open, it is reclaimed
 * and logged.
 */
public final class Allocation {
  private static final Logger LOG = LoggerFactory.getLogger(Allocation.class);

  /** What is left to release. It must not refer to the allocation. */
  private record Owned(
      Order order,
      Pool pool,
      PointerTargets targets,
      Resource resource,
      Memory memory,
      Parts parts) {
    void close() {
      order.close(
          resource,
          () -> {
            parts.close();
            pool.give(memory);
          });
      targets.remove(resource);
    }

    void reclaim() {
      if (!resource.isClosed() && !order.isClosed()) {
        LOG.warn("{} was never closed; its {} bytes are reclaimed now", resource, memory.bytes());
        close();
      }
    }
  }

  private final Owned owned;

  /** Is set once, if the memory is an image. */
  volatile @Nullable Image image;

  Allocation(Order order, Pool pool, PointerTargets targets, Memory memory, String name) {
    owned = new Owned(order, pool, targets, new Resource(name), memory, new Parts(memory));
    Memory.CLEANER.register(this, owned::reclaim);
  }

  public Order order() {
    return owned.order;
  }

  public Resource resource() {
    return owned.resource;
  }

  public Memory memory() {
    return owned.memory;
  }

  public Optional<Image> asImage() {
    return Optional.ofNullable(image);
  }

  public Region whole() {
    return new Region(this, 0, owned.memory.bytes());
  }

  Memory part(long offset, long bytes) {
    return owned.parts.get(offset, bytes);
  }

  /** Frees the memory once the commands that use it have ended. */
  public void close() {
    owned.close();
  }
}
