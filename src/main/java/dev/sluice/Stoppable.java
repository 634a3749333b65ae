package dev.sluice;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.Launch;
import java.time.Duration;
import java.util.List;

/**
 * A kernel call that {@link Event#cancel} or a deadline can stop; see {@link
 * KernelCall#stoppable()}. It waits for its turn in Java, and its range runs in slices of a few
 * milliseconds, between which other work gets the device. The kernel sees the ids and sizes of the
 * whole range.
 *
 * <p>A slice has at least one work-group for each compute unit. A kernel without source that Sluice
 * understands, or beside native program-scope variables or device enqueue, runs in one piece. One
 * with channels or pipes runs as it always does.
 */
public final class Stoppable extends Command {
  private final Launch launch;
  private final Duration limit;

  Stoppable(Launcher launcher, Launch launch, Duration limit) {
    super(launcher);
    this.launch = launch;
    this.limit = limit;
  }

  @Override
  void check() {
    launch.requireOpen();
  }

  @Override
  void addTo(Footprint footprint) {
    footprint.add(launcher.order(), List.of(launch));
  }

  @Override
  List<Task> submit() {
    return launcher.submitStoppable(launch, limit);
  }
}
