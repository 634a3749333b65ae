package dev.sluice.internal.compiler.transform.fusion;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Term;
import dev.sluice.internal.compiler.facts.nest.Recurrence;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Computes what a {@link Recurrence} carries in some instance, from the start of its run. Not
 * thread-safe.
 */
final class Runs {
  private static final long MOST_UNROLLED = 6;

  /** A large source has many runs side by side, whose copies a driver would compile for long. */
  private static final long LARGE_SOURCE = 4000;

  private static final long MOST_UNROLLED_OF_A_LARGE_SOURCE = 2;

  /** Computes the carried values of one step, given those of the step before. */
  interface Step {
    List<Value> at(Index instance, List<Value> before);
  }

  private final Definitions definitions;
  private final IndexValues indexes;
  private final long mostUnrolled;
  private final Map<List<Object>, Term.Root> roots = new HashMap<>();
  private final Map<Term.Root, Definitions.Counter> counters = new HashMap<>();
  private final Map<List<Object>, List<Value>> bodies = new HashMap<>();

  /** The runs whose steps are being computed, from the outermost in. */
  private final List<Term.Root> open = new ArrayList<>();

  Runs(Definitions definitions, IndexValues indexes, long source) {
    mostUnrolled = source < LARGE_SOURCE ? MOST_UNROLLED : MOST_UNROLLED_OF_A_LARGE_SOURCE;
    this.definitions = definitions;
    this.indexes = indexes;
  }

  /** The context tells apart runs that are alike but for what their steps are given. */
  List<Value> at(Recurrence recurrence, Index wanted, Object context, Step step) {
    // A load whose address is carried must see true values, also where no result is wanted.
    Index instance =
        recurrence.loads()
            ? wanted.max(Index.ZERO).min(Index.of(recurrence.scope().total - 1))
            : wanted;
    Index steps = recurrence.steps().at(instance);
    steps = steps.max(Index.ZERO).min(Index.of(recurrence.steps().value().most()));
    Index start = instance.minus(steps.times(recurrence.distance()));
    List<Value> zeros =
        recurrence.carried().stream().map(value -> Value.of(value.type, 0)).toList();
    if (recurrence.onlyKeeps()) {
      return step.at(start, zeros);
    }
    if (steps.most() < mostUnrolled) {
      return unrolled(recurrence, start, steps, zeros, step);
    }
    // A run that keeps step with one around it needs no loop of its own, if it is the same run
    // throughout that loop.
    if (steps.onlyTerm() instanceof Term.Root root
        && open.contains(root)
        && steps.equals(root.index())
        && Collections.disjoint(start.roots(), open.subList(open.indexOf(root), open.size()))) {
      return body(recurrence, start, root, context, step);
    }
    Index length = steps.plus(1);
    Term.Root root = roots.computeIfAbsent(List.of(length, open.size()), key -> counter(length));
    open.add(root);
    List<Value> body = body(recurrence, start, root, context, step);
    open.remove(root);
    return body.stream()
        .map(value -> definitions.last(requireNonNull(counters.get(root)), value))
        .toList();
  }

  private Term.Root counter(Index length) {
    Definitions.Counter counter = definitions.counter(indexes.length(length), length.most());
    Term.Root root = indexes.root(counter.variable(), length.most());
    counters.put(root, counter);
    return root;
  }

  private List<Value> unrolled(
      Recurrence recurrence, Index start, Index steps, List<Value> zeros, Step step) {
    List<Value> last = zeros;
    List<Value> result = zeros;
    for (long k = 0; k <= steps.most(); k++) {
      List<Value> now = step.at(start.plus(k * recurrence.distance()), last);
      List<Value> earlier = result;
      Value isReached = k <= steps.least() ? Value.TRUE : indexes.of(steps.atLeast(k), BOOL);
      result =
          IntStream.range(0, now.size())
              .mapToObj(i -> isReached.select(now.get(i), earlier.get(i)))
              .toList();
      last = now;
    }
    return result;
  }

  private List<Value> body(
      Recurrence recurrence, Index start, Term.Root root, Object context, Step step) {
    List<Object> key = List.of(recurrence, start, root, context);
    List<Value> known = bodies.get(key);
    if (known == null) {
      List<Value> now = new ArrayList<>();
      List<Value> before =
          IntStream.range(0, recurrence.carried().size())
              .mapToObj(
                  i ->
                      definitions.previous(
                          requireNonNull(counters.get(root)),
                          recurrence.carried().get(i).type,
                          () -> now.get(i)))
              .toList();
      now.addAll(step.at(start.plus(root.index().times(recurrence.distance())), before));
      bodies.put(key, now);
      known = now;
    }
    return known;
  }
}
