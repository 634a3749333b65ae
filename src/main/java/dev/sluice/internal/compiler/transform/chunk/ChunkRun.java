package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.facts.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.transform.Window;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Makes a kernel in which each work-item runs some ticks of a loop, from and into a state of its
 * own. Chunk 0 is the ticks that the warm-up of chunk 1 passes over, so both start from the true
 * state.
 */
public final class ChunkRun extends Resumption {
  /** The kernel that stores and sends nothing, and the one that does. */
  public static final String DRY = "sluice_dry_run";

  public static final String REAL = "sluice_real_run";

  private final ChunkLayout layout;
  private final ChunkedLoop facts;
  private final boolean isReal;
  private final Value item = new Input.WorkItem(BuiltIn.GET_GLOBAL_ID, 0).value();

  /** The state of the chunk that is being run. */
  private Frame.At own;

  private final Map<Window, Frame.At> homes = new LinkedHashMap<>();
  private final Map<Port, RingEnd> rings = new LinkedHashMap<>();
  private final Map<Port, StagedRingEnd> staged = new LinkedHashMap<>();
  private final Builder.Register left = out.register("left", UINT);
  private final Builder.Register fuel = out.register("fuel", LONG);
  private final Builder.Register stoppedAt = out.register("point", UINT);

  private ChunkRun(ChunkLayout layout, boolean isReal, DeviceModel device) {
    super(layout.stage, layout.facts.points);
    this.layout = layout;
    this.isReal = isReal;
    facts = layout.facts;
    own = layout.state(Role.STATES_START.value(), item, device);
    for (Storage.Array array : Effects.arrays(List.of(facts.loop))) {
      homes.put(
          requireNonNull(stage.windows.get(array)),
          facts.arrays.contains(array) ? own : stage.trueState());
    }
  }

  public static ArrayPlacement.Unplaced of(ChunkLayout layout, boolean isReal, DeviceModel device) {
    ChunkRun run = new ChunkRun(layout, isReal, device);
    if (isReal && Abreast.suits(layout.facts, device)) {
      run.writeAbreast(device);
    } else {
      run.out.block(() -> run.write(run.item, Value.of(0), device));
    }
    return new ArrayPlacement.Unplaced(
        new Kernel(isReal ? REAL : DRY, 0, run.out.effects()), new ArrayPlacement(run.homes));
  }

  /** A work-item ends each of the chunks that it has begun side by side. */
  private void writeAbreast(DeviceModel device) {
    // The loop changes no array, but it may read one that an earlier loop has shifted.
    loadWindows(homes);
    Abreast.Share share = Abreast.write(out, layout, item, device);
    out.count(
        item,
        item.plus(share.chunks()),
        chunk -> {
          own = layout.state(Role.STATES_START.value(), chunk, device);
          stoppedAt.set(0);
          out.block(() -> write(chunk, share.ticks(), device));
        });
  }

  /** Writes the ticks of a chunk, but for so many that have run. */
  private void write(Value chunk, Value done, DeviceModel device) {
    out.when(chunk.apply(Operator.GREATER_EQUAL, job.get(out, Job.CHUNKS)), out::exit);
    Value round = Role.ROUND.value().as(UINT);
    out.when(
        round.as(BOOL), () -> out.when(own.get(out, Job.FAILED).equalTo(round).not(), out::exit));
    Value point = own.get(out, Job.SITE);
    out.when(point.equalTo(0), out::exit);
    loadSettings(layout.settings(List.of(facts.loop)));
    Value warmUp = job.get(out, Job.WARM_UP);
    Value length = job.get(out, Job.LENGTH);
    Value rest = job.get(out, Job.TICKS).minus(warmUp).minus(chunk.plus(-1).times(length));
    left.set(
        Role.WARMING
            .value()
            .as(BOOL)
            .select(
                chunk.equalTo(0).select(Value.of(0), warmUp),
                chunk.equalTo(0).select(warmUp, length.min(rest).minus(done))));
    fuel.set(job.get(out, Job.FUEL));
    facts.ports.forEach(
        port -> rings.put(port, new RingEnd(out, stage, port, own.get(out, stage.moved(port)))));
    staged.putAll(
        StagedRingEnd.allOf(
            out,
            layout,
            rings.values().stream().filter(ring -> isReal || !ring.port.writes()).toList(),
            device));
    loadWindows(homes);
    out.block(() -> resumeAt(point, List.of(facts.loop)));
    own.set(out, Job.SITE, stoppedAt.get());
    staged.values().forEach(StagedRingEnd::finish);
    rings.forEach((port, ring) -> own.set(out, stage.moved(port), ring.moved.get()));
    saveWindows(layout.windows, own);
  }

  @Override
  Optional<MemoryAccess.Place> saved(Value variable) {
    return layout.chunk.has(variable) ? Optional.of(own.place(variable)) : Optional.empty();
  }

  @Override
  void perform(Effect effect) {
    if (isReal || !effect.isVisibleStore()) {
      super.perform(effect);
    }
  }

  @Override
  void startIteration(Effect.Loop loop, int point) {
    if (facts.tickPoints.contains(point)) {
      out.when(
          left.getAndAdd(-1).equalTo(0),
          () -> {
            save(facts.points.live(point));
            stoppedAt.set(point);
            out.exit();
          });
    } else if (!isReal || !facts.runsTwice) {
      // A loop that a guess steers may never end. The second of two runs repeats one that has
      // ended.
      out.when(fuel.getAndAdd(-1).apply(Operator.LESS, 1), out::exit);
    }
  }

  @Override
  void transfer(Effect.Transfer transfer, int point) {
    if (transfer.polls()) {
      return;
    }
    RingEnd ring = requireNonNull(rings.get(transfer.port()));
    Value moved = ring.moved.getAndAdd(1);
    if (staged.containsKey(ring.port)) {
      staged.get(ring.port).move(this, transfer, moved);
    } else if (isReal || !ring.port.writes()) {
      ring.move(this, transfer, moved);
    }
  }
}
