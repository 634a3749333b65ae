package dev.sluice.internal.runtime.form;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.transform.chunk.StagedRingEnd;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.pipe.RingLayout;
import dev.sluice.internal.runtime.ring.Borrowed;
import dev.sluice.internal.runtime.ring.Leeway;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs a fused loop or a stage's work-groups, on as many steps at a time as its rings allow. */
public final class SweepRun implements Sweeping {
  private final SweepLaunch launch;
  private final Sweep sweep;
  private final Processor processor;
  private final String kernel;

  /** Its rings, each with how the steps use it. */
  private final Map<Sweep.Ring, Ring> rings = new LinkedHashMap<>();

  private final Map<Integer, List<KernelValue>> arguments;
  private final List<Activity> activities;
  private @Nullable Memory partials;

  /** The elements that it sends, if it can lend them to its one ring. */
  private final @Nullable Borrowed borrowed;

  private boolean lends;

  /** Whether it stands for an endless loop, whose steps are all alike away from its ends. */
  private final boolean isEndless;

  /** How far that ring had been read when nothing else could run. */
  private long lastRead = -1;

  private long done;
  private long next;

  private final List<End> ownEnds = new ArrayList<>();

  /** The serial form reads the elements of a step only when it has sent those of the one before. */
  private final class End implements Leeway.End {
    private final Sweep.Ring use;

    /** Ends the question on a cycle of channels. */
    private boolean isAsked;

    End(Sweep.Ring use) {
      this.use = use;
    }

    @Override
    public long most() {
      return use.mostMoved();
    }

    @Override
    public long now() {
      if (done == sweep.end() || isAsked) {
        return 0;
      }
      isAsked = true;
      boolean isReached = use.port().writes() || fullExactRing() == null;
      isAsked = false;
      return isReached ? use.moved(done + 1) - use.moved(done) : 0;
    }
  }

  /**
   * Takes the ring of each port, and the arguments of each stage by its number.
   *
   * @param lendable the arguments of its own stage, or none if other stages may write them
   */
  public SweepRun(
      SweepLaunch launch,
      Processor processor,
      String kernel,
      List<Ring> ends,
      Map<Integer, List<KernelValue>> arguments,
      List<KernelValue> lendable,
      List<Activity> activities,
      boolean isEndless) {
    this.isEndless = isEndless;
    this.launch = launch;
    this.processor = processor;
    this.kernel = kernel;

    this.arguments = arguments;
    this.activities = activities;
    sweep = launch.sweep;
    IntStream.range(0, ends.size()).forEach(i -> rings.put(sweep.rings().get(i), ends.get(i)));

    rings.forEach(
        (use, ring) -> {
          ring.remember(use.history());
          processor.budget.widen(
              ring, Math.max(1, use.moved(sweep.end())), rings.size(), processor);
          // It holds one step of its writer and one of its reader, whichever moves more.
          ring.least = Math.max(ring.least, 2 * Math.max(use.mostMoved(), 1));
          ring.resize(Math.max(ring.capacity(), ring.least));
          End end = new End(use);
          ownEnds.add(end);
          ring.leeway.ends.add(end);
        });
    partials = launch.partialBytes() == 0 ? null : processor.pool.take(launch.partialBytes());
    borrowed =
        sweep
            .verbatim()
            .filter(sent -> !lendable.isEmpty())
            .map(sent -> borrowed(sent, lendable))
            .orElse(null);
  }

  /** A GPU's chunks read whole blocks, which must lie in the buffer. */
  private @Nullable Borrowed borrowed(FlatLoop.Sent sent, List<KernelValue> values) {
    Sweep.Ring use = rings.keySet().iterator().next();
    long bytes =
        Layout.roundUp(
            use.moved(sweep.steps()) * use.port().bytes(),
            !processor.model().runsInLockStep() ? 1 : StagedRingEnd.LARGEST_BLOCK);
    return values.get(sent.parameter()) instanceof Memory buffer
            && buffer.kind() == Memory.Kind.PLAIN
            && ring(use).pipe == null
            && sent.offset() >= 0
            && sent.offset() % Layout.LARGEST_ALIGNMENT == 0
            && sent.offset() + bytes <= buffer.bytes()
        ? new Borrowed(buffer, sent.offset(), ring(use).written())
        : null;
  }

  private Ring lentRing() {
    return rings.values().iterator().next();
  }

  /** The launch must not end while its buffer holds elements, as later commands may write there. */
  private boolean isHeld() {
    return borrowed != null && done == sweep.end() && lentRing().isLent();
  }

  /** Takes back a borrowed range whose reader has stopped. */
  private boolean awaitReader(Round round) {
    if (!round.patient()) {
      if (lentRing().read() == lastRead) {
        lentRing().redeem();
      }
      lastRead = lentRing().read();
    }
    return !round.patient();
  }

  /** Returns a port whose ring does not allow the steps up to one. */
  private Sweep.@Nullable Ring blocking(long to) {
    for (Sweep.Ring use : rings.keySet()) {
      if (blocks(use, to)) {
        return use;
      }
    }
    return null;
  }

  private boolean blocks(Sweep.Ring use, long to) {
    return use.moved(to) - use.moved(done) > ring(use).available(use.port().writes());
  }

  /** Returns a port at which the serial form would still be sending the latest step's elements. */
  private Sweep.@Nullable Ring fullExactRing() {
    for (Sweep.Ring use : rings.keySet()) {
      if (use.port().writes() && ring(use).exact && blocks(use, done + 1)) {
        return use;
      }
    }
    return null;
  }

  private Ring ring(Sweep.Ring use) {
    return requireNonNull(rings.get(use));
  }

  @Override
  public Processor processor() {
    return processor;
  }

  @Override
  public boolean prepare(Round round) {
    if (isHeld()) {
      return awaitReader(round);
    }

    lends = borrowed != null && lentRing().borrows;
    if (lends && done == 0 && lentRing().isDrained()) {
      processor
          .budget
          .lent()
          .widen(lentRing(), sweep.rings().get(0).moved(sweep.end()), 1, processor);
    }
    long most = lends ? sweep.end() : Math.min(sweep.end(), done + launch.largestBatch);
    most = isEndless ? Math.min(most, done + sweep.steps() / 4) : most;
    next = new Interval(done, most).last(to -> blocking(to) == null);
    Sweep.Ring limit = next < most ? blocking(next + 1) : null;
    boolean small =
        limit != null && ring(limit).available(limit.port().writes()) < ring(limit).capacity() / 4;
    if (next == done || (small && round.patient())) {
      return false;
    }
    if (!lends || (!lentRing().isLent() && !lentRing().isDrained())) {
      rings.values().forEach(ring -> ring.on(processor));
    }
    return true;
  }

  @Override
  public void start(CommandQueue queue) {
    if (!lends) {
      List<SweepLaunch.Slots> slots = sweep.rings().stream().map(this::slots).toList();
      launch
          .calls(
              arguments, partials == null ? KernelValue.Null.POINTER : partials, slots, done, next)
          .forEach(call -> call.launch(queue, Link.NONE));
    }
  }

  private SweepLaunch.Slots slots(Sweep.Ring use) {
    RingLayout layout = ring(use).on(processor);
    return new SweepLaunch.Slots(
        processor.memory(),
        layout.base(),
        layout.slots(),
        ring(use).moved(use.port().writes()) - use.moved(done));
  }

  @Override
  public boolean proceed(CommandQueue queue) {
    rings.forEach(
        (use, ring) -> {
          long moved = use.moved(next) - use.moved(done);
          if (borrowed != null && lends && moved > 0) {
            ring.lend(
                borrowed.buffer(),
                borrowed.offset() + (ring.written() - borrowed.from()) * ring.elementBytes,
                moved);
          } else {
            ring.advance(use.port().writes(), moved, processor);
          }
        });
    done = isEndless && next >= sweep.steps() / 2 ? next - sweep.steps() / 4 : next;
    return false;
  }

  @Override
  public List<Activity> activities() {
    return activities;
  }

  @Override
  public Wait waiting() {
    Sweep.Ring use =
        done == sweep.end()
            ? null
            : Optional.ofNullable(fullExactRing()).orElse(blocking(done + 1));
    return use == null
        ? Wait.of(done == sweep.end() && !isHeld() ? Suspension.ENDED : Suspension.FUEL, kernel)
        : new Wait(
            use.port().writes() ? Suspension.FULL : Suspension.EMPTY,
            ring(use).number,
            use.at(),
            kernel);
  }

  @Override
  public void release() {
    ownEnds.forEach(end -> ring(end.use).leeway.ends.remove(end));
    if (borrowed != null) {
      lentRing().redeem();
      // The loan may have ended outside a round, and its copy must not outlast the launch.
      processor.queue().settle();
    }

    Optional.ofNullable(partials).ifPresent(processor.pool::give);
    partials = null;
  }
}
