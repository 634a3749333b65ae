package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A command that repeats another, with the results of a plain loop; see {@link Command#repeat} and
 * {@link Command#repeatUntil}. A body of plain kernel calls, and of fills and copies on the device,
 * is ordered once, as one command that uses all their buffers. {@link Event#cancel} stops such a
 * loop after a few rounds.
 */
public final class Loop extends Command {
  private final Command body;
  private final @Nullable List<LoopStep> steps;
  private final long rounds;
  private final @Nullable DeviceBuffer<int[]> flag;

  Loop(Command body, long rounds, @Nullable DeviceBuffer<int[]> flag) {
    super(body.launcher);
    this.body = body;
    this.rounds = rounds;
    this.flag = flag;
    steps = body.steps().orElse(null);
    if (rounds < 0) {
      throw new UsageException("a loop cannot have " + rounds + " rounds");
    }
    if (flag != null
        && (flag.size() != 1
            || flag.region().memory().isPinned()
            || flag.region().allocation().order() != launcher.order())) {
      throw new UsageException(
          "the flag of a loop is a buffer or slice of one int on the loop's device, and not pinned;"
              + " this is "
              + flag);
    }
    if (flag != null && steps == null) {
      throw new UsageException(
          "a loop that ends by a flag takes kernel calls without channels, pipes, child kernels,"
              + " grid barriers or checked mode, and fills and copies of buffers on the device; for"
              + " others, read the flag in a Java loop");
    }
    check();
  }

  @Override
  void check() {
    body.check();
    if (flag != null) {
      flag.requireOpen("the flag of the loop");
    }
  }

  @Override
  List<Launch> launches() {
    return body.launches();
  }

  @Override
  List<Task> submit() {
    check();
    if (steps != null && rounds > 0) {
      return List.of(launcher.submitLoop(steps, rounds, flag == null ? null : flag.region()));
    }
    List<Task> tasks = new ArrayList<>();
    for (long round = 0; round < rounds; round++) {
      tasks.addAll(body.submit());
    }
    return tasks;
  }
}
