package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Lets one thread run the ticks of a few chunks in one loop. In a short recurrence each operation
 * waits for the one before, so a core can run several in the time of one.
 */
final class Abreast {
  private static final int CHUNKS = 4;
  private static final long LARGEST_BODY = 48;

  /** The chunks that a work-item has, from its own on, and the ticks that each of them has run. */
  record Share(Value chunks, Value ticks) {}

  private final Builder out;
  private final ChunkLayout layout;
  private final Effect.Loop loop;

  private Abreast(Builder out, ChunkLayout layout) {
    this.out = out;
    this.layout = layout;
    loop = layout.facts.loop;
  }

  /** No tick of such a loop's batch ends the loop, and all of its state is in its variables. */
  static boolean suits(ChunkedLoop facts, DeviceModel device) {
    return !device.runsInLockStep()
        && !facts.runsTwice
        && !facts.guessedVariables().isEmpty()
        && facts.arrays.isEmpty()
        && facts.cost <= LARGEST_BODY
        && Sprint.suits(facts.loop);
  }

  /** Chunk 0 stays alone, and so do those that fill no group and those that are run again. */
  static Share write(Builder out, ChunkLayout layout, Value item, DeviceModel device) {
    Frame.At job = layout.stage.jobWords();
    Value first = item.plus(-1).apply(Operator.AND, -CHUNKS).plus(1);
    Value isInGroup =
        Value.all(
            List.of(
                Role.ROUND.value().equalTo(0),
                Role.WARMING.value().equalTo(0),
                Value.of(0).lessThan(item),
                first.plus(CHUNKS - 1).lessThan(job.get(out, Job.CHUNKS))));
    Value leads = isInGroup.and(first.equalTo(item));
    Builder.Register ticks = out.register("ticks", LONG);
    out.when(
        leads,
        () -> {
          List<Frame.At> states =
              IntStream.range(0, CHUNKS)
                  .mapToObj(i -> layout.state(Role.STATES_START.value(), item.plus(i), device))
                  .toList();
          Value length = job.get(out, Job.LENGTH);
          Value before = job.get(out, Job.WARM_UP).plus(item.plus(CHUNKS - 2).times(length));
          Value shortest = length.min(job.get(out, Job.TICKS).minus(before));
          Value areAtTicks =
              Value.all(states.stream().map(own -> own.get(out, Job.SITE).equalTo(1)).toList());
          out.when(
              areAtTicks.and(Value.of(0).lessThan(shortest)),
              () -> {
                new Abreast(out, layout).run(states, shortest);
                ticks.set(shortest);
              });
        });
    return new Share(
        leads.select(Value.of(CHUNKS), isInGroup.select(Value.of(0), Value.of(1))), ticks.get());
  }

  private void run(List<Frame.At> states, Value ticks) {
    Map<Value, Value> settings = new HashMap<>();
    for (Value setting : layout.settings(List.of(loop))) {
      settings.put(setting, layout.stage.trueState().get(out, setting));
    }
    Value done = Value.variable(LONG, "done");
    List<Effect.Carried> carried =
        new ArrayList<>(List.of(new Effect.Carried(done, Value.of(0), done.plus(1))));
    List<Effect> body = new ArrayList<>();
    List<Effect.Result> results = new ArrayList<>();
    List<Runnable> saves = new ArrayList<>();
    for (Frame.At own : states) {
      Map<Port, RingEnd> rings = new LinkedHashMap<>();
      for (Port port : layout.facts.ports) {
        RingEnd ring = new RingEnd(out, layout.stage, port, own.get(out, layout.stage.moved(port)));
        rings.put(port, ring);
        saves.add(() -> own.set(out, layout.stage.moved(port), ring.moved.get()));
      }
      Sprint copy =
          new Sprint(
              out, Effects.defined(List.of(loop)), key -> requireNonNull(settings.get(key)), rings);
      loop.states().forEach(state -> copy.bind(state, state.twin()));
      body.addAll(out.nested(() -> copy.copy(loop.body())));
      for (Effect.Carried state : loop.carried()) {
        Value variable = state.variable();
        boolean isLive = layout.chunk.has(variable);
        Value next = copy.value(state.next());
        Value first = isLive ? own.get(out, variable) : Value.of(variable.type, 0);
        carried.add(new Effect.Carried(copy.value(variable), first, next));
        if (isLive) {
          Value last = variable.twin();
          results.add(new Effect.Result(last, next));
          saves.add(() -> own.set(out, variable, last));
        }
      }
    }
    out.add(
        new Effect.Loop(
            Value.TRUE, carried, body, done.plus(1).lessThan(ticks), results, loop.at()));
    saves.forEach(Runnable::run);
  }
}
