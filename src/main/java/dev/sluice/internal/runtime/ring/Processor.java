package dev.sluice.internal.runtime.ring;

import dev.sluice.error.BuildException;
import dev.sluice.internal.build.DeviceTarget;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.strategy.Tuning;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.SerialForm;
import dev.sluice.internal.memory.Pool;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A device on which a program's stages run, with their arena and their queues. */
public final class Processor {
  private static final int MOST_QUEUES = 16;
  private static final int COPIED_AT_ONCE = 256 << 20;

  public final Context context;
  public final Pool pool;
  public final Arena arena;
  public final Builds builds;
  public final Budget budget;
  public final Tuning tuning;

  /** Whether it is the CPU beside the chosen device. */
  public final boolean isAway;

  /** It stays here for good, as the cache of builds may drop it. */
  private @Nullable CompletableFuture<Optional<GeneratedProgram>> serialForm;

  private final List<CommandQueue> queues = new ArrayList<>();
  private final int mostQueues;

  private final Staging staging = new Staging();

  public Processor(Context context, Pool pool, Builds builds, boolean isAway, boolean isEager) {

    this.context = context;
    this.pool = pool;
    this.builds = builds;
    this.isAway = isAway;
    tuning = new Tuning(DeviceTarget.model(context.device()), isEager);
    budget = Budget.of(tuning.device());
    mostQueues = context.device().isOclgrind() ? 1 : MOST_QUEUES;
    arena = new Arena(pool, context.device().maxBufferBytes());
  }

  public Device device() {
    return context.device();
  }

  /**
   * Returns the serial form as a program of its own. The first call starts its build. Any thread
   * may call it.
   */
  public synchronized CompletableFuture<Optional<GeneratedProgram>> serialForm(Lowering lowering) {
    if (serialForm == null) {
      serialForm = builds.of(SerialForm.class, () -> SerialForm.text(lowering));
    }
    return serialForm;
  }

  /** Does so, and fails if the driver refuses it. */
  public CompletableFuture<GeneratedProgram> requiredSerialForm(Lowering lowering) {
    return serialForm(lowering)
        .thenApply(
            program ->
                program.orElseThrow(
                    () ->
                        new BuildException(
                            "the driver refuses the serial form of the stages; the log has its"
                                + " reason",
                            List.of())));
  }

  /** Returns whether the serial form has been built here on demand. */
  public synchronized boolean hasSerialForm() {
    return serialForm != null && serialForm.isDone();
  }

  public DeviceModel model() {
    return tuning.device();
  }

  /** Returns the queue for all that is not a part of a round. */
  public CommandQueue queue() {
    return queue(0);
  }

  /** Returns a queue for one of the runners of a round. Several may get the same. */
  public CommandQueue queue(int runner) {
    int number = runner % mostQueues;
    while (queues.size() <= number) {
      queues.add(context.newQueue());
    }
    return queues.get(number);
  }

  /** Returns the arena's buffer. It is another one after the arena has grown. */
  public Memory memory() {
    return arena.memory(queue());
  }

  /** Returns host memory for one transfer on {@link #queue()}, until the next call. */
  ByteBuffer staged(int bytes) {
    return staging.next(bytes, queue());
  }

  /** Copies bytes to another processor, through a mapping of the CPU's buffer. Blocks. */
  public void copy(
      Memory from, long fromOffset, Processor other, Memory to, long toOffset, long bytes) {
    Processor cpu = isAway ? this : other;
    for (long done = 0; done < bytes; done += COPIED_AT_ONCE) {
      ByteBuffer mapped =
          cpu.queue()
              .map(
                  isAway ? from : to,
                  done + (isAway ? fromOffset : toOffset),
                  (int) Math.min(COPIED_AT_ONCE, bytes - done),
                  isAway,
                  !isAway);
      try {
        if (isAway) {
          other.queue().write(to, toOffset + done, mapped, Link.NONE);
        } else {
          queue().read(from, fromOffset + done, mapped, Link.NONE);
        }
        (isAway ? other : this).queue().finish();
      } finally {
        cpu.queue().unmap(isAway ? from : to, mapped);
        cpu.queue().settle();
      }
    }
  }

  public void stopTiming() {
    queues.forEach(queue -> queue.timing(null));
  }

  /** Waits for what is in flight, whether it fails or not. */
  public void settle() {
    queues.forEach(CommandQueue::settle);
  }

  public void release() {
    settle();
    queues.forEach(CommandQueue::close);
    arena.release();
    staging.release();
  }
}
