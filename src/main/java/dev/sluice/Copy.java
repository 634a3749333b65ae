package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.dataflow.Engine;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import java.util.List;

/** A copy between two buffers or slices on the device. */
public final class Copy extends Command {
  private final Engine engine;
  private final Region from;
  private final Region to;

  Copy(Engine engine, DeviceBuffer<?> from, DeviceBuffer<?> to) {
    this.engine = engine;
    this.from = from.region();
    this.to = to.region();
    if (this.from.bytes() != this.to.bytes()
        || from.type().component().bytes() != to.type().component().bytes()) {
      throw new UsageException(
          "cannot copy " + from + " into " + to + "; their sizes must be equal, so take a slice");
    }
    if (this.from.access(Access.Mode.READ).overlaps(this.to.access(Access.Mode.WRITE))) {
      throw new UsageException("the source and the target of a copy overlap");
    }
  }

  @Override
  Engine engine() {
    return engine;
  }

  @Override
  void check() {
    engine.requireOwn(from, "the source of the copy");
    engine.requireOwn(to, "the target of the copy");
  }

  @Override
  List<Task> submit() {
    return List.of(engine.order().submit(Transfers.copy(from, to)));
  }
}
