package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.function.Supplier;

/** A copy between buffers, boxes or images, which does not pass through Java's heap. */
public final class Copy extends Command {
  private final Engine engine;
  private final Runnable check;
  private final Supplier<Task> start;

  private Copy(Engine source, Region from, Engine target, Region to, Supplier<Task> start) {
    this.start = start;
    engine = target;
    check =
        () -> {
          source.bufferRules().requireOwn(from, "the source of the copy");
          target.bufferRules().requireOwn(to, "the target of the copy");
        };
    check.run();
  }

  static Copy of(Engine caller, DeviceBuffer<?> source, DeviceBuffer<?> target) {
    Region from = source.region();
    Region to = target.region();
    if (from.bytes() != to.bytes()
        || source.type().component().bytes() != target.type().component().bytes()) {
      throw new UsageException(
          "cannot copy "
              + source
              + " into "
              + target
              + (source.type().component().bytes() != target.type().component().bytes()
                  ? "; a copy does not convert between their types"
                  : "; their sizes must be equal, so take a slice"));
    }
    if (from.access(Access.Mode.READ).overlaps(to.access(Access.Mode.WRITE))) {
      throw new UsageException("the source and the target of a copy overlap");
    }
    Engine other = source.engine();
    return new Copy(
        other,
        from,
        caller,
        to,
        () ->
            other == caller
                ? caller.copies().copy(from, to)
                : caller.transfers().receive(other.transfers(), from, to));
  }

  static Copy of(Engine engine, Box<?> from, Box<?> to) {
    if (!from.hasShapeOf(to)) {
      throw new UsageException(
          "cannot copy " + from + " into " + to + "; their sizes must be equal");
    }
    return new Copy(
        engine,
        from.buffer().region(),
        engine,
        to.buffer().region(),
        () -> engine.copies().copy(from.rows(), to.rows()));
  }

  static Copy of(Engine engine, DeviceImage<?> image, DeviceBuffer<?> buffer, boolean intoImage) {
    Region pixels = image.image().region();
    Region elements = buffer.region();
    ElementType<?> pixel = image.format().pixel();
    if (pixels.bytes() != elements.bytes()
        || pixel.component().bytes() != buffer.type().component().bytes()
        || elements.offset() % pixel.bytes() != 0) {
      throw new UsageException(
          "cannot copy between "
              + image
              + " and "
              + buffer
              + "; the buffer must hold exactly its pixels, and start at a whole one");
    }
    return new Copy(
        engine,
        intoImage ? elements : pixels,
        engine,
        intoImage ? pixels : elements,
        () -> engine.copies().copy(image.image(), elements, intoImage));
  }

  @Override
  Engine engine() {
    return engine;
  }

  @Override
  void check() {
    check.run();
  }

  @Override
  List<Task> submit() {
    check();
    return List.of(start.get());
  }
}
