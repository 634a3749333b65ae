package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.chunk.ChunkedLoop;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.transform.Window;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Makes the kernel that copies and compares the states of a loop's chunks. Each chunk has two: the
 * one at which its own part starts, and the one at which it ends. The first dimension of the range
 * is the chunks. Where work-items run in lock-step, the second shares out their arrays.
 */
public final class Seams {
  public static final String NAME = "sluice_seams";

  /** Says at a seam that nothing differs, or that the two chunks do not even stand in one loop. */
  private static final long SAME = 0xFFFFFFFFL;

  private static final long LOST = SAME - 1;

  /** What the kernel does. */
  public enum Step {
    /** Makes the start states from the true state and the plan. */
    SEED,
    /** Copies start states to end states, on which the chunks then run. */
    BEGIN,
    /** Gives a chunk the end state of the one before it as its start. */
    INHERIT,
    COMPARE,
    /** Makes the last chunk's start state, or its end state, the true one. */
    COMMIT;

    /** Returns the number by which the kernel knows it. */
    @SuppressWarnings("EnumOrdinal")
    public int code() {
      return ordinal();
    }
  }

  private final Builder out = new Builder();
  private final ChunkLayout layout;
  private final ChunkedLoop facts;
  private final StageLayout stage;
  private final DeviceModel device;
  private final Frame.At job;
  private final Value chunk = new Input.WorkItem(BuiltIn.GET_GLOBAL_ID, 0).value();
  private final Value round = Role.ROUND.value().as(UINT);
  private final Value share;
  private final Value shares;
  private final Frame.At start;
  private final Frame.At end;

  private Seams(ChunkLayout layout, DeviceModel device) {
    this.layout = layout;
    this.device = device;
    facts = layout.facts;
    stage = layout.stage;
    job = stage.jobWords();
    share =
        device.runsInLockStep()
            ? new Input.WorkItem(BuiltIn.GET_GLOBAL_ID, 1).value()
            : Value.of(0);
    shares =
        device.runsInLockStep()
            ? new Input.WorkItem(BuiltIn.GET_GLOBAL_SIZE, 1).value()
            : Value.of(1);
    start = layout.state(Value.of(0), chunk, device);
    end = end(chunk);
  }

  public static Kernel of(ChunkLayout layout, DeviceModel device) {
    return new Seams(layout, device).kernel();
  }

  private Frame.At end(Value number) {
    return layout.state(Role.STATES_START.value(), number, device);
  }

  private static Value is(Step step) {
    return Role.STEP.value().equalTo(step.code());
  }

  private Kernel kernel() {
    Value chunks = job.get(out, Job.CHUNKS);
    out.when(
        chunk.lessThan(chunks),
        () -> {
          out.when(is(Step.SEED), this::seed);
          Value begins = is(Step.BEGIN);
          Value ends = Role.STATES_START.value();
          out.when(
              begins.or(is(Step.INHERIT)),
              () ->
                  out.when(
                      round.equalTo(0).or(end.get(out, Job.FAILED).equalTo(round)),
                      () ->
                          pass(
                              layout.state(
                                  begins.select(Value.of(0), ends),
                                  begins.select(chunk, chunk.plus(-1)),
                                  device),
                              layout.state(begins.select(ends, Value.of(0)), chunk, device))));
          out.when(is(Step.COMPARE), this::compare);
          out.when(is(Step.COMMIT).and(chunk.equalTo(0)), () -> commit(end(chunks.plus(-1))));
        });
    return new Kernel(NAME, 0, out.effects());
  }

  private void once(Runnable effects) {
    out.when(share.equalTo(0), effects);
  }

  private void assign(Frame.At to, Frame.At from, Object key) {
    to.set(out, key, from.get(out, key));
  }

  /** The counts that depend on data start anew in each chunk. */
  private void assignPlace(Frame.At to, Frame.At from) {
    assign(to, from, Job.SITE);
    for (Port port : facts.ports) {
      if (facts.scannedPorts.contains(port)) {
        to.set(out, stage.moved(port), 0);
      } else {
        assign(to, from, stage.moved(port));
      }
    }
  }

  private void seed() {
    once(
        () -> {
          Value entries =
              job.get(out, Job.LENGTH).apply(Operator.DIVIDE, job.get(out, Job.SPACING));
          Frame.At entry =
              layout.entry.at(
                  Role.PLAN.storage(),
                  chunk.plus(-1).max(Value.of(0)).times(entries).times(layout.entry.bytes()));
          assignPlace(start, entry);
          end.set(out, Job.FAILED, 0);
          facts
              .variables()
              .forEach(
                  variable ->
                      assign(
                          start, layout.entry.has(variable) ? entry : stage.trueState(), variable));
        });
    copyArrays(stage.trueState(), start);
  }

  /** Copies a state, but for what the chunks gather, which starts anew. */
  private void pass(Frame.At from, Frame.At to) {
    once(
        () -> {
          assignPlace(to, from);
          facts.variables().stream()
              .filter(variable -> !facts.accumulates(variable))
              .forEach(variable -> assign(to, from, variable));
          facts.accumulators.forEach(
              found -> to.set(out, found.first(), found.operator().neutral(found.first().type)));
        });
    copyArrays(from, to);
  }

  private void commit(Frame.At last) {
    once(
        () -> {
          assign(job, last, Job.SITE);
          facts.ports.forEach(port -> assign(job, last, stage.moved(port)));
          facts.variables().forEach(variable -> assign(stage.trueState(), last, variable));
        });
    copyArrays(last, stage.trueState());
  }

  /** Returns the integers that have the bits of so many values of a type. */
  private static Type bits(Type type, int count) {
    int bytes = Storage.bytes(type) * count;
    return type.lanes() == 3
        ? Type.of(Type.Scalar.integer(type.scalar().bytes(), true), 3)
        : Type.of(
            Type.Scalar.integer(Math.min(Long.BYTES, bytes), true),
            Math.max(1, bytes / Long.BYTES));
  }

  private static Type grain(Window window) {
    return bits(window.array().cell(), window.grain());
  }

  /** Takes the first cell of each grain that is this work-item's share. */
  private void forEachGrain(Window window, Consumer<Value> body) {
    out.count(
        share,
        Value.of(window.array().size() / window.grain()),
        shares,
        i -> body.accept(i.times(window.grain())));
  }

  private void copyArrays(Frame.At from, Frame.At to) {
    for (Window window : layout.windows) {
      Value first = from.start(out, window);
      forEachGrain(
          window,
          cell ->
              out.store(
                  to.cell(window, cell.plus(window.home())),
                  out.load(grain(window), from.cell(window, first.plus(cell)))));
      if (window.slack() > 0) {
        once(() -> to.set(out, window.start(), window.home()));
      }
    }
  }

  private Value differ(Type bits, MemoryAccess.Place one, MemoryAccess.Place other) {
    Value a = out.load(bits, one);
    Value b = out.load(bits, other);
    return IntStream.range(0, bits.lanes())
        .mapToObj(i -> a.lane(i).equalTo(b.lane(i)).not())
        .reduce(Value.FALSE, Value::or);
  }

  private void compare() {
    once(
        () ->
            out.when(
                end.get(out, Job.SITE).equalTo(0),
                () -> out.atomic(Effect.Atomic.Kind.MIN, job.place(Job.FIRST_LOST), chunk)));
    out.when(
        chunk.apply(Operator.GREATER, 0),
        () -> {
          Value part = firstDifference(end(chunk.plus(-1)));
          out.when(
              part.equalTo(SAME).not(),
              () ->
                  out.when(
                      out.atomic(Effect.Atomic.Kind.XCHG, end.place(Job.FAILED), round)
                          .equalTo(round)
                          .not(),
                      () -> {
                        out.atomic(Effect.Atomic.Kind.MIN, job.place(Job.FIRST_FAILED), chunk);
                        out.atomic(Effect.Atomic.Kind.ADD, job.place(Job.FAILED), Value.of(1));
                        out.atomic(Effect.Atomic.Kind.MIN, job.place(Job.DIFFERS), part);
                      }));
        });
  }

  /**
   * Returns the number of the first part of the guessed state that is not as another state has it.
   */
  private Value firstDifference(Frame.At before) {
    List<Value> guessed = facts.guessedVariables();
    Value point = start.get(out, Job.SITE);
    Builder.Register first =
        out.register(
            "differs",
            point
                .equalTo(0)
                .or(point.equalTo(before.get(out, Job.SITE)).not())
                .select(Value.of(UINT, LOST), Value.of(UINT, SAME)));
    BiConsumer<Value, Integer> note =
        (differs, part) ->
            first.set(first.get().min(differs.select(Value.of(UINT, part), Value.of(UINT, SAME))));
    for (int tick : facts.tickPoints) {
      once(
          () ->
              out.when(
                  point.equalTo(tick),
                  () ->
                      facts
                          .guessed(tick)
                          .forEach(
                              variable ->
                                  note.accept(
                                      differ(
                                          bits(variable.type, 1),
                                          start.place(variable),
                                          before.place(variable)),
                                      guessed.indexOf(variable)))));
    }
    for (Window window : layout.windows) {
      Value own = start.start(out, window);
      Value other = before.start(out, window);
      forEachGrain(
          window,
          cell ->
              note.accept(
                  differ(
                      grain(window),
                      start.cell(window, own.plus(cell)),
                      before.cell(window, other.plus(cell))),
                  guessed.size() + layout.windows.indexOf(window)));
    }
    return first.get();
  }
}
