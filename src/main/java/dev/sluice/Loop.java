package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.TaskSummary;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A command that repeats another, with the results of a plain loop; see {@link Command#repeat} and
 * {@link Command#repeatUntil}. A body of kernel calls that only the driver runs, of fills and
 * copies on the device, and of such loops, is ordered once, as one command that uses all their
 * buffers. {@link Event#cancel} stops such a loop after a few rounds.
 *
 * <p>Any other body is launched round by round. With a flag, {@link #launch} then waits for each
 * round.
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
  Optional<List<LoopStep>> steps() {
    return Optional.ofNullable(steps)
        .map(known -> rounds == 0 ? List.of() : List.of(repeating(known)));
  }

  private LoopStep.Repeat repeating(List<LoopStep> known) {
    return new LoopStep.Repeat(known, rounds, flag == null ? null : flag.region());
  }

  @Override
  Event start() {
    AtomicLong count = new AtomicLong();
    return new Event(launcher.order(), submit(count), count::get);
  }

  @Override
  List<Task> submit() {
    return submit(new AtomicLong());
  }

  private List<Task> submit(AtomicLong count) {
    check();
    if (steps != null && rounds > 0) {
      return List.of(launcher.loops().submit(repeating(steps), count::set));
    }
    TaskSummary tasks = new TaskSummary();
    Optional<Task> end = Optional.empty();
    while (count.get() < rounds && end.isEmpty()) {
      body.submit().forEach(tasks::add);
      count.incrementAndGet();
      end = flag == null ? Optional.empty() : launcher.loops().endBy(flag.region());
    }
    end.ifPresent(tasks::add);
    return tasks.toList();
  }
}
