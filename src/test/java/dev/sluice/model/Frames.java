package dev.sluice.model;

import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.DependencyException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Kernels on one channel, as pipelines and one by one. */
final class Frames {
  private final World world;
  private final Sluice cl;
  private final Program program;

  /** What earlier launches have left in the channel. */
  private final Deque<Integer> channel = new ArrayDeque<>();

  Frames(World world) {
    this.world = world;
    cl = world.cl;
    program = world.program("frames.cl");
  }

  List<Choice> choices() {
    // Native channels between two cores are slow.
    return List.of(new Choice("pipeline", world.session.isBoard ? 4 : 35, () -> pipeline(0)));
  }

  List<Operation> operations() {
    return world.session.isBoard
        ? List.of()
        : List.of(
            new Operation(
                "unevenPipeline",
                6,
                () -> world.launch(pipeline(channel.size() > 100 || world.oneIn(2) ? -4 : 4))),
            new Operation("oneByOne", 12, this::oneByOne),
            new Operation("twoLoops", 2, this::twoLoops));
  }

  private KernelCall put(Cells x, int count, int shift) {
    return program.kernel("put").args(x.real, count, shift);
  }

  private KernelCall add(Cells y, int count) {
    return program.kernel("add").args(y.real, count);
  }

  /** The writer sends {@code surplus} elements more than the reader takes. */
  private Step pipeline(int surplus) {
    Cells x = world.aligned(world.any(world.buffers), world.size());
    Cells y = world.aligned(world.bufferApartFrom(x), x.size);
    int sent = x.size + Math.min(0, surplus);
    int taken = x.size - Math.max(0, surplus);
    int shift = surplus == 0 && world.session.isChecked && world.oneIn(15) ? 1 : 0;
    return Step.of(
        "put(" + x + ", " + sent + ", shift " + shift + ") | add(" + y + ", " + taken + ")",
        cl.pipeline(put(x, sent, shift), add(y, taken)),
        () -> x.reading().and(shift == 0 ? y.reading() : y.reading().orElse(Cause.BAD_ACCESS)),
        () -> shift != 0 ? Verdict.failing(Cause.BAD_ACCESS) : pass(x, sent, y, taken),
        causes -> {
          channel.clear();
          y.spoil(causes);
        });
  }

  private Verdict pass(Cells x, int sent, Cells y, int taken) {
    IntStream.of(x.values()).limit(sent).forEach(channel::add);
    if (channel.size() < taken) {
      return Verdict.failing(Cause.DEADLOCK);
    }
    y.set(IntStream.of(y.values()).limit(taken).map(v -> v + channel.remove()).toArray());
    return Verdict.GOOD;
  }

  /**
   * Launches both ends of a few frames, in either order. After a failure, all readers fail that are
   * launched before a wait has shown it. A writer may have ended before its reader failed.
   */
  private void oneByOne() {
    world.settle();
    Set<Cause> broken = Set.of();
    List<Runnable> waits = new ArrayList<>();
    // No frame needs the result of another, so which fails first does not depend on time.
    Cells source = world.any(world.buffers);
    Cells target = world.bufferApartFrom(source);
    if (!channel.isEmpty() && !source.reading().and(target.reading()).isGood()) {
      // What is left may or may not serve a reader whose writer fails.
      return;
    }
    for (int frames = 1 + world.random.nextInt(3); frames > 0; frames--) {
      Cells x = world.slice(source, world.size());
      Cells y = world.slice(target, x.size);
      boolean readerFirst = world.oneIn(2);
      world.note("put(" + x + "), add(" + y + "), reader first: " + readerFirst);
      Event first = (readerFirst ? add(y, y.size) : put(x, x.size, 0)).launch();
      Event second = (readerFirst ? put(x, x.size, 0) : add(y, y.size)).launch();
      Event writer = readerFirst ? second : first;
      Event reader = readerFirst ? first : second;
      broken = Verdict.union(broken, x.reading().and(y.reading()).causes());
      if (broken.isEmpty()) {
        pass(x, x.size, y, y.size);
        waits.add(() -> Verdict.GOOD.judge(writer::await));
      } else {
        channel.clear();
        y.spoil(broken);
        waits.add(() -> awaitAnyEnd(writer));
      }
      Verdict verdict = Verdict.inheriting(broken);
      waits.add(() -> verdict.judge(reader::await));
    }
    waits.forEach(Runnable::run);
  }

  private static void awaitAnyEnd(Event event) {
    try {
      event.await();
    } catch (DependencyException e) {
      // Either end is right.
    }
  }

  /** Each end of the channel is a loop of its own. */
  private void twoLoops() {
    Cells x = world.slice(world.any(world.buffers), 8);
    Cells y = world.slice(world.bufferApartFrom(x), 8);
    if (x.reading().and(y.reading()).isGood()) {
      world.settle();
      int rounds = 1 + world.random.nextInt(12);
      world.note(rounds + "*add(" + y + "), " + rounds + "*put(" + x + ")");
      List<Event> loops =
          List.of(add(y, 8).repeat(rounds).launch(), put(x, 8, 0).repeat(rounds).launch());
      IntStream.range(0, rounds).forEach(round -> pass(x, 8, y, 8));
      loops.forEach(loop -> world.expect("two loops", Verdict.GOOD, loop));
    }
  }
}
