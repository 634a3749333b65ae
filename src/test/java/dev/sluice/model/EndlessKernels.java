package dev.sluice.model;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * An autorun kernel that counts, a launched kernel that never ends, and the host's ends of streams.
 */
final class EndlessKernels {
  private final World world;
  private final Sluice cl;
  private final Program program;
  private final Cells table;

  private final List<DeviceBuffer<int[]>> gains;
  private int gainInUse;

  /** The elements that have passed the autorun kernel since it last started. */
  private int count;

  EndlessKernels(World world) {
    this.world = world;
    cl = world.cl;
    program = world.program("endless.cl");
    table = world.cells("table", cl.buffer(INT, 1));
    gains = List.of(cl.buffer(INT, 1), cl.buffer(INT, 1));
  }

  List<Choice> choices() {
    return List.of(
        new Choice("autorun", 25, this::numbered), new Choice("server", 8, this::served));
  }

  List<Operation> operations() {
    return List.of(
        new Operation("servedOneByOne", 4, this::servedOneByOne),
        new Operation("hostReads", 6, this::hostReads),
        new Operation("hostWrites", 6, this::hostWrites));
  }

  private Step numbered() {
    Cells x = world.aligned(world.any(world.buffers), world.size());
    boolean isAligned = !world.oneIn(4);
    Cells y =
        isAligned
            ? world.aligned(world.bufferApartFrom(x), x.size)
            : world.slice(world.bufferApartFrom(x), x.size);
    int shift = world.session.isChecked && world.oneIn(15) ? 1 : 0;
    Step step =
        Step.of(
            "send(" + x + ", shift " + shift + ") | take(" + y + ")",
            cl.pipeline(
                program.kernel("send").args(x.real, x.size, shift),
                program.kernel("take").args(y.real, y.size)),
            x::reading,
            shift != 0
                ? () -> Verdict.failing(Cause.BAD_ACCESS)
                : Step.doing(() -> y.set(IntStream.of(x.values()).map(v -> v + count++).toArray())),
            causes -> {
              count = 0;
              y.spoil(causes);
            });
    // An unaligned slice is copied back by a task of its own.
    return isAligned ? step : step.inParts();
  }

  /** The server sends what its table holds now, and not what it held long ago. */
  private Step served() {
    Cells y = world.aligned(world.any(world.buffers), 8);
    Step setting = PlainCommands.copy(world, world.slice(world.any(world.buffers), 1), table);
    Step sampling =
        Step.of(
            "serve | sample(" + y + ")",
            cl.pipeline(
                program.kernel("serve").args(table.real),
                program.kernel("sample").args(y.real, y.size)),
            table::reading,
            Step.doing(
                () -> y.set(IntStream.generate(() -> table.values()[0]).limit(y.size).toArray())),
            y::spoil);
    return Step.sequence(cl, List.of(setting, sampling));
  }

  /**
   * A server scales what passes it by its gain of that time, whichever way its ends are launched.
   */
  private void servedOneByOne() {
    Cells x = world.slice(world.any(world.buffers), 8);
    Cells y = world.slice(world.bufferApartFrom(x), 8);
    if (!x.reading().and(y.reading()).isGood()) {
      return;
    }
    world.settle();
    KernelCall ask = program.kernel("ask").args(x.real);
    KernelCall hear = program.kernel("hear").args(y.real);
    for (int turn = 0; turn < 3; turn++) {
      int gain = world.random.nextInt(100);
      int rounds = 1 + world.random.nextInt(3);
      int way = world.random.nextInt(4);
      boolean relaunches = turn == 0 || world.oneIn(3);
      world.note(
          "gain "
              + gain
              + ", "
              + rounds
              + "*{ask("
              + x
              + "); hear("
              + y
              + ")} way "
              + way
              + ", relaunch "
              + relaunches);
      if (relaunches) {
        gainInUse = 1 - gainInUse;
      }
      gains.get(gainInUse).write(new int[] {gain});
      if (relaunches) {
        program.kernel("amplify").args(gains.get(gainInUse)).launch();
      }
      List<Command> commands =
          switch (way) {
            case 0 -> List.of(cl.sequence(ask, hear).repeat(rounds));
            case 1 -> List.of(hear.repeat(rounds), ask.repeat(rounds));
            case 2 -> Collections.nCopies(rounds, cl.sequence(hear, ask));
            default -> Collections.nCopies(rounds, cl.pipeline(ask, hear));
          };
      commands.forEach(command -> world.expect("served", Verdict.GOOD, command.launch()));
      int[] sums = y.values();
      int[] asked = x.values();
      Arrays.setAll(sums, i -> sums[i] + rounds * gain * asked[i]);
      y.set(sums);
    }
  }

  private void hostReads() {
    Cells x = world.slice(world.any(world.buffers), world.size());
    int rounds = 1 + world.random.nextInt(3);
    world.note(rounds + "*emit(" + x + ")");
    KernelCall emit = program.kernel("emit").args(x.real, x.size);
    int[] expected = Stream.generate(x::values).limit(rounds).flatMapToInt(IntStream::of).toArray();
    try (Pipe<int[]> out = program.io("out", INT, 64)) {
      Event event = (rounds == 1 ? emit : emit.repeat(rounds)).launch();
      x.reading().judge(expected, out::drain);
      x.reading().judge(event::await);
    }
  }

  /** The host may end its stream before the kernel has all that it wants. */
  private void hostWrites() {
    Cells y = world.slice(world.any(world.buffers), world.size());
    int[] values = world.values(y.size - (world.oneIn(6) ? 1 : 0));
    world.note("collect(" + y + ") from " + values.length);
    try (Pipe<int[]> in = program.io("in", INT, 64)) {
      Event event = program.kernel("collect").args(y.real, y.size).launch();
      in.write(values);
      in.end();
      if (values.length == y.size) {
        y.set(values);
        Verdict.GOOD.judge(event::await);
      } else {
        y.spoil(Set.of(Cause.DEADLOCK));
        Verdict.failing(Cause.DEADLOCK).judge(event::await);
      }
    }
  }
}
