package dev.sluice.model;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.type.ElementType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * What commands share without a buffer among their arguments: a pipe, a variable, and a stored
 * pointer.
 */
final class HiddenState {
  private static final int CAPACITY = 1024;

  private final World world;
  private final Program program;
  private final Pipe<int[]> pipe;
  private final Deque<Integer> packets = new ArrayDeque<>();
  private final DeviceBuffer<long[]> link;

  /**
   * No failure reaches it, since a kernel that follows pointers would pass that on to all worlds.
   */
  private final Cells target;

  private Set<Cause> pipeSpoiled = Set.of();
  private Set<Cause> totalSpoiled = Set.of();
  private int total;

  HiddenState(World world) {
    this.world = world;
    program = world.program("hidden.cl");
    pipe = world.cl.pipe(INT, CAPACITY);
    link = world.cl.buffer(ElementType.LONG, 1);
    target = world.cells("target", world.cl.buffer(INT, 1));
    world.atClose(pipe::close);
    world.atClose(link::close);
    world.session.pointers.kernel("keep").args(target.real, link).launch();
  }

  List<Choice> choices() {
    return List.of(
        new Choice("variable", 10, this::tally), new Choice("throughPipe", 8, this::throughPipe));
  }

  List<Operation> operations() {
    return List.of(
        new Operation("produce", 8, this::produce),
        new Operation("readPipe", 14, this::readPipe),
        new Operation("writePipe", 4, this::writePipe),
        new Operation("hostVariable", 8, this::hostVariable),
        new Operation("pointer", 8, this::poke));
  }

  private Step tally() {
    Cells x = world.slice(world.any(world.buffers), 8);
    return Step.of(
        "tally(" + x + ")",
        program.kernel("tally").args(x.real),
        () -> x.reading().and(Verdict.inheriting(totalSpoiled)),
        Step.doing(() -> total = 5 * total + x.values()[0]),
        causes -> totalSpoiled = causes);
  }

  private void hostVariable() {
    world.note("read and write total");
    Verdict.inheriting(totalSpoiled)
        .judge(new int[] {total}, () -> program.read("total", ElementType.UINT));
    total = world.random.nextInt();
    totalSpoiled = Set.of();
    program.write("total", ElementType.UINT, new int[] {total});
  }

  private Step producing(Cells x) {
    return Step.of(
        "produce(" + x + ")",
        program.kernel("produce").args(x.real, x.size, pipe),
        () -> x.reading().and(Verdict.inheriting(pipeSpoiled)),
        Step.doing(() -> IntStream.of(x.values()).forEach(packets::add)),
        causes -> pipeSpoiled = causes);
  }

  private boolean hasRoom() {
    return packets.size() <= CAPACITY / 2;
  }

  private void produce() {
    if (hasRoom()) {
      world.launch(producing(world.aligned(world.any(world.buffers), world.size())));
    }
  }

  private Step throughPipe() {
    Cells x = world.aligned(world.any(world.buffers), world.size());
    Cells y = world.slice(world.bufferApartFrom(x), x.size);
    Step consuming =
        Step.of(
            "consume(" + y + ")",
            program.kernel("consume").args(pipe, y.real, y.size),
            () -> Verdict.inheriting(pipeSpoiled),
            Step.doing(() -> y.set(IntStream.generate(packets::remove).limit(y.size).toArray())),
            causes -> {
              pipeSpoiled = causes;
              y.spoil(causes);
            });
    return Step.sequence(world.cl, List.of(producing(x), consuming));
  }

  /** A read of a spoiled pipe throws, and leaves it empty and usable. */
  private void readPipe() {
    int most = world.size();
    world.note("read pipe " + most);
    Verdict verdict = Verdict.inheriting(pipeSpoiled);
    int[] expected =
        IntStream.generate(packets::remove)
            .limit(Math.min(packets.size(), verdict.isGood() ? most : CAPACITY))
            .toArray();
    pipeSpoiled = Set.of();
    verdict.judge(expected, () -> pipe.read(most));
  }

  private void writePipe() {
    if (hasRoom()) {
      int[] values = world.values(world.size());
      world.note("write pipe " + values.length);
      Verdict.inheriting(pipeSpoiled).judge(() -> pipe.write(values));
      IntStream.of(values).forEach(packets::add);
    }
  }

  private void poke() {
    int k = world.random.nextInt();
    world.note("poke");
    world.expect(
        "poke", Verdict.GOOD, world.session.pointers.kernel("poke").args(link, k).launch());
    target.set(new int[] {target.values()[0] + 4096 * k});
    Verdict.GOOD.judge(target.values(), target.real::read);
  }
}
