package dev.sluice.internal.compiler.normal;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ir.Bounds;
import dev.sluice.internal.compiler.ir.Counter;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Linear;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Finds the loops that only shift or fill a range of an array, and gives each shift register in an
 * array a storage of its own.
 */
final class Moves {
  private Moves() {}

  /** The cells from one to before another. */
  private record Span(long from, long to) {
    boolean meets(Span other) {
      return from < other.to && other.from < to;
    }
  }

  static List<Effect> found(Graph graph, List<Effect> effects) {
    List<Effect> result =
        Effect.rewrite(
            effects,
            effect ->
                effect instanceof Effect.Loop loop
                    ? moves(graph, loop).orElse(List.of(loop))
                    : List.of(effect));
    for (Storage storage :
        Effect.all(result, Effect.Move.class).stream()
            .map(Effect.Move::storage)
            .distinct()
            .toList()) {
      result = split(graph, result, storage);
    }
    return result;
  }

  private static Optional<List<Effect>> moves(Graph graph, Effect.Loop loop) {
    if (loop.carried().size() != 1
        || !loop.results().isEmpty()
        || !loop.body().stream()
            .allMatch(
                effect ->
                    effect instanceof Effect.Access access
                        && access.storage().isOwn()
                        && access.guard().is(1))) {
      return Optional.empty();
    }
    Effect.Carried counter = loop.carried().get(0);
    long step =
        Counter.step(graph, counter.variable(), counter.next(), new Bounds(value -> null))
            .orElse(0);
    OptionalLong trips = Counter.trips(graph, loop, value -> null);
    if (!counter.first().isConstant() || step == 0 || trips.isEmpty()) {
      return Optional.empty();
    }
    List<Effect> moves = new ArrayList<>();
    List<Effect.Access> accesses = loop.all(Effect.Access.class);
    for (Storage storage : NormalForm.storages(loop.body())) {
      if (!addMoves(
          loop,
          accesses.stream().filter(access -> access.storage().equals(storage)).toList(),
          step,
          trips.getAsLong(),
          moves)) {
        return Optional.empty();
      }
    }
    return Optional.of(moves);
  }

  /**
   * The stores of an iteration must be blocks of neighbours, as wide as the stride, that each copy
   * from one distance or store one value.
   */
  private static boolean addMoves(
      Effect.Loop loop, List<Effect.Access> accesses, long step, long trips, List<Effect> moves) {
    Effect.Carried counter = loop.carried().get(0);
    Map<Value, Long> factors = Linear.ofIndex(accesses.get(0).offset()).factors();
    if (!factors.keySet().equals(Set.of(counter.variable()))) {
      return false;
    }
    long factor = requireNonNull(factors.get(counter.variable()));
    long stride = factor * step;
    Map<Value, Long> loaded = new HashMap<>();
    TreeMap<Long, Value> stored = new TreeMap<>();
    for (Effect.Access access : accesses) {
      Linear<Value> index = Linear.ofIndex(access.offset());
      long cell = index.constant() + factor * counter.first().bits;
      if (!index.factors().equals(factors) || stored.containsKey(cell)) {
        return false;
      }
      if (access.stores()) {
        stored.put(cell, access.value());
      } else {
        loaded.put(access.value(), cell);
      }
    }
    Storage storage = accesses.get(0).storage();
    List<Span> used = new ArrayList<>();
    while (!stored.isEmpty()) {
      long cell = stored.firstKey();
      Value value = requireNonNull(stored.get(cell));
      long distance = loaded.getOrDefault(value, cell) - cell;
      for (long i = cell; i < cell + Math.abs(stride); i++) {
        Value own = stored.remove(i);
        if (own == null
            || (distance == 0
                ? !own.equals(value) || !value.leaves().isEmpty()
                : loaded.getOrDefault(own, i) != i + distance)) {
          return false;
        }
      }
      long from = cell + Math.min(0, stride * (trips - 1));
      long to = from + Math.abs(stride) * trips;
      Span span = new Span(from + Math.min(0, distance), to + Math.max(0, distance));
      if (distance * stride < 0
          || span.from < 0
          || span.to > storage.size()
          || used.stream().anyMatch(span::meets)) {
        return false;
      }
      used.add(span);
      moves.add(
          distance == 0
              ? new Effect.Fill(loop.guard(), storage, from, to, value)
              : new Effect.Move(loop.guard(), storage, from, to, distance));
    }
    return true;
  }

  private static List<Effect> split(Graph graph, List<Effect> effects, Storage storage) {
    List<Span> whole = new ArrayList<>();
    TreeSet<Long> cuts = new TreeSet<>(List.of(0L, storage.size()));
    for (Effect effect : Effect.all(effects, Effect.class)) {
      if (effect instanceof Effect.Move move && move.storage().equals(storage)) {
        whole.add(
            new Span(
                move.from() + Math.min(0, move.distance()),
                move.to() + Math.max(0, move.distance())));
      } else if (effect instanceof Effect.Access access
          && access.storage().equals(storage)
          && !access.offset().isConstant()) {
        return effects;
      }
    }
    whole.forEach(span -> cuts.addAll(List.of(span.from, span.to)));
    cuts.removeIf(cut -> whole.stream().anyMatch(span -> span.from < cut && cut < span.to));
    TreeMap<Long, Storage> parts = new TreeMap<>();
    cuts.headSet(storage.size())
        .forEach(
            cut ->
                parts.put(
                    cut,
                    new Storage(
                        storage.name() + "_" + cut,
                        Space.NONE,
                        storage.cell(),
                        requireNonNull(cuts.higher(cut)) - cut,
                        storage.source())));
    return Effect.rewrite(
        effects,
        effect -> {
          if (effect instanceof Effect.Access access && access.storage().equals(storage)) {
            Map.Entry<Long, Storage> part = requireNonNull(parts.floorEntry(access.offset().bits));
            return List.of(
                new Effect.Access(
                    access.stores(),
                    access.guard(),
                    part.getValue(),
                    graph.wide(access.offset().bits - part.getKey()),
                    access.value(),
                    access.at()));
          }
          if (effect instanceof Effect.Move move && move.storage().equals(storage)) {
            Map.Entry<Long, Storage> part = requireNonNull(parts.floorEntry(move.from()));
            return List.of(
                new Effect.Move(
                    move.guard(),
                    part.getValue(),
                    move.from() - part.getKey(),
                    move.to() - part.getKey(),
                    move.distance()));
          }
          return effect instanceof Effect.Fill fill && fill.storage().equals(storage)
              ? parts.entrySet().stream()
                  .map(
                      part ->
                          new Effect.Fill(
                              fill.guard(),
                              part.getValue(),
                              Math.max(0, fill.from() - part.getKey()),
                              Math.min(part.getValue().size(), fill.to() - part.getKey()),
                              fill.value()))
                  .filter(part -> part.from() < part.to())
                  .toList()
              : List.of(effect);
        });
  }
}
