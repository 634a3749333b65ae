package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.interpreter.Environment;
import dev.sluice.internal.compiler.transform.chunk.ChunkLayout;
import dev.sluice.internal.compiler.transform.chunk.ChunkRun;
import dev.sluice.internal.compiler.transform.chunk.Job;
import dev.sluice.internal.compiler.transform.chunk.Planner;
import dev.sluice.internal.compiler.transform.chunk.Role;
import dev.sluice.internal.compiler.transform.chunk.Scan;
import dev.sluice.internal.compiler.transform.chunk.Seams;
import dev.sluice.internal.compiler.transform.chunk.StageLayout;
import dev.sluice.internal.compiler.transform.chunk.Stepper;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Plays the host of a stage's stepper, planners and chunks, which the interpreter runs. It draws
 * all lengths and warm-ups, since none may change a result.
 */
final class ChunkHost {
  private static final long NONE = 0xFFFFFFFFL;
  private static final int MOST_TICKS = 96;
  private static final int ROOM = 200;
  private static final long PLACES = 1 << 12;

  /** The chunks that have counted. */
  long goodChunks;

  private final ChunkedStage stage;
  private final StageLayout layout;
  private final StagePasses passes;
  private final Random random;
  private final List<Deque<byte[]>> channels;
  private final Rings rings;
  private final ByteBuffer job;
  private final Map<Role, ByteBuffer> memory = new EnumMap<>(Role.class);
  private final Map<Role, Long> numbers =
      new EnumMap<>(Map.of(Role.FRAME_START, 0L, Role.PLACES, PLACES));
  private final Environment host;
  private int point;

  ChunkHost(
      ChunkedStage stage, Launched launched, StageForms forms, Machine machine, Random random) {
    this.stage = stage;
    this.random = random;
    layout = stage.layout;
    passes = forms.passes;
    channels =
        layout.ports.stream()
            .map(port -> machine.ring(launched.stage().ring(port, forms.channels).orElse(-1)))
            .toList();
    rings = new Rings(layout.ports, channels, port -> ROOM, random);
    job = Machine.memory(layout.job.bytes());
    memory.putAll(
        Map.of(
            Role.JOB,
            job,
            Role.FRAME,
            Machine.memory(layout.state.bytes()),
            Role.ARENA,
            rings.memory,
            Role.ELEMENTS,
            rings.memory));
    Routine kernel = layout.form.kernel();
    host =
        machine.new View(List.of(launched)) {
          @Override
          public long[] input(Input input) {
            return !(input instanceof Input.Supplied supplied)
                ? super.input(input)
                : new long[] {
                  supplied.role() == Role.BYTES
                      ? memory(
                              new Storage.Argument(
                                  0, supplied.number(), kernel.parameters().get(supplied.number())))
                          .capacity()
                      : numbers.get(supplied.role())
                };
          }

          @Override
          public ByteBuffer memory(Storage storage) {
            return storage instanceof Storage.Supplied supplied
                ? memory.get(supplied.role())
                : super.memory(storage);
          }
        };
  }

  private long get(Object word) {
    return layout.job.get(job, word);
  }

  private void put(Object word, long value) {
    layout.job.put(job, word, value);
  }

  private void describe() {
    Arrays.fill(job.array(), (byte) 0);
    for (int port = 0; port < channels.size(); port++) {
      put(Job.End.BASE.of(port), rings.base[port]);
      put(Job.End.MASK.of(port), rings.slots[port] - 1);
      put(Job.End.FIRST.of(port), rings.first[port]);
      put(
          Job.End.LIMIT.of(port),
          layout.ports.get(port).writes() ? 1 + random.nextInt(ROOM) : channels.get(port).size());
    }
  }

  private void advance() {
    IntStream.range(0, channels.size())
        .forEach(port -> rings.advance(port, get(Job.End.MOVED.of(port))));
  }

  private void launch(
      StagePasses.Program program, String name, long groups, long items, long rows) {
    Machine.launch(
        program.kernels().stream()
            .filter(kernel -> kernel.name().equals(name))
            .findFirst()
            .orElseThrow(),
        host,
        groups,
        items,
        rows);
  }

  /** Runs the stage until it ends, or waits for an element. */
  void run() {
    for (long grace = 0; ; ) {
      describe();
      put(Job.SITE, point);
      put(Job.FUEL, random.nextInt(2000));
      put(Job.HOT, -1);
      put(Job.GRACE, grace);
      launch(stage.stepper(passes), Stepper.NAME, 1, 1, 1);
      advance();
      point = (int) get(Job.SITE);
      Suspension reason = Suspension.of(get(Job.REASON));
      if (reason == Suspension.ENDED || reason == Suspension.EMPTY) {
        return;
      }
      List<Integer> hot =
          IntStream.range(0, stage.loops.size())
              .filter(loop -> stage.loops.get(loop).ownPoint(point) > 0)
              .boxed()
              .toList();
      grace =
          reason == Suspension.FUEL && !hot.isEmpty() && batch(hot.get(random.nextInt(hot.size())))
              ? 0
              : 2 * grace + 1;
    }
  }

  /** Returns whether most of a batch has counted. */
  private boolean batch(int index) {
    ChunkLayout loop = stage.loops.get(index);
    long spacing = 1L << random.nextInt(3);
    long entries = 4L << random.nextInt(3);
    describe();
    put(Job.SITE, loop.ownPoint(point));
    put(Job.FUEL, 10_000);
    put(Job.TICKS, MOST_TICKS);
    put(Job.SPACING, spacing);
    put(Job.ENTRIES, entries);
    memory.put(Role.PLAN, Machine.memory(entries * loop.entry.bytes()));
    memory.put(Role.MARKS, Machine.memory(stage.planners.get(index).buffers().size() * PLACES / 8));
    launch(stage.planner(passes, index), Planner.NAME, 1, 1, 1);
    long ticks = get(Job.TICKS);
    long length = get(Job.SPACING) * (1 + random.nextInt(2));
    long warmUp = loop.facts.guessed().isEmpty() ? 0 : random.nextInt(24);
    if (ticks <= warmUp) {
      return false;
    }
    long chunks = 1 + (ticks - warmUp + length - 1) / length;
    put(Job.CHUNKS, chunks);
    put(Job.LENGTH, length);
    put(Job.WARM_UP, warmUp);
    put(Job.FUEL, 100_000);
    return new Batch(loop, stage.chunks(passes, index), chunks).run(warmUp > 0) > chunks / 2;
  }

  private final class Batch {
    private final ChunkLayout loop;
    private final StagePasses.Program program;
    private final long chunks;
    private final long ends;
    private final long items = passes.device.runsInLockStep() ? 4 : 1;

    Batch(ChunkLayout loop, StagePasses.Program program, long chunks) {
      this.loop = loop;
      this.program = program;
      this.chunks = chunks;
      ends = loop.facts.isDirect() ? 0 : loop.bytes(chunks, passes.device);
      memory.put(Role.STATES, Machine.memory(ends + loop.bytes(chunks, passes.device)));
    }

    private void launch(String kernel, long states, long round, long number) {
      numbers.putAll(
          Map.of(
              Role.STATES_START,
              states,
              Role.ROUND,
              round,
              Role.STEP,
              number,
              Role.WARMING,
              number));
      ChunkHost.this.launch(
          program,
          kernel,
          kernel.equals(Scan.NAME) ? 1 : chunks / items + 1,
          items,
          kernel.equals(Seams.NAME) && items > 1 ? 2 : 1);
    }

    /** Returns the chunks that count. */
    long run(boolean warms) {
      launch(Seams.NAME, ends, 0, Seams.Step.SEED.code());
      if (warms) {
        launch(ChunkRun.DRY, 0, 0, 1);
      }
      long good = loop.facts.isDirect() ? chunks : attempt(0);
      if (good < chunks
          && good == get(Job.FIRST_FAILED)
          && get(Job.FIRST_LOST) == NONE
          && get(Job.FIRST_FULL) == NONE) {
        launch(Seams.NAME, ends, 1, Seams.Step.INHERIT.code());
        good = attempt(1);
      }
      if (good > 0) {
        put(Job.CHUNKS, good);
        boolean again = loop.facts.runsTwice || loop.facts.isDirect();
        if (again) {
          launch(ChunkRun.REAL, 0, 0, 0);
        }
        launch(Seams.NAME, again ? 0 : ends, 0, Seams.Step.COMMIT.code());
        advance();
        point = loop.stepperPoint((int) get(Job.SITE));
      }
      goodChunks += Math.max(0, good - 2);
      return good;
    }

    private long attempt(int round) {
      Stream.of(Job.FIRST_FAILED, Job.FIRST_LOST, Job.FIRST_FULL, Job.DIFFERS)
          .forEach(word -> put(word, NONE));
      launch(Seams.NAME, ends, round, Seams.Step.BEGIN.code());
      launch(loop.facts.runsTwice ? ChunkRun.DRY : ChunkRun.REAL, ends, round, 0);
      launch(Seams.NAME, ends, round + 1, Seams.Step.COMPARE.code());
      if (loop.facts.scans()) {
        launch(Scan.NAME, ends, 0, 0);
      }
      return Stream.of(Job.FIRST_FAILED, Job.FIRST_LOST, Job.FIRST_FULL)
          .mapToLong(ChunkHost.this::get)
          .reduce(chunks, Math::min);
    }
  }
}
