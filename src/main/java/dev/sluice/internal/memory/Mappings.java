package dev.sluice.internal.memory;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.LargeMapping;
import dev.sluice.internal.driver.call.HostMemory;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.memory.host.NativeData;
import dev.sluice.internal.memory.host.NumberData;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** Lends the bytes of buffers to the application's threads. Thread-safe. */
public final class Mappings {
  private final Context context;
  private final Order order;
  private final BulkCopy bulk;

  Mappings(Context context, Order order, BulkCopy bulk) {
    this.context = context;
    this.order = order;
    this.bulk = bulk;
  }

  /**
   * Lends a region's bytes to this thread in their turn: the memory itself where the host can reach
   * it, and else a copy.
   */
  public <T> T map(Region region, boolean writes, Function<ByteBuffer, T> work) {
    if (region.bytes() > Integer.MAX_VALUE) {
      throw new UsageException(
          "an NIO buffer holds less than 2 GiB, and not " + region.bytes() + " bytes; map a slice");
    }
    Function<ByteBuffer, T> use =
        bytes ->
            work.apply(
                (writes ? bytes.duplicate() : bytes.asReadOnlyBuffer())
                    .order(ByteOrder.nativeOrder()));
    return order.inTurn(
        "a mapping",
        region.access(writes ? Access.Mode.READ_WRITE : Access.Mode.READ),
        () ->
            region.memory().isPinned()
                ? use.apply(region.memory().lend(region.pinned()))
                : context.device().sharesHostMemory() && region.bytes() > 0
                    ? inPlace(region, writes, use)
                    : onCopy(region, writes, use));
  }

  /**
   * Lends a region as {@link #map} does, but by its address and at any size. The work must not keep
   * the address.
   */
  public <T> T mapAddress(Region region, boolean writes, LongFunction<T> work) {
    return order.inTurn(
        "a mapping",
        region.access(writes ? Access.Mode.READ_WRITE : Access.Mode.READ),
        () -> context.whileOpen(() -> atAddress(region, writes, work)));
  }

  private <T> T atAddress(Region region, boolean writes, LongFunction<T> work) {
    if (region.memory().isPinned()) {
      return work.apply(region.memory().pinnedAddress() + region.offset());
    }
    if (context.device().sharesHostMemory() && region.bytes() > 0) {
      List<T> result = new ArrayList<>(1);
      context.withQueue(
          queue ->
              LargeMapping.lend(
                  queue,
                  region.memory(),
                  region.offset(),
                  region.bytes(),
                  writes,
                  address -> result.add(work.apply(address))));
      return result.get(0);
    }
    try (HostMemory copy = new HostMemory(region.bytes())) {
      return throughCopy(
          region,
          writes,
          new NativeData(copy.address(), region.bytes(), 1),
          () -> work.apply(copy.address()));
    }
  }

  private <T> T inPlace(Region region, boolean writes, Function<ByteBuffer, T> use) {
    List<T> result = new ArrayList<>(1);
    context.withQueue(
        queue -> {
          ByteBuffer mapped =
              queue.map(region.memory(), region.offset(), (int) region.bytes(), true, writes);
          try {
            result.add(use.apply(region.memory().lend(mapped)));
          } finally {
            queue.unmap(region.memory(), mapped);
          }
        });
    return result.get(0);
  }

  private <T> T onCopy(Region region, boolean writes, Function<ByteBuffer, T> use) {
    ByteBuffer copy = ByteBuffer.allocateDirect((int) region.bytes());
    return throughCopy(
        region, writes, NumberData.of(ElementType.CHAR, copy), () -> use.apply(copy));
  }

  private <T> T throughCopy(Region region, boolean writes, HostData data, Supplier<T> use) {
    Route route = region.direct(Access.Mode.READ);
    bulk.run(route, 1, false, data::decode);
    try {
      return use.get();
    } finally {
      if (writes) {
        bulk.run(route, 1, true, data::encode);
      }
    }
  }
}
