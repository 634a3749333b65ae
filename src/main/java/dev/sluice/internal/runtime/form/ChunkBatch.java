package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.chunk.ChunkRun;
import dev.sluice.internal.compiler.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.chunk.Job;
import dev.sluice.internal.compiler.chunk.Seams;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.ring.Side;
import java.util.ArrayList;
import java.util.List;

/**
 * One batch of chunks, from the true state to the true state. Chunks count only up to the first
 * whose seam does not hold. Where a few seams fail, those chunks run again from the end of the one
 * before.
 */
final class ChunkBatch {
  private static final long NONE = 0xFFFFFFFFL;
  private static final int MOST_REPAIRS = 3;
  private static final long FUEL_OF_A_TICK = 4096;

  /** A chunk is at least as long as so many warm-ups. */
  private static final long LEAST_WARM_UPS = 2;

  private static final long GPU_ITEMS = 1 << 19;

  final long warmUp;
  final long length;
  final long chunks;

  /** Whether it only tries its seams, and stores and commits nothing. */
  final boolean isProbe;

  /** The chunks that count, once the batch has ended. */
  long good;

  /** The seams that failed at first, and the first part of the state that differed. */
  long failed;

  long differing;

  /** Whether a chunk has left the loop, or found no room, so that the stepper must go on. */
  boolean interrupted;

  private final ChunkedLoop loop;
  private final DeviceProgram program;
  private final Side side;
  private final Mailbox mailbox;
  private final Plans.Plan plan;
  private final List<KernelValue> arguments;
  private KernelValue scratch = KernelValue.Null.POINTER;
  private int round;

  private boolean committed;

  /** Cuts a plan into at most so many chunks. */
  ChunkBatch(
      ChunkedLoop loop,
      DeviceProgram program,
      Side side,
      Mailbox mailbox,
      Plans.Plan plan,
      List<KernelValue> arguments,
      Forgetting guess,
      long most) {
    this.loop = loop;
    this.program = program;
    this.side = side;
    this.mailbox = mailbox;
    this.plan = plan;
    this.arguments = arguments;
    warmUp = guess.warmUp;
    isProbe = !guess.proven;
    length = length(plan, guess, most);
    chunks = 1 + (plan.ticks() - warmUp + length - 1) / length;
  }

  static long length(Plans.Plan plan, Forgetting guess, long most) {
    return Layout.roundUp(
        Math.max(
            Math.max(1, LEAST_WARM_UPS * guess.warmUp),
            (plan.ticks() - guess.warmUp + most - 1) / most),
        Math.max(guess.period, plan.spacing()));
  }

  /** Returns where the end states lie in the scratch memory. */
  private long ends() {
    return loop.isDirect() ? 0 : Seams.bytes(loop, chunks);
  }

  long scratchBytes() {
    return ends() + Seams.bytes(loop, chunks);
  }

  void start(CommandQueue queue, Memory memory, long weight) {
    scratch = memory;

    mailbox.put(Job.TICKS, plan.ticks());
    mailbox.put(Job.SPACING, plan.spacing());
    mailbox.put(Job.CHUNKS, chunks);
    mailbox.put(Job.LENGTH, length);
    mailbox.put(Job.WARM_UP, warmUp);
    mailbox.put(
        Job.FUEL, loop.isDirect() ? Long.MAX_VALUE : FUEL_OF_A_TICK * (length + 256) * weight);
    send(queue);
    seams(queue, Seams.Step.SEED, ends(), 0);
    if (loop.isDirect()) {
      run(queue, ChunkRun.LOUD, 0, 0, false);
      good = chunks;
      commit(queue, 0);
      return;
    }
    if (warmUp > 0) {
      run(queue, ChunkRun.QUIET, 0, 0, true);
    }
    attempt(queue);
  }

  private void send(CommandQueue queue) {
    for (Job word : List.of(Job.FIRST_FAILED, Job.DIFFERS, Job.FIRST_LOST, Job.FIRST_FULL)) {
      mailbox.put(word, NONE);
    }
    mailbox.put(Job.FAILED, 0);
    mailbox.send(queue);
  }

  /** Runs all chunks, or in a later round those that failed, and checks the seams. */
  private void attempt(CommandQueue queue) {
    seams(queue, Seams.Step.BEGIN, ends(), round);
    run(queue, loop.runsTwice || isProbe ? ChunkRun.QUIET : ChunkRun.LOUD, ends(), round, false);
    seams(queue, Seams.Step.COMPARE, ends(), ++round);
    if (loop.scans() && !isProbe) {
      DeviceKernel scan = program.kernel(Seams.SCAN);
      long items = side.isCpu() ? 1 : Math.min(Seams.SCAN_ITEMS, scan.maxGroupSize());
      queue.launch(
          scan,
          List.of(mailbox.memory, side.memory(), scratch, KernelValue.ofLong(ends())),
          Range.linear(items, items),
          CommandQueue.Link.NONE);
    }
    mailbox.receive(queue);
  }

  /** Goes on after its commands have ended. Returns whether it has enqueued more. */
  boolean proceed(CommandQueue queue) {
    if (committed) {
      return false;
    }
    long stop = Math.min(mailbox.get(Job.FIRST_LOST), mailbox.get(Job.FIRST_FULL));
    long wrong = mailbox.get(Job.FIRST_FAILED);
    long count = mailbox.get(Job.FAILED);
    interrupted = stop < wrong;
    if (round == 1 && !interrupted) {
      failed = count;
      differing = mailbox.get(Job.DIFFERS);
    }
    if (isProbe) {
      interrupted &= stop < 3;
      return false;
    }
    if (wrong != NONE && !interrupted && round <= MOST_REPAIRS && 2 * count < chunks - 1) {
      send(queue);
      seams(queue, Seams.Step.INHERIT, ends(), round);
      attempt(queue);
      return true;
    }
    good = Math.min(chunks, Math.min(stop, wrong));
    if (good == 0) {
      return false;
    }
    mailbox.put(Job.CHUNKS, good);
    mailbox.send(queue);
    if (loop.runsTwice) {
      run(queue, ChunkRun.LOUD, 0, 0, false);
    }
    commit(queue, loop.runsTwice ? 0 : ends());
    return true;
  }

  private void commit(CommandQueue queue, long states) {
    seams(queue, Seams.Step.COMMIT, states, 0);
    mailbox.collect(queue);
    committed = true;
  }

  /**
   * PoCL aborts when launches of one kernel with different ranges overlap, so there all ranges are
   * the widest.
   */
  private long items(long needed) {
    return side.device().isPocl() ? Tuning.chunks(side) + 1 : needed;
  }

  private long group(DeviceKernel kernel, long wanted) {
    return side.isCpu() ? 1 : Math.min(wanted, kernel.maxGroupSize());
  }

  private void run(CommandQueue queue, String name, long states, int only, boolean warming) {
    DeviceKernel kernel = program.kernel(name);
    List<KernelValue> values =
        new ArrayList<>(
            List.of(
                mailbox.memory,
                side.memory(),
                scratch,
                KernelValue.ofLong(states),
                KernelValue.ofInt(only),
                KernelValue.ofInt(warming ? 1 : 0)));
    values.addAll(arguments);
    queue.launch(
        kernel,
        values,
        Range.linear(items(chunks), group(kernel, Seams.LANES)),
        CommandQueue.Link.NONE);
  }

  private void seams(CommandQueue queue, Seams.Step step, long states, int number) {
    DeviceKernel kernel = program.kernel(Seams.NAME);
    long group = group(kernel, step == Seams.Step.COMMIT ? 1 : 4L * Seams.LANES);
    long across = Layout.roundUp(items(step == Seams.Step.COMMIT ? 1 : chunks), group);
    long shares =
        side.isCpu()
            ? 1
            : Math.max(
                1,
                Math.min(
                    GPU_ITEMS / across,
                    loop.chunk.bytes() / (step == Seams.Step.COMMIT ? 32 : 256)));
    queue.launch(
        kernel,
        List.of(
            mailbox.memory,
            side.memory(),
            scratch,
            KernelValue.ofLong(states),
            KernelValue.ofInt(number),
            KernelValue.ofInt(Seams.code(step)),
            plan.table()),
        new Range(List.of(across, shares), List.of(group, 1L), List.of()),
        CommandQueue.Link.NONE);
  }

  /** Returns whether the loop ends soon after the chunks that count. */
  boolean reachesEnd() {
    return !isProbe && (good == chunks ? plan.leaves() : interrupted && good > 0);
  }
}
