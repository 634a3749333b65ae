package dev.sluice.internal.compiler.transform;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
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
 *
 * <pre>
 * loop (%k = 0) {
 *   %v = load @a[%k + 1]           =>   move @a[0 to 99] from a distance of 1
 *   store @a[%k] = %v
 *   again if %k + 1 < 99 with %k + 1
 * }
 * </pre>
 */
public final class ShiftRecognition {
  private ShiftRecognition() {}

  /** The cells from one to before another. */
  private record Span(long from, long to) {
    /** Returns the cells that a shift reads or writes. */
    static Span touched(long from, long to, long distance) {
      return new Span(from + Math.min(0, distance), to + Math.max(0, distance));
    }

    boolean meets(Span other) {
      return from < other.to && other.from < to;
    }
  }

  public static List<Effect> apply(List<Effect> effects) {
    List<Effect> result = withFills(withMoves(effects));
    for (Storage.Array array :
        Effects.arrays(
            Effects.all(result, Effect.Loop.class).stream()
                .filter(ShiftRecognition::onlyCopies)
                .toList())) {
      int loops = Effects.all(result, Effect.Loop.class).size();
      result =
          Deinterleaving.apply(result, array)
              .map(ShiftRecognition::withMoves)
              .filter(own -> Effects.all(own, Effect.Loop.class).size() < loops)
              .orElse(result);
    }
    for (Storage.Array array : Effects.arrays(Effects.all(result, Effect.Move.class))) {
      result = split(result, array);
    }
    return Slice.visible(result);
  }

  private static List<Effect> withMoves(List<Effect> effects) {
    return Effects.rewrite(
        effects,
        effect ->
            effect instanceof Effect.Loop loop
                ? moves(loop).orElse(List.of(loop))
                : List.of(effect));
  }

  /** Joins the stores of an unrolled loop that give neighbouring cells one constant. */
  private static List<Effect> withFills(List<Effect> effects) {
    List<Effect> result = new ArrayList<>();
    for (int i = 0, count; i < effects.size(); i += count) {
      count = 1;
      Effect effect = Effects.withBody(effects.get(i), ShiftRecognition::withFills);
      if (effect instanceof MemoryAccess.Store first
          && first.storage() instanceof Storage.Array array
          && first.offset().isConstant()
          && first.value().leaves().isEmpty()) {
        long from = first.offset().bits();
        while (i + count < effects.size()
            && effects.get(i + count) instanceof MemoryAccess.Store next
            && List.of(next.guard(), next.storage(), next.offset(), next.value())
                .equals(List.of(first.guard(), array, Value.of(from + count), first.value()))) {
          count++;
        }
        effect =
            count == 1 || from < 0 || from + count > array.size()
                ? effect
                : new Effect.Fill(first.guard(), array, from, from + count, first.value());
        count = effect instanceof Effect.Fill ? count : 1;
      }
      result.add(effect);
    }
    return result;
  }

  private static boolean onlyCopies(Effect.Loop loop) {
    return loop.carried().size() == 1
        && loop.results().isEmpty()
        && loop.body().stream()
            .allMatch(
                effect ->
                    effect instanceof MemoryAccess access
                        && access.storage().isOwn()
                        && access.guard().is(1));
  }

  private static Optional<List<Effect>> moves(Effect.Loop loop) {
    if (!onlyCopies(loop)) {
      return Optional.empty();
    }
    InductionVariable counter =
        InductionVariable.of(loop, new Ranges()).stream().findFirst().orElse(null);
    OptionalLong trips = InductionVariable.trips(loop, value -> null);
    if (counter == null
        || !counter.first().isPoint()
        || counter.step() == 0
        || trips.isEmpty()
        || counter.wraps(trips.getAsLong())) {
      return Optional.empty();
    }
    List<Effect> moves = new ArrayList<>();
    try {
      return Effects.arrays(loop.body()).stream()
              .allMatch(array -> addMoves(loop, array, counter, trips.getAsLong(), moves))
          ? Optional.of(moves)
          : Optional.empty();
    } catch (ArithmeticException e) {
      return Optional.empty();
    }
  }

  /**
   * The stores of an iteration must be blocks of neighbours, as wide as the stride, that each copy
   * from one distance or store one value.
   */
  private static boolean addMoves(
      Effect.Loop loop,
      Storage.Array array,
      InductionVariable counter,
      long trips,
      List<Effect> moves) {
    List<MemoryAccess> accesses =
        loop.all(MemoryAccess.class).stream()
            .filter(access -> access.storage().equals(array))
            .toList();
    Map<Value, Long> factors = Linear.modular(accesses.get(0).offset()).factors();
    if (!factors.keySet().equals(Set.of(counter.variable()))) {
      return false;
    }
    long factor = requireNonNull(factors.get(counter.variable()));
    long stride = Math.multiplyExact(factor, counter.step());
    Map<Value, Long> loaded = new HashMap<>();
    TreeMap<Long, Value> stored = new TreeMap<>();
    for (MemoryAccess access : accesses) {
      Linear<Value> index = Linear.modular(access.offset());
      long cell = index.constant() + factor * counter.first().least();
      if (!index.factors().equals(factors) || stored.containsKey(cell)) {
        return false;
      }
      if (access instanceof MemoryAccess.Store) {
        stored.put(cell, access.value());
      } else {
        loaded.put(access.value(), cell);
      }
    }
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
      long from = cell + Math.min(0, Math.multiplyExact(stride, trips - 1));
      long to = from + Math.multiplyExact(Math.abs(stride), trips);
      Span span = Span.touched(from, to, distance);
      if (distance * stride < 0
          || span.from < 0
          || span.to > array.size()
          || used.stream().anyMatch(span::meets)) {
        return false;
      }
      used.add(span);
      moves.add(
          distance == 0
              ? new Effect.Fill(loop.guard(), array, from, to, value)
              : new Effect.Move(loop.guard(), array, from, to, distance));
    }
    return true;
  }

  private static List<Effect> split(List<Effect> effects, Storage.Array array) {
    List<Span> whole = new ArrayList<>();
    for (Effect effect : Effects.all(effects)) {
      if (effect instanceof Effect.Move move && move.array().equals(array)) {
        whole.add(Span.touched(move.from(), move.to(), move.distance()));
      } else if (effect instanceof MemoryAccess access
          && access.storage().equals(array)
          && !(access.offset().isConstant()
              && Long.compareUnsigned(access.offset().bits(), array.size()) < 0)) {
        return effects;
      }
    }
    TreeSet<Long> cuts = new TreeSet<>(List.of(0L, array.size()));
    whole.forEach(span -> cuts.addAll(List.of(span.from, span.to)));
    cuts.removeIf(cut -> whole.stream().anyMatch(span -> span.from < cut && cut < span.to));
    TreeMap<Long, Storage.Array> parts = new TreeMap<>();
    cuts.headSet(array.size())
        .forEach(
            cut ->
                parts.put(
                    cut,
                    new Storage.Array(
                        array.variable(),
                        array.part() + "@" + cut,
                        array.cell(),
                        requireNonNull(cuts.higher(cut)) - cut)));
    return Effects.rewrite(
        effects,
        effect -> {
          if (effect instanceof MemoryAccess access && access.storage().equals(array)) {
            Map.Entry<Long, Storage.Array> part =
                requireNonNull(parts.floorEntry(access.offset().bits()));
            return List.of(
                access.to(
                    new MemoryAccess.Place(
                        part.getValue(), access.offset().plus(-part.getKey()), 1)));
          }
          if (effect instanceof Effect.Move move && move.array().equals(array)) {
            Map.Entry<Long, Storage.Array> part = requireNonNull(parts.floorEntry(move.from()));
            return List.of(
                new Effect.Move(
                    move.guard(),
                    part.getValue(),
                    move.from() - part.getKey(),
                    move.to() - part.getKey(),
                    move.distance()));
          }
          return effect instanceof Effect.Fill fill && fill.array().equals(array)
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
