package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Occurrences;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.index.Term;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Comparator;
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
  public record Entry(
      Effect effect, int index, Interval span, Optional<Index> happens, Series count) {
    /** Returns how often it has happened before an iteration, at most. */
    long before(long iteration) {
      return count.at(Math.max(span.least(), Math.min(span.most() + 1, iteration)) - span.least());
    }
  }

  private final NormalForm form;
  private final Inputs inputs;
  private final LoopNest nest;
  private final Evolution evolution;

  /** The scope whose instances are its iterations. */
  private final Scope scope;

  private final Map<Value, Optional<Index>> indexes = new HashMap<>();
  private final List<Entry> entries = new ArrayList<>();
  private final Map<Port, List<Entry>> transfers = new HashMap<>();

  public Timetable(NormalForm form, Inputs inputs) {
    this.form = form;
    this.inputs = inputs;
    FlatLoop loop =
        new FlatLoop(form, inputs, Streams.UNKNOWN, endless -> OptionalLong.of(ENDLESS));
    nest = loop.nest;
    evolution = loop.evolution;
    scope =
        nest.sites.stream()
            .filter(
                site -> site.effect() instanceof Effect.Transfer || site.effect().isVisibleStore())
            .map(Site::scope)
            .max(Comparator.comparingLong(own -> own.total))
            .orElse(nest.root);
    for (Site site : nest.sites) {
      Scope inner = nest.scopeAt(site);
      if (scope.isWithin(site.scope()) && (inner == null || !scope.isWithin(inner))) {
        add(site);
      }
    }
  }

  private void add(Site site) {
    boolean isOutside = site.scope().entry == null;
    Interval span =
        isOutside
            ? Interval.of(site.follows(scope) ? scope.total : -1)
            : new Interval(0, scope.total - 1);
    Optional<Index> happens =
        evolution
            .of(site.guard(), isOutside ? nest.root : scope)
            .map(holds -> isOutside ? holds : holds.and(site.standsIn(scope)))
            .filter(any -> site.effect().body().isEmpty());
    Series count = new Occurrences(new Series(span.width(), happens.orElse(Index.ONE))).before();
    for (Effect part : Effects.all(List.of(site.effect()))) {
      Entry entry = new Entry(part, entries.size(), span, happens, count);
      entries.add(entry);
      if (part instanceof Effect.Transfer transfer) {
        transfers.computeIfAbsent(transfer.port(), port -> new ArrayList<>()).add(entry);
      }
    }
  }

  /** Returns a value in its iterations, if that is control. */
  private Optional<Index> indexOf(Value value) {
    return indexes.computeIfAbsent(
        value,
        key ->
            value.leaves().stream().allMatch(leaf -> scope.isWithin(nest.home(leaf)))
                ? evolution.of(value, scope)
                : Optional.empty());
  }

  /** Returns its last iteration. */
  public long last() {
    return scope.total;
  }

  private List<Entry> transfers(Port port) {
    List<Entry> own = transfers.getOrDefault(port, List.of());
    for (Entry entry : own) {
      if (entry.happens.isEmpty()) {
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
    long high = scope.total + 1;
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
                entry.effect instanceof MemoryAccess access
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
                indexOf(value)
                    .map(index -> index.during(inside))
                    .orElseGet(() -> inputs.apply(value)));
    Interval all = null;
    for (Entry entry : accesses) {
      MemoryAccess access = (MemoryAccess) entry.effect;

      if (entry.before(iterations.most() + 1) > entry.before(iterations.least())
          && !bounds.of(access.guard()).is(0)) {
        Interval starts = bounds.of(access.offset());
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
    return Math.max(0, Math.min(scope.total - 1, iteration));
  }

  /** Returns the numbers of iterations after which it may repeat itself, in rising order. */
  public List<Long> periods() {
    return Stream.concat(
            Stream.of(1L),
            entries.stream()
                .flatMap(entry -> Stream.concat(entry.happens.stream(), address(entry).stream()))
                .flatMap(index -> index.allTerms().stream())
                .map(
                    term ->
                        term instanceof Term.Digit digit
                            ? digit.stride() * Math.max(1, digit.count())
                            : 1L))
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
        || (!entry.span.isPoint()
            && growth(entry.happens, iterations, period).equals(OptionalLong.of(0)));
  }

  private Optional<Index> address(Entry entry) {
    return entry.effect instanceof MemoryAccess access && !access.storage().isOwn()
        ? indexOf(access.offset())
        : Optional.empty();
  }

  /**
   * Returns by how much an index grows in a period, if that is the same throughout some iterations.
   */
  private OptionalLong growth(Optional<Index> index, Interval iterations, long period) {
    if (index.isEmpty() || iterations.least() < 0 || iterations.most() >= scope.total) {
      return OptionalLong.empty();
    }
    Series series = scope.series(index.get());
    Index first = Series.position(iterations.width() - period).index().plus(iterations.least());
    Index growth = series.at(first.plus(period)).minus(series.at(first));
    return Search.rulesOut(growth.equalTo(growth.at(0)).not())
        ? OptionalLong.of(growth.at(0))
        : OptionalLong.empty();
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
      OptionalLong shift = growth(address(entry), iterations, period);
      if (shift.isEmpty()
          || !repeats(entry, iterations, period)
          || (common.isPresent() && !common.equals(shift))) {
        return OptionalLong.empty();
      }
      common = shift;
    }
    return common;
  }
}
