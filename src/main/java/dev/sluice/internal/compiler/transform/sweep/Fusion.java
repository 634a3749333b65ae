package dev.sluice.internal.compiler.transform.sweep;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.ReductionOperator;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.facts.nest.CarriedStates;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.LoopNest;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * Makes one loop of a flat loop and of the stages that feed it. Its iterations depend on nothing
 * but their numbers, apart from what reductions gather. Channels become rings, or vanish. No two
 * arguments of a stage may overlap.
 *
 * <pre>
 * feed:  loop (%i = 0) { write c = load @x[%i] }              loop (%n = 0) {
 * slope: loop (%i = 0, %last = 0) {                             %now = load @x[%n]
 *          %now = read c                                 =>     if %n > 0: %last = load @x[%n - 1]
 *          store @y[%i] = %now - %last }                        store @y[%n] = %now - %last }
 * </pre>
 */
public final class Fusion {
  private static final long MOST_NARROW = 1 << 30;
  private static final int SECTOR = 16;

  /** An inner loop counts as so many values. */
  private static final long LOOP_COST = 1024;

  /** A reduction: what an iteration adds, and the variable that has the total after the loop. */
  record Sum(ReductionOperator operator, Value gathered, Value total) {}

  final List<Member> members;
  final FlatLoop flat;

  /** The number of an iteration, and what one does. */
  final Value number;

  final List<Effect> body;
  final List<Sum> sums = new ArrayList<>();

  /** What follows the loop. */
  final List<Effect> finish;

  private final DeviceModel device;
  private final List<Port> ports;
  private final Map<Port, Long> history = new HashMap<>();
  private final long iterationsUsed;

  /** Throws an {@link Obstacle} if some state cannot be computed again. */
  public Fusion(Member driver, DeviceModel device) {
    this.device = device;
    members = driver.withFeeders();
    flat = driver.loop();
    ports =
        flat.traffic.keySet().stream().filter(port -> !driver.feeds().containsKey(port)).toList();
    IterationNumbers numbers =
        new IterationNumbers(
            members.stream().map(Member::loop).allMatch(Fusion::isNarrow) ? INT : LONG);
    number = Value.variable(numbers.type(), "iteration");
    Recomputation loop = new Recomputation(numbers, members, ports, number);
    body = body(loop);
    iterationsUsed = loop.iterationsUsed();
    finish = flat.nest.after.isEmpty() ? List.of() : finish(numbers);
  }

  private static boolean isNarrow(FlatLoop loop) {
    return loop.nest.total <= MOST_NARROW
        && loop.traffic.keySet().stream().allMatch(port -> loop.moved(port) <= MOST_NARROW);
  }

  /**
   * All loads come before all stores, as one iteration may load and then store the same element.
   */
  private List<Effect> body(Recomputation code) {
    Recomputation.Iteration now = code.at(members.get(0), number, 0);
    List<Effect> stores = new ArrayList<>();
    flat.nest.steps.forEach(step -> stores.addAll(stores(now, step, now::position)));
    flat.states.reductions.forEach(
        reduction ->
            sums.add(
                new Sum(
                    reduction.operator(),
                    now.of(reduction.gathered()),
                    reduction.state().variable().twin())));
    history.putAll(code.history);
    return Slice.of(Generated.concat(code.effects, stores), Effect::isVisibleStore, gathered());
  }

  private List<Effect> finish(IterationNumbers numbers) {
    Value last = numbers.known(flat.nest.total - 1);
    Recomputation code = new Recomputation(numbers, members, ports, last);
    Recomputation.Iteration now = code.at(members.get(0), last, 1);
    for (int i = 0; i < sums.size(); i++) {
      CarriedStates.State state = flat.states.reductions.get(i).state();
      code.totals.put(
          state.next(), sums.get(i).operator.apply(now.of(state.first()), sums.get(i).total));
    }
    List<Effect> stores = new ArrayList<>();
    for (Effect effect : flat.nest.after) {
      stores.addAll(
          stores(
              now,
              new LoopNest.Step(effect, 0, true),
              write -> {
                FlatLoop.Traffic traffic = requireNonNull(flat.traffic.get(write.port()));
                return numbers.known(
                    traffic.moved(flat.nest.total) + Recomputation.place(traffic.after(), write));
              }));
    }
    code.history.forEach((port, elements) -> history.merge(port, elements, Math::max));
    return Generated.concat(code.effects, stores);
  }

  private List<? extends Effect> stores(
      Recomputation.Iteration now, LoopNest.Step step, Function<Effect.Transfer, Value> position) {
    if (step.effect() instanceof Effect.Store store && store.isVisibleStore()) {
      return List.of(
          new Effect.Store(
              now.happens(step), now.place(store.place()), now.of(store.value()), store.at()));
    }
    if (step.effect() instanceof Effect.Report report) {
      return List.of(
          new Effect.Report(
              now.happens(step),
              now.storage(report.records()),
              report.fields().stream().map(now::of).toList()));
    }
    if (!(step.effect() instanceof Effect.Transfer write) || !write.port().writes()) {
      return List.of();
    }
    List<Effect.Piece> pieces =
        write.pieces().stream()
            .map(piece -> new Effect.Piece(piece.offset(), now.of(piece.value())))
            .toList();
    Effect.Place element =
        Sweep.element(ports.indexOf(write.port()), write.port(), position.apply(write));
    return (device.runsInLockStep() ? whole(pieces, write.port().bytes()) : pieces)
        .stream()
            .map(
                piece ->
                    new Effect.Store(
                        now.happens(step), element.plus(piece.offset()), piece.value(), write.at()))
            .toList();
  }

  /**
   * Returns an element's pieces so that they cover all its bytes, with small ones joined into
   * words. A GPU must read a sector of its memory before it can write a part of it.
   */
  private static List<Effect.Piece> whole(List<Effect.Piece> pieces, long bytes) {
    if (bytes % SECTOR != 0
        || pieces.stream().mapToLong(piece -> Storage.bytes(piece.value().type)).sum() == bytes
        || pieces.stream()
            .anyMatch(
                piece ->
                    piece.offset() % Storage.bytes(piece.value().type) != 0
                        || (Storage.bytes(piece.value().type) < 4 && !piece.value().isInteger()))) {
      return pieces;
    }
    Map<Long, Value> words = new TreeMap<>();
    LongStream.range(0, bytes / 4).forEach(word -> words.put(4 * word, Value.of(UINT, 0)));
    List<Effect.Piece> result = new ArrayList<>();
    for (Effect.Piece piece : pieces) {
      Value value = piece.value();
      int size = Storage.bytes(value.type);
      if (size > 4 || value.type.lanes() == 3) {
        words
            .keySet()
            .removeIf(offset -> offset >= piece.offset() && offset < piece.offset() + size);
        result.add(piece);
      } else {
        Value bits =
            size == 4
                ? Value.call(UINT, "as_uint", List.of(value))
                : value.as(Type.Scalar.integer(size, true)).as(UINT);
        words.merge(
            piece.offset() & -4,
            bits.apply(Operator.SHIFT_LEFT, piece.offset() % 4 * 8),
            Value::or);
      }
    }
    words.forEach((offset, word) -> result.add(new Effect.Piece(offset, word)));
    return result;
  }

  List<Value> gathered() {
    return sums.stream().map(Sum::gathered).toList();
  }

  /** Returns the loop and what follows it, as one work-item would run them. */
  public List<Effect> effects() {
    List<Effect.Carried> states =
        new ArrayList<>(
            List.of(new Effect.Carried(number, Value.of(number.type, 0), number.plus(1))));
    List<Effect.Result> results = new ArrayList<>();
    for (Sum sum : sums) {
      Value state = sum.total.twin();
      Value next = sum.operator.apply(state, sum.gathered);
      states.add(new Effect.Carried(state, sum.operator.neutral(state.type), next));
      results.add(new Effect.Result(sum.total, next));
    }
    return Generated.concat(
        List.of(
            new Effect.Loop(
                Value.TRUE,
                states,
                body,
                number.plus(1).lessThan(Sweep.known(number.type, flat.nest.total)),
                results,
                flat.form.kernel().at())),
        finish);
  }

  /** Returns in how many of its iterations the driver computes something for one of them. */
  public long iterationsUsed() {
    return iterationsUsed;
  }

  /** Returns the values that an iteration computes, roughly. */
  public long cost() {
    return (long) Value.closure(Generated.concat(Effects.uses(body), gathered())).size()
        + body.size()
        + LOOP_COST * Effects.all(body, Effect.Loop.class).size();
  }

  List<Sweep.Ring> rings() {
    return ports.stream()
        .map(
            port -> {
              FlatLoop.Traffic traffic = requireNonNull(flat.traffic.get(port));
              return new Sweep.Ring(
                  port,
                  Generated.concat(traffic.transfers(), traffic.after()).get(0).at(),
                  steps -> steps > flat.nest.total ? flat.moved(port) : traffic.moved(steps),
                  Math.max(traffic.transfers().size(), traffic.after().size()),
                  history.getOrDefault(port, 0L));
            })
        .toList();
  }

  /** Returns what is known of values in some iterations. */
  Ranges during(Interval iterations) {
    return new Ranges(
        value ->
            value.equals(number)
                ? iterations
                : value.input() instanceof Input.Known known
                    ? Interval.of(known.number())
                    : value.input() instanceof Input.Argument argument
                        ? members.get(argument.stage()).loop().inputs.apply(value)
                        : null);
  }
}
