package dev.sluice.internal.compiler.loop;

import dev.sluice.internal.compiler.ir.Bounds;
import dev.sluice.internal.compiler.ir.Counter;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Facts;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Inputs;
import dev.sluice.internal.compiler.ir.Interval;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Finds the checks of a stage that may fail in a launch, from the bounds of all that its loops
 * carry.
 */
public final class Proof {
  private static final int MOST_WIDENINGS = 12;

  /** After so many passes over loops, it takes what they carry for unknown. */
  private static final int MOST_PASSES = 2_000;

  private final Graph graph;
  private final Set<Position> doubtful = new HashSet<>();
  private int passes;

  private Proof(Graph graph) {
    this.graph = graph;
  }

  /**
   * Returns the places of the accesses that it cannot show to be good. The caller holds the lock of
   * the form's graph.
   */
  public static Set<Position> doubts(NormalForm form, Inputs inputs) {
    long members = form.shape().groupItems();
    long items =
        IntStream.range(0, 3)
            .mapToLong(d -> inputs.values().getOrDefault(Shape.SIZE + d, 1L))
            .reduce(1, (a, b) -> a * b);
    Map<String, Interval> ids =
        Map.of(
            Shape.ITEM,
            new Interval(0, members - 1),
            Shape.GROUP,
            new Interval(0, (items - 1) / members));
    Proof proof = new Proof(form.graph());
    proof.follow(
        form.effects(),
        new Facts(
            value ->
                value.kind == Value.Kind.INPUT && ids.containsKey(value.text)
                    ? ids.get(value.text)
                    : inputs.apply(value)),
        true);
    return proof.doubtful;
  }

  /** Returns the facts after some effects. Only the last pass over a loop judges its checks. */
  private Facts follow(List<Effect> effects, Facts before, boolean judges) {
    Facts facts = before;
    for (Effect effect : effects) {
      if (effect instanceof Effect.Loop loop && (judges || !loop.results().isEmpty())) {
        Facts outside = facts;
        facts =
            facts
                .where(loop.guard(), true)
                .map(entered -> outside.with(results(loop, entered, judges)))
                .orElse(facts);
      } else if (judges
          && effect instanceof Effect.Access note
          && note.storage().isRecord()
          && !doubtful.contains(note.at())
          && facts.where(note.guard(), true).isPresent()) {
        doubtful.add(note.at());
      }
    }
    return facts;
  }

  private Map<Value, Interval> results(Effect.Loop loop, Facts entered, boolean judges) {
    Facts end = follow(loop.body(), entered.with(states(loop, entered)), judges);
    Map<Value, Interval> results = new HashMap<>();
    // A loop that is passed by gives zeros.
    loop.results()
        .forEach(
            result -> results.put(result.variable(), end.of(result.last()).hull(Interval.of(0))));
    return results;
  }

  /**
   * A counter's bounds follow from the trips. Any other state grows from one number that the loop
   * compares with to the next, until it stays.
   */
  private Map<Value, Interval> states(Effect.Loop loop, Facts entered) {
    Map<Value, Interval> states = new HashMap<>();
    OptionalLong trips = Counter.trips(graph, loop, entered);
    for (Counter counter :
        trips.isEmpty() ? List.<Counter>of() : Counter.of(graph, loop, new Bounds(entered))) {
      states.put(counter.variable(), counter.during(new Interval(0, trips.getAsLong() - 1)));
    }
    List<Effect.Carried> open =
        loop.carried().stream()
            .filter(state -> state.variable().isInteger() && !states.containsKey(state.variable()))
            .toList();
    open.forEach(state -> states.put(state.variable(), entered.of(state.first())));
    NavigableSet<Long> marks = open.isEmpty() ? new TreeSet<>() : marks(loop, entered);
    for (int round = 0; !open.isEmpty(); round++) {
      Map<Value, Interval> before = Map.copyOf(states);
      Facts next =
          ++passes > MOST_PASSES
              ? entered
              : follow(loop.body(), entered.with(before), false)
                  .where(loop.again(), true)
                  .orElse(null);
      if (next == null) {
        break;
      }
      for (Effect.Carried state : open) {
        Interval all = Interval.of(state.variable().type);
        Interval reached = next.of(state.next());
        NavigableSet<Long> stops = round < MOST_WIDENINGS ? marks : new TreeSet<>();
        states.merge(
            state.variable(),
            reached,
            (old, unused) ->
                new Interval(
                    reached.least() >= old.least()
                        ? old.least()
                        : Math.max(
                            all.least(),
                            Objects.requireNonNullElse(stops.floor(reached.least()), all.least())),
                    reached.most() <= old.most()
                        ? old.most()
                        : Math.min(
                            all.most(),
                            Objects.requireNonNullElse(
                                stops.ceiling(reached.most()), all.most()))));
      }
      if (states.equals(before)) {
        // What holds for all iterations also holds for the first and for all that follow one.
        open.forEach(
            state ->
                states.put(
                    state.variable(), entered.of(state.first()).hull(next.of(state.next()))));
        break;
      }
    }
    return states;
  }

  private static NavigableSet<Long> marks(Effect.Loop loop, Facts entered) {
    TreeSet<Long> marks = new TreeSet<>(List.of(0L));
    Value.closure(loop.usesAtEnd()).stream()
        .filter(test -> test.op != null && test.op.isComparison())
        .flatMap(test -> test.operands.stream())
        .filter(Value::isInteger)
        .map(entered::of)
        .forEach(side -> marks.addAll(List.of(side.most() - 1, side.most())));
    return marks;
  }
}
