package dev.sluice;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.Launch;
import java.time.Duration;
import java.util.List;

/**
 * A kernel call that {@link Event#cancel} or a deadline can stop; see {@link
 * KernelCall#stoppable()}. Sluice splits its range into pieces of a few milliseconds each, and lets
 * other commands run between them. The kernel still sees the ids and sizes of the whole range.
 *
 * <p>A piece has at least one work-group for each compute unit. A kernel runs in one piece if
 * Sluice has no source for it that it can parse, or if its program uses the driver's own
 * program-scope variables or device enqueue. A kernel with channels or pipes runs as it would
 * without this class.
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
