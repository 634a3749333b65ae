package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.type.DeviceInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a loop as one task, whose worker puts round after round on one queue. Thread-safe. */
public final class Loops {
  /** The host waits, and looks for a cancellation, after about so many commands. */
  private static final int MOST_AHEAD = 1024;

  /** It enqueues at most so many rounds that the flag may turn out to have ended. */
  private static final int MOST_ROUNDS_IN_VAIN = 64;

  /** Beside so many commands, a look at the flag costs little. */
  private static final int COMMANDS_BETWEEN_LOOKS = 64;

  /** A shorter loop is not worth the build of a {@link JoinedRun}. */
  private static final int LEAST_JOINED_ROUNDS = 32;

  private final HostWork hostWork;
  private final ProgramCompiler compiler;
  private final Device device;

  /** This object's monitor guards it. */
  private @Nullable DeviceProgram own;

  public Loops(HostWork hostWork, ProgramCompiler compiler, Device device) {
    this.hostWork = hostWork;
    this.compiler = compiler;
    this.device = device;
  }

  /** Submits so many rounds, or fewer if a round leaves the int at the start of a flag set. */
  public Task submit(List<LoopStep> body, long rounds, @Nullable Region flag) {
    List<Access> accesses = new ArrayList<>();
    Stream.concat(
            body.stream().flatMap(step -> step.accesses().stream()),
            Stream.ofNullable(flag).map(region -> region.access(Access.Mode.READ)))
        .forEach(
            access -> {
              if (accesses.stream()
                  .noneMatch(earlier -> earlier.equals(access) || earlier.overwrites(access))) {
                accesses.add(access);
              }
            });
    return hostWork.submit(
        "a loop",
        accesses,
        (scratch, task) -> {
          if (body.isEmpty()) {
            return;
          }
          if (flag == null) {
            repeat(body, rounds, scratch.queue(), task);
          } else {
            repeatUntil(body, rounds, flag, scratch, task);
          }
        });
  }

  private void repeat(List<LoopStep> body, long rounds, CommandQueue queue, Task task) {
    // A board's queue takes a command only when its inputs are complete.
    int mostAhead = device.isBoard() ? 1 : MOST_AHEAD;
    int ahead = 0;
    List<Consumer<CommandQueue>> steps =
        rounds >= LEAST_JOINED_ROUNDS
            ? JoinedRun.within(body, device.kind() == DeviceInfo.Kind.GPU)
            : body.stream().<Consumer<CommandQueue>>map(step -> step::enqueue).toList();
    for (long round = 0; round < rounds; round++) {
      for (Consumer<CommandQueue> step : steps) {
        step.accept(queue);
        if (++ahead % mostAhead == 0) {
          queue.finish();
          task.checkCancelled();
        }
      }
    }
  }

  private void repeatUntil(
      List<LoopStep> body, long rounds, Region flag, Scratch scratch, Task task) {
    CommandQueue queue = scratch.queue();
    Memory stop = scratch.holding(Scratch.bytes(4));
    List<Consumer<CommandQueue>> gated =
        device.isBoard()
            ? List.of()
            : body.stream().flatMap(step -> step.gated(stop, own()).stream()).toList();
    boolean ahead = gated.size() == body.size() && !device.isBoard();
    List<KernelValue> latch = List.of(flag.memory(), KernelValue.ofLong(flag.offset() / 4), stop);
    long leastRounds = Math.max(2, COMMANDS_BETWEEN_LOOKS / body.size());
    for (long done = 0; done < rounds; ) {
      long batch =
          ahead
              ? Math.min(
                  rounds - done, Math.min(MOST_ROUNDS_IN_VAIN, Math.max(leastRounds, done / 8)))
              : 1;
      for (long i = 0; ahead && i < batch; i++) {
        gated.forEach(step -> step.accept(queue));
        scratch.launch(own().kernel("latch"), latch, Range.SINGLE);
      }
      if (!ahead) {
        repeat(body, 1, queue, task);
      }
      if ((ahead ? queue.fetch(stop, 0, 4) : queue.fetch(flag.memory(), flag.offset(), 4)).getInt()
          != 0) {
        return;
      }
      task.checkCancelled();
      done += batch;
    }
  }

  private synchronized DeviceProgram own() {
    if (own == null) {
      own = compiler.compile(SourceFile.shipped("loops.cl").text(), "-w");
    }
    return own;
  }
}
