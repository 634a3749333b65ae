package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Splits an array whose loops step over every n-th cell into n arrays. So a shift along the first
 * dimension of {@code a[64][2]} becomes a shift of neighbours.
 *
 * <pre>
 * store @a[%k * 2 + 1] = load @a[%k * 2 + 3]   =>   store @a.1[%k] = load @a.1[%k + 1]
 * </pre>
 */
final class Deinterleaving {
  private static final long MOST_PARTS = 4096;

  private Deinterleaving() {}

  /** Returns nothing unless counters with known ends are all that moves the array's accesses. */
  static Optional<List<Effect>> apply(List<Effect> effects, Storage.Array array) {
    Map<Value, Interval> counters = new HashMap<>();
    for (Effect.Loop loop : Effects.all(effects, Effect.Loop.class)) {
      InductionVariable.trips(loop, value -> null)
          .ifPresent(
              trips ->
                  InductionVariable.of(loop, new Ranges())
                      .forEach(
                          counter ->
                              counters.put(
                                  counter.variable(), counter.during(new Interval(0, trips - 1)))));
    }
    long parts = 0;
    for (Effect effect : Effects.all(effects)) {
      if (effect instanceof MemoryAccess access && access.storage().equals(array)) {
        for (Map.Entry<Value, Long> term : Linear.modular(access.offset()).factors().entrySet()) {
          if (!counters.getOrDefault(term.getKey(), Interval.ANY).fits(Type.Scalar.SHORT)
              || Math.abs(term.getValue()) > MOST_PARTS) {
            return Optional.empty();
          }
          parts = BigInteger.valueOf(parts).gcd(BigInteger.valueOf(term.getValue())).longValue();
        }
      } else if (effect instanceof Effect.Move move && move.array().equals(array)) {
        return Optional.empty();
      }
    }
    long count = parts;
    return count <= 1 || count > array.size()
        ? Optional.empty()
        : Optional.of(Effects.rewrite(effects, effect -> split(effect, array, count)));
  }

  private static List<? extends Effect> split(Effect effect, Storage.Array array, long parts) {
    if (effect instanceof MemoryAccess access && access.storage().equals(array)) {
      Linear<Value> cell = Linear.modular(access.offset());
      long constant = Integers.wrap(INT, cell.constant());
      Value offset = Value.of(Math.floorDiv(constant, parts));
      for (Map.Entry<Value, Long> term : cell.factors().entrySet()) {
        offset = term.getKey().as(LONG).times(term.getValue() / parts).plus(offset);
      }
      return List.of(
          access.to(
              new MemoryAccess.Place(
                  part(array, parts, Math.floorMod(constant, parts)), offset, 1)));
    }
    return effect instanceof Effect.Fill fill && fill.array().equals(array)
        ? LongStream.range(0, parts)
            .mapToObj(
                part ->
                    new Effect.Fill(
                        fill.guard(),
                        part(array, parts, part),
                        below(fill.from(), parts, part),
                        below(fill.to(), parts, part),
                        fill.value()))
            .filter(own -> own.from() < own.to())
            .toList()
        : List.of(effect);
  }

  /** Returns how many cells of a part lie before a cell of the array. */
  private static long below(long cell, long parts, long part) {
    return (cell + parts - 1 - part) / parts;
  }

  private static Storage.Array part(Storage.Array array, long parts, long part) {
    return new Storage.Array(
        array.variable(),
        array.part() + "%" + part,
        array.cell(),
        below(array.size(), parts, part));
  }
}
