package dev.sluice.internal.runtime.form.chunk;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.transform.chunk.ChunkLayout;
import dev.sluice.internal.compiler.transform.chunk.ChunkRun;
import dev.sluice.internal.compiler.transform.chunk.Job;
import dev.sluice.internal.compiler.transform.chunk.Role;
import dev.sluice.internal.compiler.transform.chunk.Scan;
import dev.sluice.internal.compiler.transform.chunk.Seams;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.form.BuiltKernels;
import dev.sluice.internal.runtime.form.Mailbox;
import dev.sluice.internal.runtime.form.Plans;
import dev.sluice.internal.runtime.form.StageArguments;
import dev.sluice.internal.runtime.ring.Processor;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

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

  private final ChunkLayout loop;
  private final BuiltKernels program;
  private final Processor processor;
  private final Mailbox mailbox;
  private final Plans.Plan plan;
  private final StageArguments arguments;
  private KernelValue scratch = KernelValue.Null.POINTER;
  private int round;

  private boolean committed;

  /** Cuts a plan into at most so many chunks. */
  ChunkBatch(
      ChunkLayout loop,
      BuiltKernels program,
      Processor processor,
      Mailbox mailbox,
      Plans.Plan plan,
      StageArguments arguments,
      WarmUpSearch guess,
      long most) {
    this.loop = loop;
    this.program = program;
    this.processor = processor;
    this.mailbox = mailbox;
    this.plan = plan;
    this.arguments = arguments;
    warmUp = guess.warmUp;
    isProbe = !guess.proven;
    length = length(plan, guess, most);
    chunks = 1 + (plan.ticks() - warmUp + length - 1) / length;
  }

  static long length(Plans.Plan plan, WarmUpSearch guess, long most) {
    return Layout.roundUp(
        Math.max(
            Math.max(1, LEAST_WARM_UPS * guess.warmUp),
            (plan.ticks() - guess.warmUp + most - 1) / most),
        Math.max(guess.period, plan.spacing()));
  }

  /** Returns where the end states lie in the scratch memory. */
  private long ends() {
    return loop.facts.isDirect() ? 0 : loop.bytes(chunks, processor.model());
  }

  long scratchBytes() {
    return ends() + loop.bytes(chunks, processor.model());
  }

  void start(CommandQueue queue, Memory memory, long weight) {
    scratch = memory;

    mailbox.put(Job.TICKS, plan.ticks());
    mailbox.put(Job.SPACING, plan.spacing());
    mailbox.put(Job.CHUNKS, chunks);
    mailbox.put(Job.LENGTH, length);
    mailbox.put(Job.WARM_UP, warmUp);
    mailbox.put(
        Job.FUEL,
        loop.facts.isDirect() ? Long.MAX_VALUE : FUEL_OF_A_TICK * (length + 256) * weight);
    send(queue);
    seams(queue, Seams.Step.SEED, ends(), 0);
    if (loop.facts.isDirect()) {
      run(queue, ChunkRun.REAL, 0, 0, false);
      good = chunks;
      commit(queue, 0);
      return;
    }
    if (warmUp > 0) {
      run(queue, ChunkRun.DRY, 0, 0, true);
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
    run(
        queue,
        loop.facts.runsTwice || isProbe ? ChunkRun.DRY : ChunkRun.REAL,
        ends(),
        round,
        false);
    seams(queue, Seams.Step.COMPARE, ends(), ++round);
    if (loop.facts.scans() && !isProbe) {
      long items = group(Scan.NAME, Scan.ITEMS);
      launch(queue, Scan.NAME, ends(), Map.of(), Range.linear(items, items));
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
    if (loop.facts.runsTwice) {
      run(queue, ChunkRun.REAL, 0, 0, false);
    }
    commit(queue, loop.facts.runsTwice ? 0 : ends());
    return true;
  }

  private void commit(CommandQueue queue, long states) {
    seams(queue, Seams.Step.COMMIT, states, 0);
    mailbox.collect(queue, arguments.frame());
    committed = true;
  }

  /**
   * PoCL aborts when launches of one kernel with different ranges overlap, so there all ranges are
   * the widest.
   */
  private long items(long needed) {
    return processor.device().isPocl() ? processor.tuning.chunks() + 1 : needed;
  }

  private long group(String kernel, long wanted) {
    return processor.model().runsInLockStep()
        ? Math.min(wanted, program.kernel(kernel).maxGroupSize())
        : 1;
  }

  private void launch(
      CommandQueue queue, String kernel, long states, Map<Role, Integer> numbers, Range range) {
    Map<Role, KernelValue> own =
        new EnumMap<>(
            Map.of(
                Role.STATES,
                scratch,
                Role.STATES_START,
                KernelValue.ofLong(states),
                Role.PLAN,
                plan.table()));
    numbers.forEach((role, number) -> own.put(role, KernelValue.ofLong(number)));
    program.launch(queue, kernel, arguments.with(own), range, Link.NONE);
  }

  private void run(CommandQueue queue, String name, long states, int only, boolean warming) {
    launch(
        queue,
        name,
        states,
        Map.of(Role.ROUND, only, Role.WARMING, warming ? 1 : 0),
        Range.linear(items(chunks), group(name, processor.model().lanes())));
  }

  private void seams(CommandQueue queue, Seams.Step step, long states, int number) {
    long group = group(Seams.NAME, step == Seams.Step.COMMIT ? 1 : 4L * processor.model().lanes());
    long across = Layout.roundUp(items(step == Seams.Step.COMMIT ? 1 : chunks), group);
    long shares =
        !processor.model().runsInLockStep()
            ? 1
            : Math.max(
                1,
                Math.min(
                    GPU_ITEMS / across,
                    loop.chunk.bytes() / (step == Seams.Step.COMMIT ? 32 : 256)));
    launch(
        queue,
        Seams.NAME,
        states,
        Map.of(Role.ROUND, number, Role.STEP, step.code()),
        new Range(List.of(across, shares), List.of(group, 1L), List.of()));
  }

  /** Returns whether the loop ends soon after the chunks that count. */
  boolean reachesEnd() {
    return !isProbe && (good == chunks ? plan.leaves() : interrupted && good > 0);
  }
}
