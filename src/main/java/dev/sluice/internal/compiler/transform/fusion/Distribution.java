package dev.sluice.internal.compiler.transform.fusion;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Recurrence;
import dev.sluice.internal.compiler.facts.nest.Recurrences;
import dev.sluice.internal.compiler.facts.nest.Scope;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.IntUnaryOperator;

/** Splits a loop into {@link Layer}s that run one after the other. */
public final class Distribution {
  private static final int COSTLY = 48;
  private static final int MANY_DELAYS = 16;

  private final FlatLoop loop;
  private final Scope scope;
  private final Recurrences graph;
  private final Map<Value, Integer> levels = new LinkedHashMap<>();

  private Distribution(FlatLoop loop, Scope scope) {
    this.loop = loop;
    this.scope = scope;
    graph = loop.recurrences(scope);
  }

  /**
   * Returns the costly values that some recurrences of one scope take in each step, if there are
   * any.
   */
  static Optional<Layer> beforeRuns(Map<Recurrence, Member> runs) {
    Map<Scope, Set<Value>> taken = new LinkedHashMap<>();
    Map<Scope, Member> members = new HashMap<>();
    runs.forEach(
        (recurrence, member) -> {
          Distribution own = new Distribution(member.loop(), recurrence.scope());
          members.put(own.scope, member);
          recurrence.values().stream()
              .flatMap(value -> own.inputs(value).stream())
              .filter(
                  value ->
                      !recurrence.onlyKeeps()
                          && !recurrence.values().contains(value)
                          && own.isCostly(value))
              .forEach(
                  value ->
                      taken.computeIfAbsent(own.scope, key -> new LinkedHashSet<>()).add(value));
        });
    return taken.entrySet().stream()
        .min(Comparator.comparingLong(own -> own.getKey().total))
        .map(
            own ->
                Layer.of(requireNonNull(members.get(own.getKey())), own.getKey(), own.getValue()));
  }

  /**
   * Returns layers such that each has so many delays in a row, as have the levels of an FFT.
   * Without them, each delay would multiply the work.
   */
  public static List<Layer> byDelays(Member member, Steps steps, int each) {
    Distribution own = new Distribution(member.loop(), steps.scope);
    List<Value> wanted = wanted(steps);
    int most = wanted.stream().mapToInt(own::level).max().orElse(0);
    // The last layer is a whole one, so that what is left over falls to the first.
    IntUnaryOperator layer = level -> (level + each - 1 + Math.floorMod(-most, each)) / each;
    Map<Integer, Set<Value>> kept = new TreeMap<>();
    BiConsumer<Integer, List<Value>> note =
        (user, inputs) ->
            inputs.stream()
                .filter(
                    input ->
                        own.level(input) > 0
                            && layer.applyAsInt(own.level(input)) < layer.applyAsInt(user))
                .forEach(
                    input ->
                        kept.computeIfAbsent(
                                layer.applyAsInt(own.level(input)), key -> new LinkedHashSet<>())
                            .add(input));
    List.copyOf(own.levels.keySet())
        .forEach(value -> note.accept(own.level(value), own.inputs(value)));
    note.accept(most, wanted);
    return kept.values().stream().map(values -> Layer.of(member, own.scope, values)).toList();
  }

  /**
   * Returns the costly values that many delays hand on, as to the taps of a long filter, if there
   * are any.
   */
  public static Optional<Layer> beforeTaps(Member member, Steps steps) {
    Distribution own = new Distribution(member.loop(), steps.scope);
    Map<Value, Integer> delays = new LinkedHashMap<>();
    Graphs.reachable(wanted(steps), own::inputs).stream()
        .filter(value -> own.loop.dataflow.of(value).isPresent())
        .flatMap(delay -> own.inputs(delay).stream())
        .forEach(value -> delays.merge(value, 1, Integer::sum));
    List<Value> kept =
        delays.keySet().stream()
            .filter(value -> delays.getOrDefault(value, 0) >= MANY_DELAYS && own.isCostly(value))
            .toList();
    return kept.isEmpty() ? Optional.empty() : Optional.of(Layer.of(member, own.scope, kept));
  }

  /**
   * Returns what each feeder with state sends to a stage with state, feeders first. In a chain of
   * stencils, each would else be computed again for every tap of the next.
   */
  public static List<Layer> betweenStages(Member reader) {
    Map<Scope, Layer> layers = new LinkedHashMap<>();
    addFeeders(reader, new HashSet<>(), layers);
    return List.copyOf(layers.values());
  }

  private static void addFeeders(Member reader, Set<Member> seen, Map<Scope, Layer> layers) {
    for (Member.End feed : seen.add(reader) ? reader.feeds().values() : List.<Member.End>of()) {
      Member feeder = feed.member();
      addFeeders(feeder, seen, layers);
      List<Site> sites = feeder.loop().traffic(feed.port()).sites;
      Scope scope = sites.get(0).scope();
      Distribution own = new Distribution(feeder.loop(), scope);
      List<Value> sent =
          sites.stream()
              .flatMap(site -> ((Effect.Transfer) site.effect()).pieces().stream())
              .map(Effect.Piece::value)
              .filter(value -> feeder.loop().nest.home(value).equals(scope) && own.level(value) > 0)
              .distinct()
              .toList();
      // A layer has every instance, also those that send nothing.
      if (!sent.isEmpty()
          && reader.loop().hasState()
          && 2 * feeder.loop().moved(feed.port()) >= scope.total) {
        layers.putIfAbsent(scope, Layer.of(feeder, scope, sent));
      }
    }
  }

  private static List<Value> wanted(Steps steps) {
    return steps.parts().stream().flatMap(part -> part.site().effect().uses().stream()).toList();
  }

  private boolean isCostly(Value value) {
    Set<Value> needed = Graphs.reachable(List.of(value), this::inputs);
    return needed.size() >= COSTLY || needed.stream().anyMatch(this::isResult);
  }

  private boolean isResult(Value variable) {
    Site site = loop.nest.definition(variable);
    return site != null && site.effect() instanceof Effect.Loop && site.scope().equals(scope);
  }

  private List<Value> inputs(Value value) {
    return graph.inputs(value).stream()
        .filter(input -> loop.nest.home(input).equals(scope) && !loop.isControl(input))
        .toList();
  }

  /** Returns the most delays and cycles that lie one after the other on the way to a value. */
  private int level(Value value) {
    Integer known = levels.get(value);
    if (known != null) {
      return known;
    }
    Set<Value> cycle = graph.cycleOf(value);
    Set<Value> own = cycle.isEmpty() ? Set.of(value) : cycle;
    List<Value> inputs =
        own.stream()
            .flatMap(part -> inputs(part).stream())
            .filter(input -> !own.contains(input))
            .toList();
    boolean delays =
        loop.dataflow.of(value).isPresent()
            && inputs.stream().anyMatch(input -> loop.dataflow.of(input).isEmpty());
    int level =
        inputs.stream().mapToInt(this::level).max().orElse(0)
            + (delays || !cycle.isEmpty() ? 1 : 0);
    own.forEach(part -> levels.put(part, level));
    return level;
  }
}
