package dev.sluice;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.LoopStep;
import dev.sluice.type.Plan;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Something to do on the device. Commands are immutable, and may be launched many times and from
 * any thread. Later releases may add kinds of command.
 */
public abstract sealed class Command
    permits KernelCall, Pipeline, Copy, Fill, Discard, Sequence, Stoppable, Loop, HostCommand {
  final Launcher launcher;

  Command(Launcher launcher) {
    this.launcher = launcher;
  }

  /**
   * Queues the command behind those whose memory it uses, and returns at once. If thousands are
   * pending, it first waits for half of them, as any wait does. A failure while it runs is thrown
   * by its {@link Event}, by what needs its results, or else by {@link Sluice#finish}.
   *
   * @throws dev.sluice.error.UsageException if an argument is missing, the range does not suit the
   *     kernel, or something that it uses is closed
   */
  public final Event launch() {
    return start();
  }

  Event start() {
    return new Event(launcher.order(), submit());
  }

  /** Returns a command that runs this one so many times. */
  @CheckReturnValue
  public final Loop repeat(long rounds) {
    return new Loop(this, rounds, null);
  }

  /**
   * Returns a command that runs this one until a round leaves a flag other than 0, but at most so
   * many times. The flag is one int, which is looked at after each round.
   */
  @CheckReturnValue
  public final Loop repeatUntil(DeviceBuffer<int[]> flag, long mostRounds) {
    return new Loop(this, mostRounds, Objects.requireNonNull(flag, "the flag is null"));
  }

  /** Says how its kernels run and why, with the counts of their channels so far. */
  public final Plan explain() {
    return launcher.explain(footprint().launches());
  }

  /** Throws if the command cannot be launched. */
  abstract void check();

  /** Adds all that it uses. */
  abstract void addTo(Footprint footprint);

  final Footprint footprint() {
    Footprint footprint = new Footprint();
    addTo(footprint);
    return footprint;
  }

  /** Returns it as a part of a loop's body, if all of it can go to one queue. */
  Optional<List<LoopStep>> steps() {
    return Optional.empty();
  }

  /** Returns the sequences that it is or holds. */
  Stream<Sequence> sequences() {
    return Stream.empty();
  }

  abstract List<Task> submit();
}
