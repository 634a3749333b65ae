package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.facts.chunk.Accumulator;
import dev.sluice.internal.compiler.facts.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.transform.StoreSinking;
import dev.sluice.internal.compiler.transform.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A loop that is cut into chunks, with the layouts of one chunk's state and of one entry of its
 * plan. Immutable.
 */
public final class ChunkLayout {
  private static final int MOST_LOOPS = 16;

  public final StageLayout stage;
  public final ChunkedLoop facts;
  public final Frame chunk = new Frame();
  public final Frame entry = new Frame();

  /** The windows of the arrays that it changes. */
  final List<Window> windows;

  /** The stepper's number for each of its resume points. */
  private final List<Integer> stepperPoints;

  private ChunkLayout(StageLayout stage, ChunkedLoop facts) {
    this.stage = stage;
    this.facts = facts;
    windows = facts.arrays.stream().map(array -> requireNonNull(stage.windows.get(array))).toList();
    stepperPoints = facts.sources().stream().map(stage.points::number).toList();
    Stream.of(chunk, entry).forEach(frame -> frame.add(Job.SITE, UINT));
    chunk.add(Job.FAILED, UINT);
    for (Port port : facts.ports) {
      chunk.add(stage.moved(port), UINT);
      if (!facts.scannedPorts.contains(port)) {
        entry.add(stage.moved(port), UINT);
      }
    }
    for (Accumulator accumulator : facts.accumulators) {
      chunk.add(accumulator.first(), accumulator.first().type);
      accumulator.variables().forEach(member -> chunk.alias(member, accumulator.first()));
    }
    for (Value variable : facts.variables()) {
      chunk.add(variable, variable.type);
      if (!facts.control.isData(variable)) {
        entry.add(variable, variable.type);
      }
    }
    windows.forEach(chunk::add);
  }

  /**
   * Returns a stage's outermost loops that can be cut, each followed by those in it that change
   * fewer arrays, such as the loop that uses a tile once it is loaded. It adds to {@code obstacles}
   * why the others cannot.
   */
  public static List<ChunkLayout> allOf(StageLayout stage, List<Obstacle> obstacles) {
    List<ChunkedLoop> found = new ArrayList<>();
    find(stage.form.effects(), stage.form.isRelaxed(), Integer.MAX_VALUE, found, obstacles);
    return found.stream().limit(MOST_LOOPS).map(loop -> new ChunkLayout(stage, loop)).toList();
  }

  private static void find(
      List<Effect> effects,
      boolean isRelaxed,
      int arraysAround,
      List<ChunkedLoop> found,
      List<Obstacle> obstacles) {
    for (Effect effect : arraysAround == 0 ? List.<Effect>of() : effects) {
      if (effect instanceof Effect.Loop loop
          && loop.all(Effect.class).stream()
              .anyMatch(inner -> inner instanceof Effect.Transfer || inner.isVisibleStore())) {
        int arrays = arraysAround;
        try {
          // Chunks start within the loop, so they need neither its guard nor its first values.
          List<Effect.Carried> states =
              loop.carried().stream()
                  .map(
                      state ->
                          new Effect.Carried(
                              state.variable(), Value.of(state.first().type, 0), state.next()))
                  .toList();
          Effect.Loop guarded =
              new Effect.Loop(
                  Value.TRUE,
                  states,
                  StoreSinking.apply(SpeculationGuards.apply(loop, isRelaxed), true),
                  loop.again(),
                  loop.results(),
                  loop.at());
          ChunkedLoop fine = new ChunkedLoop(loop, guarded, false, isRelaxed);
          ChunkedLoop rows =
              fine.tickPoints.contains(1) || fine.stores.steerTheLoop()
                  ? null
                  : new ChunkedLoop(loop, guarded, true, isRelaxed);
          if (fine.arrays.size() < arraysAround) {
            found.addAll(
                rows != null && rows.guessedVariables().isEmpty()
                    ? List.of(rows, fine)
                    : List.of(fine));
            arrays = fine.arrays.size();
          }
        } catch (Obstacle e) {
          obstacles.add(e);
        }
        find(loop.body(), isRelaxed, arrays, found, obstacles);
      }
    }
  }

  /**
   * Returns its own number for one of the stepper's resume points, or 0 if no tick starts there.
   */
  public int ownPoint(int stepperPoint) {
    int own = stepperPoints.indexOf(stepperPoint) + 1;
    return facts.tickPoints.contains(own) ? own : 0;
  }

  public int stepperPoint(int ownPoint) {
    return stepperPoints.get(ownPoint - 1);
  }

  /** Returns the numbers of the stage's ports that it uses. */
  public List<Integer> ports() {
    return facts.ports.stream().map(stage.ports::indexOf).toList();
  }

  private long stride(DeviceModel device) {
    return Layout.roundUp(chunk.bytes(), device.cacheLine());
  }

  /** Returns the bytes of one state for each of so many chunks. */
  public long bytes(long chunks, DeviceModel device) {
    return Layout.roundUp(
        Layout.roundUp(chunks, device.lanes()) * stride(device), Layout.LARGEST_ALIGNMENT);
  }

  /** Returns the state of a chunk. Those of work-items in lock-step are interleaved. */
  Frame.At state(Value start, Value number, DeviceModel device) {
    int lanes = device.lanes();
    return new Frame.At(
        chunk,
        Role.STATES.storage(),
        start.plus(number.apply(Operator.AND, -lanes).times(stride(device))),
        lanes,
        number.apply(Operator.AND, lanes - 1));
  }

  /** Returns the variables that are set before the loop, and that some effects use in it. */
  List<Value> settings(List<Effect> using) {
    Set<Value> inside = Effects.defined(List.of(facts.loop));
    return Value.leaves(Effects.uses(using)).stream()
        .filter(leaf -> leaf.isVariable() && !inside.contains(leaf))
        .toList();
  }
}
