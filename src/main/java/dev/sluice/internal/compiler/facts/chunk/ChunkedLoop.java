package dev.sluice.internal.compiler.facts.chunk;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.ResumePoints;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A loop, with the loops in it, that can be cut into chunks. Its iterations are counted in ticks:
 * one for each iteration of a loop that holds no other whose trips are planned, or one for each of
 * its own. Immutable.
 */
public final class ChunkedLoop {
  /** The loop as the stage has it, and as chunks run it. The two have the same variables. */
  public final Effect.Loop source;

  public final Effect.Loop loop;

  /** Whether a tick is a whole iteration of the outer loop, with the loops in it. */
  public final boolean byRows;

  public final ControlSlice control;
  public final ChunkStores stores;

  /** The loops whose trips are planned, and the numbers of those whose iterations are ticks. */
  public final ResumePoints points;

  public final List<Integer> tickPoints;

  /**
   * The ports that it uses, and those of them whose counts depend on data. Its polls do not count,
   * as chunks run only while those find nothing.
   */
  public final List<Port> ports;

  public final List<Port> scannedPorts;

  public final List<Accumulator> accumulators;

  /** The arrays that it changes. */
  public final List<Storage.Array> arrays;

  /** Whether a dry run must come before the one that stores and sends. */
  public final boolean runsTwice;

  /** The values that a tick computes, roughly. */
  public final long cost;

  /** Throws an {@link Obstacle} if the loop cannot be cut. */
  public ChunkedLoop(Effect.Loop source, Effect.Loop loop, boolean byRows, boolean isRelaxed) {
    this.source = source;
    this.loop = loop;
    this.byRows = byRows;
    control = new ControlSlice(loop, isRelaxed);
    points =
        new ResumePoints(
            List.of(loop),
            effect -> effect instanceof Effect.Loop && !control.isInUnplannedLoop(effect));
    tickPoints =
        byRows
            ? List.of(1)
            : points.all().stream()
                .filter(
                    own ->
                        Effects.all(own.body(), Effect.Loop.class).stream()
                            .allMatch(control::isInUnplannedLoop))
                .map(points::number)
                .toList();
    List<Effect.Transfer> transfers =
        loop.all(Effect.Transfer.class).stream().filter(call -> !call.polls()).toList();
    ports = transfers.stream().map(Effect.Transfer::port).distinct().toList();
    List<Effect.Transfer> unplanned =
        transfers.stream().filter(transfer -> !control.isPlanned(transfer)).toList();
    for (Effect.Transfer transfer : unplanned) {
      if (!transfer.port().writes()) {
        throw new Obstacle(
            transfer.at(),
            "the data decides when it reads '" + transfer.port().channel().name() + "'");
      }
    }
    scannedPorts = unplanned.stream().map(Effect.Transfer::port).distinct().toList();
    accumulators =
        loop.carried().stream()
            .filter(state -> control.isData(state.variable()))
            .flatMap(state -> Accumulator.of(loop, state).stream())
            .filter(
                found ->
                    tickPoints.stream()
                        .allMatch(
                            point ->
                                points.live(point).stream()
                                        .filter(found.variables()::contains)
                                        .count()
                                    == 1))
            .toList();
    arrays =
        Effects.arrays(
            loop.all(Effect.class).stream().filter(effect -> effect.changed() != null).toList());
    stores = new ChunkStores(loop, control, accumulators);
    runsTwice =
        stores.needTrueState
            || !scannedPorts.isEmpty()
            || !accumulators.isEmpty()
            || control.isData(loop.again());
    cost = Effects.size(List.of(loop));
  }

  /** Returns the variables that are live at the start of some tick. */
  public List<Value> variables() {
    return tickPoints.stream().flatMap(point -> points.live(point).stream()).distinct().toList();
  }

  public boolean accumulates(Value variable) {
    return accumulators.stream().anyMatch(found -> found.variables().contains(variable));
  }

  /** Returns the variables that a warm-up must get right at the start of a loop's ticks. */
  public List<Value> guessed(int point) {
    return points.live(point).stream()
        .filter(variable -> control.isData(variable) && !accumulates(variable))
        .toList();
  }

  public List<Value> guessedVariables() {
    return tickPoints.stream().flatMap(point -> guessed(point).stream()).distinct().toList();
  }

  /**
   * Returns the state that a warm-up must get right, each part with its place in the source. A seam
   * reports the first part that differs.
   */
  public List<Obstacle> guessed() {
    return Stream.concat(
            guessedVariables().stream()
                .map(Value::declaration)
                .map(variable -> kept(variable.name(), variable.at())),
            arrays.stream().map(array -> kept(array.name(), array.at())))
        .toList();
  }

  private static Obstacle kept(String name, Position at) {
    return new Obstacle(
        at,
        "'" + name + "' carries a value from one iteration to the next, and does not forget it");
  }

  /** Returns the ticks that its longest shift register takes to empty. */
  public long depth() {
    return loop.all(Effect.Move.class).stream()
        .mapToLong(move -> (move.to() - move.from()) / Math.abs(move.distance()))
        .max()
        .orElse(0);
  }

  /** Returns the loops of the stage that its resume points stand for, in their order. */
  public List<Effect.Loop> sources() {
    List<Effect.Loop> loops = Effects.all(List.of(loop), Effect.Loop.class);
    List<Effect.Loop> originals = Effects.all(List.of(source), Effect.Loop.class);
    return IntStream.range(0, loops.size())
        .filter(i -> points.number(loops.get(i)) > 0)
        .mapToObj(originals::get)
        .toList();
  }

  /**
   * Returns whether each chunk is sure to be right at once, as there is nothing to guess and no
   * loop that may run away.
   */
  public boolean isDirect() {
    return !runsTwice
        && arrays.isEmpty()
        && guessedVariables().isEmpty()
        && loop.all(Effect.Loop.class).stream().noneMatch(control::isInUnplannedLoop);
  }

  /** Returns whether a scan must come between its two runs. */
  public boolean scans() {
    return !accumulators.isEmpty() || !scannedPorts.isEmpty();
  }

  /**
   * Returns whether it sends for ever without reading, so that it would fill a ring of any size.
   */
  public boolean isEndlessSource() {
    return source.again().is(1) && ports.stream().allMatch(Port::writes);
  }

  /** Returns whether another loop lies within this one. */
  public boolean holds(ChunkedLoop other) {
    return source.all(Effect.Loop.class).contains(other.source);
  }
}
