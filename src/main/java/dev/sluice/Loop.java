package dev.sluice;

import dev.sluice.error.UsageException;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Repetition;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A command that repeats another; see {@link Command#repeat} and {@link Command#repeatUntil}. It
 * gives the same results as a Java loop. For ordering, it counts as one command that uses all the
 * buffers of its body. Its memory use does not grow with the number of rounds. {@link Event#cancel}
 * stops it within a few rounds.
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
  void addTo(Footprint footprint) {
    body.addTo(footprint);
    if (flag != null) {
      footprint.add(flag.region(), Access.Mode.READ);
    }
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
  Stream<Sequence> sequences() {
    return body.sequences();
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
    if (rounds == 0) {
      return List.of();
    }
    return List.of(
        Sequence.betweenLaunches(
            body,
            () ->
                steps != null
                    ? launcher.loops().submit(repeating(steps), count::set)
                    : launcher.submit(
                        new Repetition(
                            body::submit, rounds, flag == null ? null : flag.region(), count::set),
                        footprint())));
  }
}
