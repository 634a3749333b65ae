package dev.sluice;

import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A command that copies between buffers, boxes or images. The data does not pass through the Java
 * heap.
 */
public final class Copy extends Command {

  private final Region from;
  private final Region to;
  private final Runnable check;
  private final @Nullable List<LoopStep> steps;
  private final Supplier<Task> start;

  Copy(
      Launcher launcher,
      Region from,
      Region to,
      Runnable check,
      Supplier<Task> start,
      @Nullable List<LoopStep> steps) {
    super(launcher);
    this.from = from;
    this.to = to;
    this.steps = steps;
    this.check = check;
    this.start = start;
    check.run();
  }

  @Override
  void check() {
    check.run();
  }

  @Override
  void addTo(Footprint footprint) {
    footprint.add(from, Access.Mode.READ);
    footprint.add(to, Access.Mode.WRITE);
  }

  @Override
  Optional<List<LoopStep>> steps() {
    return Optional.ofNullable(steps);
  }

  @Override
  List<Task> submit() {
    check();
    return List.of(start.get());
  }
}
