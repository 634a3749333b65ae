package dev.sluice;

import dev.sluice.internal.memory.Allocator;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Image;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.type.ElementType;
import dev.sluice.type.ImageFormat;
import java.util.List;
import java.util.function.Function;

/** Makes the buffers and images of one {@link Sluice}. Thread-safe. */
final class Buffers {
  private final Allocator allocator;
  private final Transfers transfers;
  private final Copies copies;
  private final BufferRules rules;

  Buffers(Allocator allocator, Transfers transfers, Copies copies, BufferRules rules) {
    this.allocator = allocator;
    this.transfers = transfers;
    this.copies = copies;
    this.rules = rules;
  }

  <A> DeviceBuffer<A> over(Region region, ElementType<A> type) {
    return new DeviceBuffer<>(transfers, copies, rules, region, type, false);
  }

  /** Returns a buffer with any content. */
  <A> DeviceBuffer<A> blank(ElementType<A> type, long elements) {
    return over(allocator.plain(type, elements), type);
  }

  <A> DeviceBuffer<A> zeroed(Function<Allocator, Region> allocate, ElementType<A> type) {
    Region region = allocate.apply(allocator);
    copies.zeroAtFirstUse(region);
    return over(region, type);
  }

  <A> DeviceImage<A> image(ImageFormat<A> format, List<Long> sizes) {
    Image image = allocator.image(format, sizes);
    copies.through(
        image.region().bytes(),
        zeros -> {
          copies.zeroAtFirstUse(zeros);
          return copies.copy(image, zeros, true);
        });
    return new DeviceImage<>(transfers, copies, image, format);
  }
}
