package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.transform.Window;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Makes the kernel that runs a stage in one work-item, until a ring stops it, its fuel is spent, or
 * it reaches a loop that chunks can run. It saves each variable where that is defined, so its code
 * grows no faster than the stage's.
 *
 * <pre>
 * %a = read c   =>   if %moved == $limit: note the point and the reason, and exit
 *                    %a = load @ring[%moved]
 *                    store @frame[0] = %a
 * </pre>
 */
public final class Stepper extends Resumption {
  public static final String NAME = "sluice_step";

  private static final int VALUES_PER_FUEL = 16;

  private final List<ChunkLayout> loops;
  private final Map<Port, RingEnd> rings = new LinkedHashMap<>();
  private final Map<Port, Value> limits = new HashMap<>();
  private final Builder.Register stoppedAt = out.register("point", LONG);
  private final Builder.Register reason = out.register("reason", Value.of(Suspension.ENDED.code()));
  private final Builder.Register fuel = out.register("fuel", job.get(out, Job.FUEL));
  private final Builder.Register grace = out.register("grace", job.get(out, Job.GRACE));
  private final Value hot = job.get(out, Job.HOT);

  private Stepper(StageLayout stage, List<ChunkLayout> loops) {
    super(stage, stage.points);
    this.loops = loops;
  }

  public static ArrayPlacement.Unplaced of(StageLayout stage, List<ChunkLayout> loops) {
    return new Stepper(stage, loops).kernel();
  }

  private ArrayPlacement.Unplaced kernel() {
    for (Port port : stage.ports) {
      rings.put(port, new RingEnd(out, stage, port, Value.of(UINT, 0)));
      limits.put(port, job.get(out, Job.End.LIMIT.of(stage.ports.indexOf(port))));
    }
    Map<Window, Frame.At> homes = new LinkedHashMap<>();
    stage.windows.values().forEach(window -> homes.put(window, stage.trueState()));
    loadWindows(homes);
    out.block(() -> resumeAt(job.get(out, Job.SITE), stage.form.effects()));
    saveWindows(homes.keySet(), stage.trueState());
    rings.forEach((port, ring) -> job.set(out, stage.moved(port), ring.moved.get()));
    job.set(out, Job.SITE, stoppedAt.get());
    job.set(out, Job.REASON, reason.get());
    job.set(out, Job.FUEL, fuel.get());
    job.set(out, Job.GRACE, grace.get());
    return new ArrayPlacement.Unplaced(
        new Kernel(NAME, 0, out.effects()), new ArrayPlacement(homes));
  }

  @Override
  Optional<MemoryAccess.Place> saved(Value variable) {
    return stage.state.has(variable)
        ? Optional.of(stage.trueState().place(variable))
        : Optional.empty();
  }

  @Override
  void defined(List<Value> variables) {
    save(variables);
  }

  private void stop(Value condition, int point, Suspension why) {
    out.when(
        condition,
        () -> {
          stoppedAt.set(point);
          reason.set(why.code());
          out.exit();
        });
  }

  private static long price(Effect.Loop loop) {
    List<Value> used = loop.body().stream().flatMap(effect -> effect.uses().stream()).toList();
    return 1L + Value.closure(Generated.concat(used, loop.usesAtEnd())).size() / VALUES_PER_FUEL;
  }

  /** Returns whether chunks wait for their turn at a point. */
  private Value isHot(int point) {
    long chunked =
        IntStream.range(0, loops.size())
            .filter(index -> loops.get(index).ownPoint(point) > 0)
            .mapToLong(index -> 1L << index)
            .sum();
    return hot.apply(Operator.AND, chunked).as(BOOL);
  }

  /** The iteration at which it goes on costs nothing, so each turn makes progress. */
  @Override
  void startIteration(Effect.Loop loop, int point) {
    long price = price(loop);
    out.when(
        isBefore(point),
        () -> {
          stop(fuel.getAndAdd(-price).apply(Operator.LESS, price), point, Suspension.FUEL);
          out.when(
              isHot(point),
              () -> stop(grace.getAndAdd(-1).apply(Operator.LESS, 1), point, Suspension.FUEL));
        });
  }

  /** A short loop goes on with as many iterations as are sure not to stop. */
  @Override
  Ending endIteration(Effect.Loop loop, int point, Ending ending) {
    if (!Sprint.suits(loop)) {
      return ending;
    }
    long price = price(loop);
    Value isHot = isHot(point);
    Value sure = fuel.get().apply(Operator.DIVIDE, price);
    sure = isHot.select(sure.min(grace.get()), sure);
    List<Port> calls = loop.all(Effect.Transfer.class).stream().map(Effect.Transfer::port).toList();
    for (Port port : calls.stream().distinct().toList()) {
      Value left =
          requireNonNull(limits.get(port)).minus(requireNonNull(rings.get(port)).moved.get());
      sure = sure.min(left.as(LONG).apply(Operator.DIVIDE, Collections.frequency(calls, port)));
    }
    Sprint.Outcome outcome = Sprint.write(out, loop, this::value, rings, ending, sure);
    fuel.set(fuel.get().minus(outcome.iterations().times(price)));
    out.when(isHot, () -> grace.set(grace.get().minus(outcome.iterations())));
    return outcome.ending();
  }

  @Override
  void transfer(Effect.Transfer transfer, int point) {
    RingEnd ring = requireNonNull(rings.get(transfer.port()));
    Value moved = ring.moved.get();
    Value isBlocked = moved.equalTo(requireNonNull(limits.get(transfer.port())));
    Runnable move =
        () -> {
          ring.move(this, transfer, moved);
          ring.moved.set(moved.plus(1));
        };
    Value succeeded = transfer.moved();
    if (succeeded == null) {
      stop(isBlocked, point, transfer.port().writes() ? Suspension.FULL : Suspension.EMPTY);
      move.run();
    } else {
      out.when(isBlocked.not(), move);
      // Where the guard fails, both counts are zeros.
      bind(succeeded, ring.moved.get().equalTo(moved).not().as(succeeded.type));
    }
  }
}
