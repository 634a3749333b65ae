package dev.sluice.internal.compiler.facts.step;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.facts.index.Axis;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Occurrences;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.nest.CarriedStates;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Scope;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Cuts a stage into the steps that run side by side. A step ends with an instance that stores or
 * sends, and takes in those before it that do neither. What follows the loops is one more step, the
 * <em>finish</em>. Immutable.
 */
public final class Steps {

  /** A state that gathers a value in each step, and that only the finish uses. */
  public record Reduction(CarriedStates.State state, ReductionOperator operator, Value gathered) {}

  /** The innermost scope that stores, sends or gathers. */
  public final Scope scope;

  /** One of a step's effects: an instance of a site, in the steps for which a condition holds. */
  public record Part(Site site, Index instance, Index when) {}

  /** The instances with which steps end, before they are unrolled. */
  private final Series ends;

  /** The digits of their numbers that are unrolled, from the lowest up. */
  private final List<Axis> unrolled;

  /** What others can see of the steps, and of the finish. */
  private final List<Site> effects = new ArrayList<>();

  /** For each store that later instances overwrite, the first instance whose value stays. */
  private final Map<Site, Long> lasting = new HashMap<>();

  public final List<Site> finish = new ArrayList<>();
  public final List<Reduction> reductions;

  private final FlatLoop stage;

  /**
   * Throws an {@link Obstacle} if the stage stores or sends in two loops in a row.
   *
   * @param reorders whether floating-point sums may change their order
   */
  public Steps(FlatLoop stage, boolean reorders) {
    this.stage = stage;
    List<Site> visible = stage.nest.sites.stream().filter(Steps::isVisible).toList();
    Scope deepest = stage.nest.root;
    for (Site site : visible) {
      if (!deepest.isWithin(site.scope()) && !site.scope().isWithin(deepest)) {
        throw new Obstacle(site.scope().loop().at(), "it stores or sends in two loops in a row");
      }
      deepest = site.scope().isWithin(deepest) ? site.scope() : deepest;
    }
    List<Reduction> sums =
        stage.states.all().stream().flatMap(state -> reduction(state, reorders)).toList();
    for (Reduction sum : sums) {
      deepest = sum.state.scope().isWithin(deepest) ? sum.state.scope() : deepest;
    }
    scope = deepest;
    reductions = sums.stream().filter(sum -> sum.state.scope().equals(scope)).toList();
    visible.forEach(site -> (isInFinish(site) ? finish : effects).add(site));
    ends = ends();
    unrolled = List.of();
  }

  /** Makes a step of each instance of a scope. Nothing of them can be seen. */
  public Steps(FlatLoop stage, Scope scope) {
    this.stage = stage;
    this.scope = scope;
    reductions = List.of();
    ends = scope.series(scope.instance);
    unrolled = List.of();
  }

  private Steps(Steps single, List<Axis> unrolled) {
    this.unrolled = unrolled;
    stage = single.stage;
    scope = single.scope;
    reductions = single.reductions;
    ends = single.ends;
    effects.addAll(single.effects);
    finish.addAll(single.finish);
    lasting.putAll(single.lasting);
  }

  /**
   * Returns steps without the stores that a later instance overwrites, as with {@code y[i % 1024]}.
   * No other stage may see the buffers meanwhile.
   */
  public Steps withoutDeadStores() {
    Steps fewer = new Steps(this, unrolled);
    for (Site site : effects) {
      if (site.effect() instanceof MemoryAccess.Store store && hasOneAccess(store.storage())) {
        period(site, store)
            .ifPresent(period -> fewer.lasting.put(site, site.scope().total - period));
      }
    }
    return fewer;
  }

  private boolean hasOneAccess(Storage buffer) {
    return stage.form.all(MemoryAccess.class).stream()
            .filter(access -> access.storage().equals(buffer))
            .count()
        == 1;
  }

  /** Returns the instances after which a store comes back to each place, if it always happens. */
  private Optional<Long> period(Site site, MemoryAccess.Store store) {
    Scope own = site.scope();
    try {
      return stage
          .evolution
          .of(site.guard(), own)
          .filter(Search::isAlways)
          .flatMap(always -> stage.evolution.of(store.offset(), own))
          .flatMap(address -> Axis.allOf(own.series(address).asDigits()))
          .flatMap(axes -> axes.stream().reduce((lower, higher) -> higher))
          .filter(highest -> highest.factor() == 0)
          .map(Axis::stride);
    } catch (ArithmeticException e) {
      return Optional.empty();
    }
  }

  /** Returns steps that each stand for all of these whose numbers differ only in some digits. */
  public Optional<Steps> unrolled(List<Axis> digits) {
    boolean fits =
        ends.length() == scope.total || ends.length() % digits.get(digits.size() - 1).period() == 0;
    return Optional.of(new Steps(this, digits))
        .filter(any -> fits && unrolled.isEmpty() && reductions.isEmpty());
  }

  private static boolean isVisible(Site site) {
    return site.effect().isVisibleStore()
        || (site.effect() instanceof Effect.Transfer call && call.port().writes());
  }

  private Stream<Reduction> reduction(CarriedStates.State state, boolean reorders) {
    if (state.outer().entry != null
        || !(reorders || state.variable().type.isIntegral())
        || stage.dataflow.of(state.variable()).isEmpty()) {
      return Stream.empty();
    }
    return Stream.of(ReductionOperator.values())
        .flatMap(
            operator ->
                operator
                    .gathered(state.variable(), state.next())
                    .map(value -> new Reduction(state, operator, value))
                    .stream())
        .limit(1)
        .filter(any -> !isUsedEarly(state));
  }

  /** Returns whether anything but the finish sees a state. */
  private boolean isUsedEarly(CarriedStates.State state) {
    List<Value> used = new ArrayList<>();
    for (Site site : stage.nest.sites) {
      if (site.scope().entry != null) {
        used.addAll(
            stage.nest.scopeAt(site) == null
                ? Effects.uses(List.of(site.effect()))
                : List.of(site.guard()));
      }
    }
    stage.states.all().stream()
        .filter(other -> !other.equals(state))
        .forEach(other -> used.addAll(List.of(other.first(), other.next())));
    return Graphs.reachable(used, stage.states::inputs).contains(state.variable());
  }

  /** Returns whether a site follows all the steps. */
  public boolean isInFinish(Site site) {
    return scope.entry != null && site.scope().around(scope).entry == null && site.follows(scope);
  }

  /** Leaves out the instances that do nothing, where those are most. */
  private Series ends() {
    Series all = scope.series(scope.instance);
    try {
      Occurrences active =
          stage.evolution.where(
              effects.stream()
                  .map(
                      site ->
                          site.standsIn(scope).and(stage.evolution.mayHold(site.guard(), scope)))
                  .distinct()
                  .reduce(reductions.isEmpty() ? Index.ZERO : Index.ONE, Index::or),
              scope);
      return active.count() == 0 || active.count() > scope.total / 2 ? all : active.positions();
    } catch (ArithmeticException e) {
      return all;
    }
  }

  public long count() {
    long period = unrolled.isEmpty() ? 1 : unrolled.get(unrolled.size() - 1).period();
    return ((ends.length() - 1) / period + 1)
        * period
        / unrolled.stream().mapToLong(Axis::count).reduce(1, (a, b) -> a * b);
  }

  public boolean isUnrolled() {
    return !unrolled.isEmpty();
  }

  /** Returns whether the instances of a step are no neighbours. */
  public boolean isStrided() {
    return IntStream.range(0, unrolled.size())
        .anyMatch(i -> unrolled.get(i).stride() != (i == 0 ? 1 : unrolled.get(i - 1).period()));
  }

  /**
   * Returns the instances of its scope that a step stands for. The last steps may reach beyond the
   * loop.
   */
  public List<Index> instances() {
    List<Index> ranks = List.of(Series.position(count()).index());
    for (Axis axis : unrolled) {
      List<Index> spread =
          ranks.stream()
              .map(
                  rank ->
                      rank.quotient(axis.stride())
                          .times(axis.period())
                          .plus(rank.remainder(axis.stride())))
              .toList();
      ranks =
          LongStream.range(0, axis.count())
              .boxed()
              .flatMap(digit -> spread.stream().map(rank -> rank.plus(digit * axis.stride())))
              .toList();
    }
    return ranks.stream().map(ends::at).toList();
  }

  /** Returns the last of them. */
  public Index end() {
    List<Index> all = instances();
    return all.get(all.size() - 1);
  }

  /** Returns the condition that one of them lies within the loop. */
  public Index exists(Index instance) {
    return ends.length() == scope.total ? instance.lessThan(scope.total) : Index.ONE;
  }

  /** Returns what others can see of a step, in its order. */
  public List<Part> parts() {
    return instances().stream()
        .flatMap(
            end ->
                effects.stream()
                    .map(
                        site ->
                            new Part(
                                site,
                                end.quotient(scope.per(site.scope())),
                                exists(end)
                                    .and(scope.series(site.standsIn(scope)).at(end))
                                    .and(lasts(site, end)))))
        .toList();
  }

  private Index lasts(Site site, Index end) {
    Long first = lasting.get(site);
    return first == null ? Index.ONE : end.quotient(scope.per(site.scope())).atLeast(first);
  }

  /** Returns how many instances of a site are done when so many of its scope are. */
  public Index done(Site site, Index instances) {
    return isInFinish(site) ? Index.ZERO : site.within(scope, instances);
  }

  /** Returns the elements that a port has moved after each number of steps, from 0 to all. */
  public Series moved(Port port) {
    Series passed = passed();
    return new Series(
        passed.length(),
        passed
            .value()
            .lessThan(1)
            .select(Index.ZERO, stage.traffic(port).moved(site -> done(site, passed.value()))));
  }

  /** Returns the instances of its scope that are done after each number of steps, from 0 to all. */
  public Series passed() {
    Series last = new Series(count(), end().plus(1).min(Index.of(scope.total)));
    return Series.of(
        count() + 1, steps -> steps.lessThan(1).select(Index.ZERO, last.at(steps.plus(-1))));
  }

  /**
   * Returns whether each step reads all that it needs before it stores or sends, so that nobody can
   * wait for a part of one.
   */
  public boolean readsFirst(Predicate<Effect> awaited) {
    for (List<Site> step : List.of(effects, finish)) {
      Site first =
          step.stream().filter(site -> awaited.test(site.effect())).findFirst().orElse(null);
      if (first != null
          && stage.nest.sites.stream()
              .skip(first.order())
              .anyMatch(
                  site ->
                      isInFinish(site) == isInFinish(first)
                          && site.effect() instanceof Effect.Transfer call
                          && !call.port().writes())) {
        return false;
      }
    }
    return true;
  }
}
