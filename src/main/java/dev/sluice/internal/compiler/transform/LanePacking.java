package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.transform.AccessJoining.MOST_LANES;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Computes the neighbours that an iteration stores as one vector, and likewise the cells of an
 * array that a loop carries. A design for an FPGA moves several lanes in each iteration. A CPU's
 * driver would scatter each lane of several iterations, and would update a row of cells one by one.
 *
 * <pre>
 * store @y[%i] = (load @x[%i]) * %a            =>   store @y[%i] = (float2 load @x[%i]) * (%a, %a)
 * store @y[%i + 4] = (load @x[%i + 4]) * %a
 * </pre>
 */
public final class LanePacking {
  private static final int FEWEST_LANES = 4;

  /** The driver does better with fewer cells, as it can make vectors of several iterations. */
  private static final int FEWEST_CELLS = 8;

  private boolean hasPacked;

  private LanePacking() {}

  /** Leaves the effects as they are unless it finds something to pack. */
  public static List<Effect> apply(List<Effect> effects) {
    if (Effects.all(effects, MemoryAccess.Store.class).size() < FEWEST_LANES
        && Effects.all(effects, Effect.Loop.class).stream().allMatch(own -> rows(own).isEmpty())) {
      return effects;
    }
    LanePacking pass = new LanePacking();
    List<Effect> packed =
        Effects.rewrite(AccessJoining.unaligned(effects), effect -> List.of(pass.packed(effect)));
    return pass.hasPacked ? packed : effects;
  }

  private Effect packed(Effect effect) {
    if (effect instanceof MemoryAccess.Store store
        && store.value().op instanceof Op.Vector vector
        && vector.operands().size() >= FEWEST_LANES) {
      hasPacked = true;
      Value value = new Lanes().pack(vector.operands());
      return cost(List.of(value)) < cost(List.of(store.value()))
          ? new MemoryAccess.Store(store.guard(), store.place(), value, store.at())
          : store;
    }
    if (effect instanceof Effect.Loop loop && !rows(loop).isEmpty()) {
      Effect.Loop other = withVectors(loop);
      if (2 * cost(other) < cost(loop)) {
        hasPacked = true;
        return other;
      }
    }
    return effect;
  }

  /** Returns the states of a loop that come from one array, in parts that each fit a vector. */
  private static List<List<Effect.Carried>> rows(Effect.Loop loop) {
    Map<List<Object>, List<Effect.Carried>> arrays =
        loop.carried().stream()
            .filter(state -> state.variable().type instanceof Type.Scalar)
            .filter(state -> state.variable().type != Type.Scalar.BOOL)
            .filter(state -> state.variable().type != Type.Scalar.HALF)
            .collect(
                Collectors.groupingBy(
                    state -> List.of(state.variable().declaration().name(), state.variable().type),
                    LinkedHashMap::new,
                    Collectors.toList()));
    List<List<Effect.Carried>> rows = new ArrayList<>();
    for (List<Effect.Carried> cells : arrays.values()) {
      for (int from = 0; from + FEWEST_CELLS - 1 <= cells.size(); from += MOST_LANES) {
        rows.add(cells.subList(from, Math.min(cells.size(), from + MOST_LANES)));
      }
    }
    return rows;
  }

  /** Returns a value of each cell in a row. The last fills up the vector. */
  private static List<Value> padded(
      List<Effect.Carried> row, Function<Effect.Carried, Value> part) {
    return IntStream.range(0, Integer.highestOneBit(2 * row.size() - 1))
        .mapToObj(lane -> part.apply(row.get(Math.min(lane, row.size() - 1))))
        .toList();
  }

  /** The body takes single cells from the vectors, as it comes before their next values. */
  private static Effect.Loop withVectors(Effect.Loop loop) {
    Lanes inBody = new Lanes();
    Lanes atEnd = new Lanes();
    Map<Value, List<Effect.Carried>> vectors = new LinkedHashMap<>();
    List<Effect.Carried> others = new ArrayList<>(loop.carried());
    for (List<Effect.Carried> row : rows(loop)) {
      List<Value> cells = row.stream().map(Effect.Carried::variable).toList();
      Op.Variable declared = cells.get(0).declaration();
      Type type = Value.vector(padded(row, Effect.Carried::variable)).type;
      Value vector = Value.variable(type, declared.name(), declared.at());
      inBody.place(cells, vector);
      atEnd.place(cells, vector);
      vectors.put(vector, row);
      others.removeAll(row);
    }
    List<Effect.Carried> carried = new ArrayList<>();
    vectors.forEach(
        (vector, row) ->
            carried.add(
                new Effect.Carried(
                    vector,
                    Value.vector(padded(row, Effect.Carried::first)),
                    atEnd.pack(padded(row, Effect.Carried::next)))));
    for (Effect.Carried state : others) {
      carried.add(new Effect.Carried(state.variable(), state.first(), atEnd.reusing(state.next())));
    }
    return new Effect.Loop(
        loop.guard(),
        carried,
        Effects.rewrite(
            loop.body(), own -> List.of(own.map(inBody.reusing(own.guard()), inBody::reusing))),
        atEnd.reusing(loop.again()),
        loop.results().stream()
            .map(result -> new Effect.Result(result.variable(), atEnd.reusing(result.last())))
            .toList(),
        loop.at());
  }

  private static long cost(Effect.Loop loop) {
    List<Value> used = new ArrayList<>(Effects.uses(loop.body()));
    used.addAll(loop.usesAtEnd());
    return cost(used);
  }

  /** Estimates the instructions. A vector takes one for each scalar or vector that it draws on. */
  private static long cost(Collection<Value> values) {
    long cost = 0;
    for (Value value : Value.closure(values)) {
      if (value.op instanceof Op.Vector) {
        cost +=
            value.operands.stream()
                .filter(part -> !part.isConstant())
                .map(part -> part.op instanceof Op.Lane lane ? lane.vector() : part)
                .distinct()
                .count();
      } else if (!value.operands.isEmpty() && !(value.op instanceof Op.Lane)) {
        cost += 1 + value.operands.stream().filter(part -> part.op instanceof Op.Lane).count();
      }
    }
    return cost;
  }
}
