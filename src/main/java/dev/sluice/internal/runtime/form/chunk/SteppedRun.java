package dev.sluice.internal.runtime.form.chunk;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.chunk.ChunkLayout;
import dev.sluice.internal.compiler.transform.chunk.Job;
import dev.sluice.internal.compiler.transform.chunk.StageLayout;
import dev.sluice.internal.compiler.transform.chunk.Stepper;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.form.Activity;
import dev.sluice.internal.runtime.form.BuiltKernels;
import dev.sluice.internal.runtime.form.Mailbox;
import dev.sluice.internal.runtime.form.Plans;
import dev.sluice.internal.runtime.form.Ports;
import dev.sluice.internal.runtime.form.Processors;
import dev.sluice.internal.runtime.form.Runner;
import dev.sluice.internal.runtime.form.StageArguments;
import dev.sluice.internal.runtime.form.StageMemory;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a stage in batches of chunks where a loop allows that, and in one work-item, the stepper,
 * everywhere else.
 */
public final class SteppedRun implements Runner {
  private static final Logger LOG = LoggerFactory.getLogger(SteppedRun.class);
  private static final long MOST_GRACE = 1 << 24;
  private static final int FINER_ON_A_CPU = 16;
  private static final int PROBED_ON_A_GPU = 32;

  /** A batch of so many chunks is worth the way back from the CPU. */
  private static final long WORTH_A_GPU = 2048;

  public final StageKernels kernels;
  private final StageLayout layout;
  private final Processors processors;
  private final StageMemory stageMemory;
  private final Activity activity;
  private final Map<Processor, Mailbox> mailboxes = new HashMap<>();
  private final ChunkScratch scratch = new ChunkScratch();

  /** The stage's variables, as of its latest turn on any processor. */
  private final ByteBuffer variables;

  /** The buffers that lend their elements in this turn, by port. */
  private Map<Integer, KernelValue> lent = Map.of();

  private Ports ports;
  private Inputs inputs = Inputs.NONE;
  private HotLoops hot;

  private int site;
  private Suspension reason = Suspension.START;
  private long fuel;
  private boolean outOfFuel;

  /**
   * The ticks that the stepper passes before chunks are tried again, and what that was last set to.
   */
  private long grace;

  private long backOff;

  private @Nullable ChunkBatch batch;
  private int batchLoop;

  public SteppedRun(
      StageKernels kernels, Processors processors, StageMemory stageMemory, Activity activity) {
    this.kernels = kernels;
    this.processors = processors;
    this.stageMemory = stageMemory;
    this.activity = activity;
    layout = kernels.stage.layout;
    variables = ByteBuffer.allocate(layout.variableBytes);
    ports = new Ports(layout, port -> Optional.empty(), port -> 0);
    hot = new HotLoops(kernels, List.of(), Inputs.NONE);
  }

  /** Makes the stage start from its top. See {@link Ports}. */
  public void restart(
      Inputs known,
      List<Long> loopWeights,
      Function<Port, Optional<Ring>> ringOf,
      ToIntFunction<Port> arrayOf,
      List<KernelValue> values,
      IntPredicate written) {
    stageMemory.start(layout.state.bytes(), values, written);
    ports = new Ports(layout, ringOf, arrayOf);
    inputs = known;
    hot = hot.launched(loopWeights, known);

    site = 0;
    reason = Suspension.START;
    grace = 0;
    backOff = 0;
    if (ChannelGraph.isAutorun(layout.form.kernel())) {
      ports.share(new Ranges(known));
    }
  }

  @Override
  public Processor processor() {
    return stageMemory.processor();
  }

  private Mailbox mailbox() {
    return mailboxes.computeIfAbsent(processor(), processor -> new Mailbox(layout, processor));
  }

  /** Returns the loop at whose tick the stage stands, if chunks are to be tried there, or -1. */
  private int hotLoop() {
    return reason == Suspension.FUEL && grace <= 0 && !ports.anyExact() ? hot.at(site) : -1;
  }

  /** Returns whether it is known to forget in none of its loops. */
  public boolean isSerial() {
    return ports.anyExact() || hot.bits() == 0;
  }

  /**
   * A stage that lacks the input for its next tick waits at the tick's start, where the next batch
   * begins in step with the stream.
   */
  public Wait waiting() {
    boolean atTransfer = reason == Suspension.EMPTY || reason == Suspension.FULL;
    for (Map.Entry<Integer, Position> first :
        layout.firstPorts(atTransfer || hotLoop() >= 0 ? site : 0).entrySet()) {
      if (ports.available(first.getKey()) == 0) {
        return ports.waitAt(first.getKey(), first.getValue());
      }
    }
    return Wait.of(atTransfer ? Suspension.FUEL : reason, layout.form.kernel().name());
  }

  @Override
  public boolean prepare(Round round) {
    Suspension waits = waiting().reason();
    if (waits != Suspension.FUEL && waits != Suspension.START) {
      return false;
    }
    if (hotLoop() >= 0 && layout.polled.stream().anyMatch(port -> ports.available(port) > 0)) {
      // Chunks take each poll for a failure, so the stepper goes on until it has the commands.
      backOff = Math.min(MOST_GRACE, 2 * backOff + 1);
      grace = backOff;
    }
    int loop = hotLoop();
    batch = null;
    fuel = round.fuel();
    if (loop >= 0 && round.patient() && ports.anyLow(kernels.stage.loops.get(loop).ports())) {
      return false;
    }
    describe(loop >= 0);
    if (loop < 0 && grace > 0) {
      ports.promiseAll();
    }
    return loop < 0 || planBatch(loop, round);
  }

  private void describe(boolean inBatch) {
    lent = ports.describe(mailbox(), processor(), inBatch);
  }

  private StageArguments arguments() {
    return new StageArguments(
        inputs, stageMemory.values(), mailbox().memory, processor(), stageMemory.area(), lent);
  }

  /**
   * Makes a batch, or leaves the work to the stepper. Returns false while its kernels are being
   * built.
   */
  private boolean planBatch(int index, Round round) {
    Processor processor = processor();
    Processor planning = processors.away().orElse(processor);
    ChunkLayout loop = kernels.stage.loops.get(index);
    WarmUpSearch guess = kernels.warmUps.get(index);
    long slowness = processor.tuning.slowness(planning != processor);
    if (!guess.affordsProbe(slowness)) {
      return true;
    }
    CompletableFuture<Optional<BuiltKernels>> planner = kernels.planner(planning, index);
    if (!planner.isDone() || planner.join().isEmpty()) {
      return planner.isDone() && guess.refuse("its parallel form does not build");
    }
    long weight = hot.weight(index);
    long most =
        Math.max(
            3,
            Math.min(
                processor.tuning.chunks(),
                processor.budget.scratchBytes() / round.rivals() / 2 / loop.chunk.bytes()));
    long iterations =
        Math.min(
            processor.tuning.mostTicks(planning.model(), loop.facts.cost),
            loop.facts.stores.mostIterations() / 4);
    mailbox().put(Job.FUEL, 2 * Math.max(weight, iterations));
    Plans.Plan plan =
        plan(
            index,
            planning,
            Math.max(2, iterations / weight),
            processor.tuning.shortestChunk(weight),
            Long.highestOneBit(2 * most)
                * (!processor.model().runsInLockStep() ? FINER_ON_A_CPU : 1));
    if (!loop.facts.isEndlessSource() && ports.wantMoreRoom(plan.shortPort(), processors.home)) {
      return false;
    }
    if (isWorthGoingHome(plan, guess, weight)) {
      activity.serialNanos.set(0);
      stageMemory.moveTo(processors.home);
      return prepare(round);
    }
    long length = ChunkBatch.length(plan, guess, most);
    boolean isLong =
        plan.ticks()
            >= Math.max(
                processor.tuning.fewestTicks(loop.facts.cost) / weight,
                3 * Math.max(guess.period, guess.warmUp));
    double runs = loop.facts.runsTwice ? 2 : 1;
    if (!isLong
        || !processor.tuning.pays(
            (double) plan.ticks() / length,
            runs + (guess.proven ? (double) guess.warmUp / length : 0),
            round.rivals(),
            planning != processor)) {
      backOff =
          processor.tuning.pays((double) most, runs, round.rivals(), planning != processor)
              ? backOff
              : MOST_GRACE;
      step(loop, guess, plan, isLong);
      return true;
    }
    CompletableFuture<Optional<BuiltKernels>> program = kernels.chunks(processor, index);
    if (!program.isDone() || program.join().isEmpty()) {
      return program.isDone() && guess.refuse("its parallel form does not build");
    }
    if (!guess.proven) {
      guess.probes(slowness);
      plan =
          plan(
              index,
              planning,
              Math.min(most, !processor.model().runsInLockStep() ? 4 : PROBED_ON_A_GPU)
                  * guess.period,
              guess.period,
              2L * PROBED_ON_A_GPU);
    }
    ChunkBatch made =
        new ChunkBatch(
            loop,
            program.join().orElseThrow(),
            processor,
            mailbox(),
            plan,
            arguments(),
            guess,
            most);
    scratch.reserve(processor, made.scratchBytes());
    if (!made.isProbe) {
      ports.promise(loop.facts.source, plan.ticks());
    }
    batch = made;
    batchLoop = index;
    return true;
  }

  private boolean isWorthGoingHome(Plans.Plan plan, WarmUpSearch guess, long weight) {
    return processor().isAway
        && processors.home.model().runsInLockStep()
        && guess.proven
        && plan.ticks()
            > WORTH_A_GPU * Math.max(processor().tuning.shortestChunk(weight), guess.period);
  }

  private Plans.Plan plan(int index, Processor planning, long ticks, long spacing, long entries) {
    ChunkLayout loop = kernels.stage.loops.get(index);
    Mailbox mailbox = mailbox();
    mailbox.variables.put(0, variables, 0, variables.capacity());
    mailbox.put(Job.SITE, loop.ownPoint(site));
    mailbox.put(Job.TICKS, ticks);
    mailbox.put(Job.SPACING, spacing);
    mailbox.put(Job.ENTRIES, entries);
    return processors.plans.of(
        kernels.stage.planners.get(index),
        loop,
        kernels.planner(planning, index).join().orElseThrow(),
        planning,
        processor(),
        mailbox,
        arguments());
  }

  /**
   * Lets the stepper run a plan's ticks and the one after. The more often that happens in a row,
   * the longer it goes on.
   */
  private void step(ChunkLayout loop, WarmUpSearch guess, Plans.Plan plan, boolean isLong) {
    if (!activity.parallel && (plan.ticks() > 1 || plan.repeats())) {
      Obstacle obstacle =
          !guess.proven && guess.suspect != null
              ? guess.suspect
              : new Obstacle(
                  loop.facts.source.at(),
                  plan.repeats()
                      ? "it stores to the same place in several iterations"
                      : isLong
                          ? "chunks of this loop would not be faster on this device"
                          : "this loop had too few iterations at a time");
      activity.reason = String.valueOf(obstacle.getMessage());
    }
    backOff = Math.min(MOST_GRACE, Math.max(2 * backOff, Math.max(1, plan.ticks())));
    grace = Math.max(backOff - 1, plan.ticks());
  }

  @Override
  public void start(CommandQueue queue) {
    if (batch != null) {
      batch.start(queue, scratch.on(processor()), hot.weight(batchLoop));
      return;
    }
    Mailbox mailbox = mailbox();
    mailbox.put(Job.SITE, site);
    mailbox.put(Job.FUEL, fuel);
    mailbox.put(Job.HOT, ports.anyExact() ? 0 : hot.bits());
    mailbox.put(Job.GRACE, Math.max(0, grace));
    mailbox.send(queue);
    kernels
        .builtStepper(processor())
        .launch(queue, Stepper.NAME, arguments().with(Map.of()), Range.linear(1, 1), Link.NONE);
    mailbox.collect(queue, stageMemory.area());
  }

  @Override
  public boolean proceed(CommandQueue queue) {
    ChunkBatch ended = batch;
    if (ended != null && ended.proceed(queue)) {
      return true;
    }
    Mailbox mailbox = mailbox();
    outOfFuel = ended == null && mailbox.get(Job.FUEL) < 0;
    if (ended == null) {
      stepped(mailbox);
    } else {
      learn(ended);
    }
    if (ended == null || ended.good > 0) {
      site =
          ended == null
              ? (int) mailbox.get(Job.SITE)
              : kernels.stage.loops.get(batchLoop).stepperPoint((int) mailbox.get(Job.SITE));
      variables.put(0, mailbox.variables, 0, variables.capacity());
      ports.advance(mailbox, processor(), ended != null);
    }
    if (ended == null || !ended.reachesEnd()) {
      return false;
    }
    // The loop's last ticks belong to this round, so that the next stage finds its whole input.
    batch = null;
    describe(false);
    start(queue);
    return true;
  }

  private void stepped(Mailbox mailbox) {
    reason = Suspension.of(mailbox.get(Job.REASON));
    grace = mailbox.get(Job.GRACE);
    if (reason == Suspension.EMPTY || reason == Suspension.FULL) {
      (reason == Suspension.EMPTY ? activity.emptyStalls : activity.fullStalls).incrementAndGet();
    }
    for (WarmUpSearch guess : kernels.warmUps) {
      if (guess.refusal != null && (!activity.parallel || isSerial())) {
        activity.parallel = false;
        activity.reason = guess.refusal;
      }
    }
  }

  private void learn(ChunkBatch ended) {
    LOG.debug(
        "'{}' ran {} chunks of {} ticks after a warm-up of {}; {} seams failed, and {} chunks"
            + " count",
        layout.form.kernel().name(),
        ended.chunks,
        ended.length,
        ended.warmUp,
        ended.failed,
        ended.good);
    activity.failedSeams.addAndGet(ended.isProbe ? 0 : ended.failed);
    kernels.warmUps.get(batchLoop).learn(ended);
    backOff =
        ended.good > 2 ? 0 : ended.interrupted ? Math.min(MOST_GRACE, 2 * backOff + 1) : backOff;
    grace = ended.interrupted ? Math.max(backOff, ended.length + ended.warmUp) : 0;
    if (ended.good > 2) {
      activity.parallel = true;
      activity.serialNanos.set(0);
      activity.reason =
          "it runs in chunks"
              + (ended.warmUp == 0 ? "" : ", after a warm-up of " + ended.warmUp + " iterations");
    }
  }

  @Override
  public Collection<Ring> streams() {
    return ports.all;
  }

  @Override
  public boolean isOutOfFuel() {
    return outOfFuel;
  }

  @Override
  public List<Activity> activities() {
    return List.of(activity);
  }

  public void release() {
    mailboxes.values().forEach(Mailbox::release);
    scratch.release();
  }
}
