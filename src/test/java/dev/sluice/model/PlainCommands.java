package dev.sluice.model;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.Command;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.interop.Interop;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jocl.CL;

/** Kernels without channels, fills, copies and raw calls. */
final class PlainCommands {
  private final World world;
  private final Sluice cl;
  private final Program program;
  private final Cells pinned;

  PlainCommands(World world) {
    this.world = world;
    cl = world.cl;
    program = world.session.plain;
    pinned = world.cells("pinned", cl.pinnedBuffer(INT, World.SIZE));
  }

  List<Choice> choices() {
    return List.of(
        new Choice("scale", 70, this::scale),
        new Choice("accumulate", 70, this::accumulate),
        new Choice("fill", 40, this::fill),
        new Choice("copy", 40, this::copy),
        new Choice("pinned", 10, this::throughPinned),
        new Choice("discard", 15, this::discard),
        new Choice("rawCommand", 10, this::rawCommand));
  }

  List<Operation> operations() {
    return List.of(new Operation("rawFailure", 8, this::rawFailure));
  }

  private Command over(KernelCall call, Cells target) {
    KernelCall whole = call.over(target.size).groupSize(8);
    return world.oneIn(12) && !world.session.isBoard ? whole.stoppable() : whole;
  }

  private Step scale() {
    Cells x = world.slice(world.any(world.buffers), world.size());
    Cells y = world.beside(x);
    int k = world.random.nextInt();
    int shift = world.session.isChecked && world.oneIn(15) ? 1 : 0;
    return Step.of(
        "scale(" + x + ", " + y + ", shift " + shift + ")",
        over(program.kernel("scale").args(x.real, y.real, k, shift), y),
        x::reading,
        shift != 0
            ? () -> Verdict.failing(Cause.BAD_ACCESS)
            : Step.doing(() -> y.set(IntStream.of(x.values()).map(v -> k * v + 1).toArray())),
        y::spoil);
  }

  private Step accumulate() {
    Cells x = world.slice(world.any(world.buffers), world.size());
    Cells y = world.beside(x);
    return Step.of(
        "accumulate(" + x + ", " + y + ")",
        over(program.kernel("accumulate").args(x.real, y.real), y),
        () -> x.reading().and(y.reading()),
        Step.doing(
            () -> {
              int[] added = x.values();
              int[] sums = y.values();
              Arrays.setAll(sums, i -> 3 * sums[i] + added[i]);
              y.set(sums);
            }),
        y::spoil);
  }

  /** Returns a step that sets the counter's flag at each fourth call. */
  Step tick() {
    Cells counter = world.counter;
    return Step.of(
        "tick",
        program.kernel("tick").args(counter.real),
        counter::reading,
        Step.doing(
            () -> {
              int count = counter.values()[0] + 1;
              counter.set(new int[] {count, count % 4 == 0 ? 1 : 0});
            }),
        counter::spoil);
  }

  private Step fill() {
    Cells y = world.slice();
    int[] values = new int[y.size];
    Arrays.fill(values, world.random.nextInt());
    return Step.of(
        "fill(" + y + ")",
        cl.fill(y.real, values[0]),
        () -> Verdict.GOOD,
        Step.doing(() -> y.overwrite(values)),
        y::spoil);
  }

  private Step copy() {
    Cells x = world.slice(world.any(world.buffers), world.size());
    return copy(world, x, world.beside(x));
  }

  static Step copy(World world, Cells x, Cells y) {
    return Step.of(
        "copy(" + x + ", " + y + ")",
        world.cl.copy(x.real, y.real),
        x::reading,
        Step.doing(() -> y.overwrite(x.values())),
        y::spoil);
  }

  private Step throughPinned() {
    Cells slice = world.slice();
    Cells part = pinned.slice(0, slice.size);
    return world.oneIn(2) ? copy(world, slice, part) : copy(world, part, slice);
  }

  private Step discard() {
    Cells y = world.slice(world.any(world.buffers), world.size());
    int k = world.random.nextInt();
    return Step.of(
            "discardAndSet(" + y + ")",
            cl.sequence(cl.discard(y.real), over(program.kernel("set").args(y.real, k), y)),
            () -> Verdict.GOOD,
            Step.doing(() -> y.overwrite(IntStream.range(0, y.size).map(i -> k + i).toArray())),
            y::spoil)
        .inParts();
  }

  private Step rawCommand() {
    Cells x = world.any(world.buffers);
    Cells y = world.bufferApartFrom(x);
    boolean fails = world.oneIn(5);
    return Step.of(
        "raw(" + x + ", " + y + ", fails " + fails + ")",
        Interop.calls(cl, "a raw copy")
            .reads(x.real)
            .writes(y.real)
            .command(
                raw -> {
                  if (fails) {
                    throw new IllegalStateException("planted");
                  }
                  CL.clEnqueueCopyBuffer(
                      raw.queue(),
                      raw.memory(x.real),
                      raw.memory(y.real),
                      0,
                      0,
                      4L * x.size,
                      0,
                      null,
                      null);
                }),
        () -> x.reading().and(y.reading()),
        fails ? () -> Verdict.failing(Cause.RAW_CALLS) : Step.doing(() -> y.set(x.values())),
        y::spoil);
  }

  private void rawFailure() {
    Cells y = world.oneIn(10) ? world.counter : world.any(world.buffers);
    world.note("rawFailure " + y);
    Event event =
        Interop.calls(cl, "a planted failure")
            .writes(y.real)
            .launch(
                raw -> {
                  throw new IllegalStateException("planted");
                });
    Verdict verdict = y.reading().isGood() ? Verdict.failing(Cause.RAW_CALLS) : y.reading();
    y.spoil(verdict.causes());
    world.expect("rawFailure " + y, verdict, event);
  }
}
