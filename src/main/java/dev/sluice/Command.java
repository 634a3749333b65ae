package dev.sluice;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.LoopStep;
import dev.sluice.type.Plan;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Work for the device, such as a kernel call or a copy. A command does nothing until you call
 * {@link #launch}. Commands are immutable, so you may launch one many times and from any thread.
 * Later releases may add subclasses.
 */
public abstract sealed class Command
    permits KernelCall, Pipeline, Copy, Fill, Discard, Sequence, Stoppable, Loop, HostCommand {
  final Launcher launcher;

  Command(Launcher launcher) {
    this.launcher = launcher;
  }

  /**
   * Starts the command, and returns without waiting for it. The command runs after the earlier
   * commands that it depends on. If thousands of commands are unfinished, this method first waits
   * for half of them, subject to the timeout and to interrupts.
   *
   * <p>If the command fails while it runs, waiting for its {@link Event} or reading its results
   * throws the failure. If you do neither, {@link Sluice#finish} throws it.
   *
   * @throws dev.sluice.error.UsageException if an argument is missing, the range does not suit the
   *     kernel, or the command uses something that is closed
   */
  public final Event launch() {
    return start();
  }

  Event start() {
    return new Event(launcher.order(), submit());
  }

  /** Returns a command that runs this one the given number of times. */
  @CheckReturnValue
  public final Loop repeat(long rounds) {
    return new Loop(this, rounds, null);
  }

  /**
   * Returns a command that repeats this one until {@code flag} is not 0, but at most {@code
   * mostRounds} times. The flag is a buffer of one {@code int}, which is tested after each round.
   */
  @CheckReturnValue
  public final Loop repeatUntil(DeviceBuffer<int[]> flag, long mostRounds) {
    return new Loop(this, mostRounds, Objects.requireNonNull(flag, "the flag is null"));
  }

  /**
   * Returns a report of how the command's kernels run and why, with the traffic on their channels
   * so far.
   */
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

  /** Returns its launches, if it is a kernel call or a pipeline. */
  List<Launch> launches() {
    return List.of();
  }

  /** Returns the sequences that it is or holds. */
  Stream<Sequence> sequences() {
    return Stream.empty();
  }

  abstract List<Task> submit();
}
