package dev.sluice.internal.memory;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.order.Order;
import dev.sluice.type.ElementType;
import dev.sluice.type.ImageFormat;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Makes the allocations behind buffers and images. Thread-safe. */
public final class Allocator {
  private final Context context;
  private final Order order;
  private final Pool pool;

  private final PointerTargets pointerTargets = new PointerTargets();

  public Allocator(Context context, Order order, Pool pool) {
    this.context = context;
    this.order = order;
    this.pool = pool;
  }

  /** Returns memory with any content, as do the other methods. */
  public Region plain(ElementType<?> type, long elements) {
    return whole("a buffer of " + elements + " " + type, () -> pool.take(bytes(type, elements)));
  }

  public Region inBank(ElementType<?> type, long elements, int bank) {
    if (bank < 0 || bank >= context.memories().banks()) {
      throw new UsageException(
          "there is no bank "
              + bank
              + (context.device().isBoard()
                  ? "; they go from 0 to at most " + (context.memories().banks() - 1)
                  : "; they are counted from 0"));
    }
    long bytes = bytes(type, elements);
    return whole(
        "a buffer of " + elements + " " + type,
        () -> pool.make(bytes, () -> context.memories().plain(bytes, bank)));
  }

  public Region pinned(ElementType<?> type, long elements) {
    long bytes = bytes(type, elements);
    if (bytes > Integer.MAX_VALUE) {
      throw new UsageException(
          "a pinned buffer has less than 2 GiB, and not " + bytes + " bytes; use several");
    }
    return whole(
        "a pinned buffer of " + elements + " " + type,
        () -> pool.make(bytes, () -> context.memories().pinned((int) bytes)));
  }

  public Region shared(ElementType<?> type, long elements) {
    if (!context.device().hasSvm()) {
      throw new UsageException(
          context.device().name()
              + " has no shared virtual memory; use a plain buffer, with indexes in the place of"
              + " pointers");
    }
    long bytes = bytes(type, elements);
    Region region =
        whole(
            "an SVM buffer of " + elements + " " + type,
            () -> pool.make(bytes, () -> context.memories().shared(bytes)));
    pointerTargets.add(region.allocation());
    return region;
  }

  public PointerTargets pointerTargets() {
    return pointerTargets;
  }

  public Image image(ImageFormat<?> format, List<Long> sizes) {
    if (!context.device().hasImages()) {
      throw new UsageException(context.device().name() + " has no images; use a buffer");
    }
    List<Long> most = context.device().maxImage(sizes.size());
    if (IntStream.range(0, sizes.size())
        .anyMatch(d -> sizes.get(d) < 1 || sizes.get(d) > most.get(d))) {
      throw new UsageException(
          "an image on "
              + context.device().name()
              + " has from 1 to "
              + Range.format(most)
              + " pixels, and not "
              + Range.format(sizes));
    }
    long bytes = sizes.stream().reduce((long) format.pixel().bytes(), (a, b) -> a * b);
    Image image =
        new Image(
            whole(
                "an image of " + Range.format(sizes) + " " + format,
                () -> pool.make(bytes, () -> context.memories().image(format, sizes))),
            format,
            sizes);
    image.region().allocation().image = image;
    return image;
  }

  /** Takes in a buffer that the application has made. */
  public Region adopted(Supplier<Memory> adoption) {
    return whole("an adopted buffer", () -> pool.make(0, adoption));
  }

  private Region whole(String name, Supplier<Memory> memory) {
    order.requireOpen();
    return new Allocation(order, pool, pointerTargets, memory.get(), name).whole();
  }

  private static long bytes(ElementType<?> type, long elements) {
    if (elements < 0 || elements > Long.MAX_VALUE / type.bytes()) {
      throw new UsageException("a buffer cannot have " + elements + " elements");
    }
    return elements * type.bytes();
  }
}
