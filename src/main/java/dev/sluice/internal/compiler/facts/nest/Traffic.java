package dev.sluice.internal.compiler.facts.nest;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Occurrences;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Port;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The elements that a stage moves at one port, and their positions in the channel. Not thread-safe.
 */
public final class Traffic {
  /** The calls that happen in the same instances, in their order. */
  private record Group(Occurrences instances, List<Site> sites) {}

  /** The instance of a call that moves some element, where a condition holds. */
  private record Call(Site site, Index instance, Index when) {}

  public final List<Site> sites;

  private final Evolution evolution;
  private final Map<Site, Index> happens = new HashMap<>();
  private final Map<List<Object>, Group> groups = new LinkedHashMap<>();
  private final Map<Site, Series> counts = new HashMap<>();
  private final Map<Long, Optional<Series>> controls = new HashMap<>();

  Traffic(Port port, LoopNest nest, Evolution evolution, Streams streams) {
    this.evolution = evolution;
    sites = sites(port, nest);
    for (Site site : sites) {
      Effect.Transfer call = (Effect.Transfer) site.effect();
      Index holds =
          Search.decided(
              (call.moved() == null
                      ? evolution.of(site.guard(), site.scope())
                      : succeeding(site, evolution, streams).filter(any -> sites.size() == 1))
                  .orElseThrow(
                      () ->
                          new Obstacle(
                              call.at(),
                              "the loop's counters do not tell when this call moves an element")));
      happens.put(site, holds);
      groups
          .computeIfAbsent(
              List.of(site.scope(), holds),
              key -> new Group(evolution.where(holds, site.scope()), new ArrayList<>()))
          .sites
          .add(site);
    }
  }

  private static List<Site> sites(Port port, LoopNest nest) {
    return nest.sites.stream()
        .filter(site -> site.effect() instanceof Effect.Transfer call && call.port().equals(port))
        .toList();
  }

  /** Returns whether all calls on a port block, and have guards that are control. */
  static boolean isControlled(Port port, LoopNest nest, Evolution evolution) {
    return sites(port, nest).stream()
        .allMatch(
            site ->
                ((Effect.Transfer) site.effect()).moved() == null
                    && evolution.of(site.guard(), site.scope()).isPresent());
  }

  /**
   * Returns where a poll succeeds, if it is the only one of a channel that gets no more elements.
   */
  static Optional<Index> succeeding(Site site, Evolution evolution, Streams streams) {
    OptionalLong waiting = streams.waiting(((Effect.Transfer) site.effect()).port());
    Scope scope = site.scope();
    return waiting.isEmpty()
        ? Optional.empty()
        : evolution
            .of(site.guard(), scope)
            .map(
                tries ->
                    tries.and(
                        evolution
                            .where(tries, scope)
                            .before()
                            .at(scope.instance)
                            .lessThan(waiting.getAsLong())));
  }

  /** Returns the instances in which a call moves an element. */
  public Index happens(Site site) {
    return requireNonNull(happens.get(site));
  }

  /** Returns the elements that the whole stage moves. */
  public long total() {
    return groups.values().stream()
        .mapToLong(group -> group.instances.count() * group.sites.size())
        .sum();
  }

  /** Returns the elements that have moved once each call has had so many instances. */
  public Index moved(Function<Site, Index> instances) {
    return groups.values().stream()
        .map(group -> moved(group, instances))
        .reduce(Index.ZERO, Index::plus);
  }

  private static Index moved(Group group, Function<Site, Index> instances) {
    return group.sites.stream()
        .map(instances)
        .map(group.instances.before()::at)
        .reduce(Index.ZERO, Index::plus);
  }

  /** Returns the position of a call's element, in the instances in which it moves one. */
  public Index position(Site site) {
    Index instance = site.scope().instance;
    return groups.values().stream()
        .map(
            group ->
                group.sites.contains(site)
                    ? group
                        .instances
                        .rank()
                        .at(instance)
                        .times(group.sites.size())
                        .plus(group.sites.indexOf(site))
                    : moved(group, other -> other.before(site, instance)))
        .reduce(Index.ZERO, Index::plus);
  }

  /** Returns who writes some byte of the element at a position. */
  public List<Source> writers(Index position, long offset) {
    return calls(position).stream()
        .map(
            call ->
                new Source(
                    call.when,
                    call.site.scope(),
                    call.instance,
                    ((Effect.Transfer) call.site.effect()).valueAt(offset)))
        .toList();
  }

  /** Returns how many instances of a site the stage must do to move so many elements. */
  public Index doneToMove(Index elements, Site site) {
    Index done = null;
    for (Call call : calls(elements.plus(-1))) {
      Index own = site.before(call.site, call.instance);
      done = done == null ? own : call.when.select(own, done);
    }
    return done == null ? Index.ZERO : elements.lessThan(1).select(Index.ZERO, done);
  }

  private List<Call> calls(Index position) {
    List<Call> found = new ArrayList<>();
    for (Group group : groups.values()) {
      if (group.instances.count() > 0) {
        found.addAll(groups.size() == 1 ? inTurn(group, position) : amongOthers(group, position));
      }
    }
    return found;
  }

  /** The calls of an unrolled loop may be hundreds, so they share what they can. */
  private static List<Call> inTurn(Group group, Index position) {
    int each = group.sites.size();
    Index instance = group.instances.positions().at(position.quotient(each));
    Index turn = position.remainder(each);
    return IntStream.range(0, each)
        .mapToObj(i -> new Call(group.sites.get(i), instance, turn.equalTo(i)))
        .toList();
  }

  private List<Call> amongOthers(Group group, Index position) {
    List<Call> found = new ArrayList<>();
    for (Site site : group.sites) {
      Index rank = countUpTo(group, site).at(position).plus(-1);
      Index instance = group.instances.positions().at(rank);
      Index when =
          rank.atLeast(0).and(site.scope().series(position(site)).at(instance).equalTo(position));
      found.add(new Call(site, instance, when));
    }
    return found;
  }

  /** Returns for each position how many elements up to it are one call's. */
  private Series countUpTo(Group group, Site site) {
    long count = group.instances.count();
    return counts.computeIfAbsent(
        site,
        key ->
            Series.of(
                    count + 1,
                    rank ->
                        rank.lessThan(count)
                            .select(
                                site.scope()
                                    .series(position(site))
                                    .at(group.instances.positions().at(rank)),
                                Index.of(total())))
                .countsUpTo(total()));
  }

  /** Returns the integer that is written at some byte of each element, if that is control. */
  public Optional<Series> control(long offset) {
    return controls.computeIfAbsent(
        offset,
        key -> {
          Index all = null;
          for (Source writer : writers(Series.position(total()).index(), offset)) {
            Optional<Index> own = evolution.of(writer.value(), writer.scope());
            if (own.isEmpty()) {
              return Optional.empty();
            }
            Index value = writer.scope().series(own.get()).at(writer.instance());
            all = all == null ? value : writer.when().select(value, all);
          }
          return Optional.ofNullable(all).map(value -> new Series(total(), value));
        });
  }
}
