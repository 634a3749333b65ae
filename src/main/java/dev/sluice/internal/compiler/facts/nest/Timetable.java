package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * When a stage that is one nest of counted loops moves each element, and which bytes it may touch
 * in some iterations. The code before the nest counts as the iteration -1, and the code after it as
 * one more. What it cannot tell is an {@link Obstacle}. Not thread-safe.
 */
public final class Timetable {
  private static final long ENDLESS = 1L << 40;
  private static final long FARTHEST = 1L << 60;

  /** The moment just before an effect of an iteration. */
  public record Time(long iteration, int index) {
    public static Time startOf(long iteration) {
      return new Time(iteration, 0);
    }
  }

  /**
   * An effect, its place in its iteration, the iterations that may have it, and which of those do,
   * if that is known.
   */
  public record Entry(Effect effect, int index, Interval span, Optional<IterationBox> box) {
    /** Returns how often it has happened before an iteration, at most. */
    long before(long iteration) {
      long reached = Math.max(span.least(), Math.min(span.most() + 1, iteration));
      return box.isPresent() ? box.get().before(reached) : reached - span.least();
    }
  }

  private final NormalForm form;
  private final Inputs inputs;
  private final LoopNest nest;
  private final CarriedStates states;
  private final Evolution evolution;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<Port, List<Entry>> transfers = new HashMap<>();

  public Timetable(NormalForm form, Inputs inputs) {
    this.form = form;
    this.inputs = inputs;
    nest = new LoopNest(Work.possible(form, inputs), inputs, ENDLESS, form.kernel().at());
    states = new CarriedStates(nest, inputs, false);
    evolution = states.evolution();
    nest.before.forEach(effect -> add(effect, Interval.of(-1), Optional.empty()));
    nest.steps.forEach(
        step ->
            add(
                step.effect(),
                new Interval(0, nest.total - 1),
                IterationBox.of(step, evolution, nest.total)));
    nest.after.forEach(effect -> add(effect, Interval.of(nest.total), Optional.empty()));
  }

  private void add(Effect effect, Interval span, Optional<IterationBox> box) {
    for (Effect part : Effects.all(List.of(effect))) {
      Entry entry = new Entry(part, entries.size(), span, box);
      entries.add(entry);
      if (part instanceof Effect.Transfer transfer) {
        transfers.computeIfAbsent(transfer.port(), port -> new ArrayList<>()).add(entry);
      }
    }
  }

  /** Returns its last iteration. */
  public long last() {
    return nest.total;
  }

  private List<Entry> transfers(Port port) {
    List<Entry> own = transfers.getOrDefault(port, List.of());
    for (Entry entry : own) {
      if (entry.box.isEmpty() && !(entry.span.isPoint() && entry.effect.guard().is(1))) {
        throw new Obstacle(form.kernel().at(), "its counters do not tell when it uses a channel");
      }
    }
    return own;
  }

  /** Returns the calls on a port in its code. */
  public int calls(Port port) {
    return transfers(port).size();
  }

  /** Returns the elements that a port has moved before a time. */
  public long moved(Port port, Time time) {
    long sum = 0;
    for (Entry entry : transfers(port)) {
      sum += entry.before(time.iteration + (entry.index < time.index ? 1 : 0));
    }
    return sum;
  }

  /** Returns the first time at which a port has moved so many elements, if it ever has. */
  public Optional<Time> whenMoved(Port port, long count) {
    long low = -1;
    long high = nest.total + 1;
    while (low < high) {
      long middle = (low + high) >> 1;
      if (moved(port, Time.startOf(middle + 1)) < count) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    long iteration = low;
    return count <= 0
        ? Optional.of(Time.startOf(-1))
        : transfers(port).stream()
            .map(entry -> new Time(iteration, entry.index + 1))
            .filter(time -> moved(port, time) >= count)
            .findFirst();
  }

  /** Returns the loads and stores through a parameter. */
  public List<Entry> accesses(int parameter) {
    return entries.stream()
        .filter(
            entry ->
                entry.effect instanceof Effect.Access access
                    && access.storage() instanceof Storage.Argument argument
                    && argument.index() == parameter)
        .toList();
  }

  /**
   * Returns bytes that include all which some accesses touch in some iterations, or nothing if they
   * do not happen there.
   */
  public Optional<Interval> touched(List<Entry> accesses, Interval iterations) {
    Interval inside = new Interval(clamped(iterations.least()), clamped(iterations.most()));
    Ranges bounds =
        new Ranges(
            value ->
                evolution
                    .of(value)
                    .map(sum -> Evolution.range(sum, index -> index.during(inside)))
                    .orElseGet(() -> inputs.apply(value)));
    Interval all = null;
    for (Entry entry : accesses) {
      Effect.Access access = (Effect.Access) entry.effect;
      // Outside the nest, the counters have none of their indexes.
      Ranges own = entry.span.isPoint() && entry.box.isEmpty() ? new Ranges(inputs) : bounds;
      if (entry.before(iterations.most() + 1) > entry.before(iterations.least())
          && !own.of(access.guard()).is(0)) {
        Interval starts = own.of(access.offset());
        Interval bytes =
            new Interval(
                Math.max(-FARTHEST, starts.least()),
                Math.min(FARTHEST, starts.most()) + access.extent() - 1);
        all = all == null ? bytes : all.hull(bytes);
      }
    }
    return Optional.ofNullable(all);
  }

  private long clamped(long iteration) {
    return Math.max(0, Math.min(nest.total - 1, iteration));
  }

  /** Returns the numbers of iterations after which it may repeat itself, in rising order. */
  public List<Long> periods() {
    return Stream.concat(
            Stream.of(1L),
            Stream.concat(
                    states.counters.values().stream()
                        .flatMap(sum -> sum.factors().keySet().stream()),
                    entries.stream()
                        .flatMap(entry -> entry.box.stream())
                        .flatMap(box -> box.sides().keySet().stream()))
                .map(LoopIndex::period))
        .distinct()
        .sorted()
        .toList();
  }

  /**
   * Returns whether, within some iterations, a port is used alike in any two that lie a period
   * apart.
   */
  public boolean repeats(Port port, Interval iterations, long period) {
    return transfers(port).stream().allMatch(entry -> repeats(entry, iterations, period));
  }

  private boolean repeats(Entry entry, Interval iterations, long period) {
    return entry.before(iterations.most() + 1) == entry.before(iterations.least())
        || (entry.box.isPresent() && entry.box.get().repeats(iterations, period));
  }

  /**
   * Returns the bytes by which all of some accesses move on in each period, if within some
   * iterations they repeat so.
   */
  public OptionalLong shift(List<Entry> accesses, Interval iterations, long period) {
    OptionalLong common = OptionalLong.empty();
    for (Entry entry : accesses) {
      if (entry.before(iterations.most() + 1) == entry.before(iterations.least())) {
        continue;
      }
      Linear<LoopIndex> address =
          evolution.of(((Effect.Access) entry.effect).offset()).orElse(null);
      if (address == null || !repeats(entry, iterations, period)) {
        return OptionalLong.empty();
      }
      long shift = 0;
      for (LoopIndex index : address.factors().keySet()) {
        OptionalLong step = index.step(iterations, period);
        if (step.isEmpty()) {
          return step;
        }
        shift += step.getAsLong() * address.factor(index);
      }
      if (common.orElse(shift) != shift) {
        return OptionalLong.empty();
      }
      common = OptionalLong.of(shift);
    }
    return common;
  }
}
