package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.internal.runtime.launch.LoopStep;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the two sides of a copy, and makes its command. Immutable. */
final class CopyCommands {
  private static final String SOURCE = "the source of the copy";
  private static final String TARGET = "the target of the copy";

  private final Launcher launcher;
  private final Copies copies;
  private final Transfers transfers;
  private final BufferRules rules;

  CopyCommands(Launcher launcher, Copies copies, Transfers transfers, BufferRules rules) {
    this.launcher = launcher;
    this.copies = copies;
    this.transfers = transfers;
    this.rules = rules;
  }

  private Copy within(
      Region from, Region to, Supplier<Task> start, @Nullable List<LoopStep> steps) {
    return new Copy(
        launcher,
        from,
        to,
        () -> {
          rules.requireOwn(from, SOURCE);
          rules.requireOwn(to, TARGET);
        },
        start,
        steps);
  }

  Copy of(DeviceBuffer<?> source, DeviceBuffer<?> target) {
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
    return from.allocation().order() == to.allocation().order()
        ? within(
            from,
            to,
            () -> copies.copy(from, to),
            from.memory().isPinned() || to.memory().isPinned()
                ? null
                : to.bytes() == 0 ? List.of() : List.of(new LoopStep.Copy(from, to)))
        : new Copy(
            launcher,
            from,
            to,
            () -> {
              source.requireOpen(SOURCE);
              rules.requireOwn(to, TARGET);
            },
            () -> source.sendTo(transfers, to),
            null);
  }

  Copy of(Box<?> from, Box<?> to) {
    if (!from.hasShapeOf(to)) {
      throw new UsageException(
          "cannot copy " + from + " into " + to + "; their sizes must be equal");
    }
    return within(
        from.buffer().region(),
        to.buffer().region(),
        () -> copies.copy(from.rows(), to.rows()),
        null);
  }

  Copy of(DeviceImage<?> image, DeviceBuffer<?> buffer, boolean intoImage) {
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
    return within(
        intoImage ? elements : pixels,
        intoImage ? pixels : elements,
        () -> copies.copy(image.image(), elements, intoImage),
        null);
  }
}
