package dev.sluice;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Launcher;
import java.util.List;
import java.util.function.Supplier;

/** A copy between buffers, boxes or images, which does not pass through Java's heap. */
public final class Copy extends Command {

  private final Runnable check;
  private final Supplier<Task> start;

  Copy(Launcher launcher, Runnable check, Supplier<Task> start) {
    super(launcher);
    this.check = check;
    this.start = start;
    check.run();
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
