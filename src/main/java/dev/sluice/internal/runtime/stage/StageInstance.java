package dev.sluice.internal.runtime.stage;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.form.Activity;
import dev.sluice.internal.runtime.form.StageMemory;
import dev.sluice.internal.runtime.form.Sweeping;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.form.chunk.SteppedRun;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One stage, or one compute unit of an autorun kernel. It runs one launch at a time. The
 * scheduler's thread owns it.
 */
public final class StageInstance implements StageView {
  public final Stages.Staged staged;
  public final int number;
  public final int component;
  public final Signature signature;
  public final List<Long> computeId;
  public final DeviceStruct words;
  public final StageMemory stageMemory;
  public final Activity activity;
  public final LaunchQueue queue = new LaunchQueue();

  private final List<Ring> rings;

  /** Only {@link #change} sets it, and the three fields after it go with it. */
  private StageState state;

  private @Nullable StageLaunch serving;
  private @Nullable Launch launch;
  private Placement.@Nullable Form form;

  /** Whether the code of its latest form can note a bad access. */
  public boolean hasTests;

  /** The launch that its activity tells of. Other threads read it. */
  volatile @Nullable Launch latest;

  /** Its latest launch, if that has bypassed the scheduler. Other threads write and read it. */
  volatile @Nullable DirectLaunch direct;

  /** Runs it while its form is chunked, and is kept for its next launch. */
  public @Nullable SteppedRun stepped;

  /** The fused loops that it is a part of, or its own work-groups. */
  public final List<Sweeping> sweeps = new ArrayList<>();

  int partition;

  /** Whether it lies between small host ends, where the time of one block counts. */
  boolean isPrompt;

  public boolean everLaunched;

  /**
   * Whether stages in other partitions use its buffers, so that it cannot move to copies of them.
   */
  boolean sharesBuffer;

  /** Whether it polls, and was seen to change nothing by that. */
  public boolean idles;

  /** Whether a finite launch that it may have served has ended. */
  public boolean served;

  StageInstance(
      Stages.Staged staged,
      int number,
      int component,
      Signature signature,
      List<Long> computeId,
      DeviceStruct words,
      StageMemory stageMemory,
      List<Ring> rings) {
    this.rings = rings;
    state = signature.autorun() ? StageState.DORMANT : StageState.IDLE;
    activity = new Activity(number, signature.name());
    this.staged = staged;
    this.number = number;
    this.component = component;
    this.signature = signature;
    this.computeId = computeId;
    this.words = words;
    this.stageMemory = stageMemory;
  }

  public String name() {
    return signature.name();
  }

  @Override
  public StageState state() {
    return state;
  }

  /** Returns the launch that it serves now. An autorun kernel has none. */
  public @Nullable StageLaunch serving() {
    return serving;
  }

  /** Returns the launch whose variables it holds, which a parked kernel keeps. */
  public @Nullable Launch launch() {
    return launch;
  }

  private void change(StageState.Change change) {
    state = state.after(change);
    if (!state.hasStarted()) {
      form = null;
      sweeps.forEach(Sweeping::release);
      sweeps.clear();
      // What it has written on the CPU comes back only if it has ended well.
      stageMemory.leave(change == StageState.Change.END);
    }
    if (!state.serves()) {
      serving = null;
      launch = state == StageState.PARKED ? launch : null;
    }
  }

  /** Takes the next launch of its queue. */
  public StageLaunch admit() {
    StageLaunch next = requireNonNull(queue.peek());
    queue.remove(next);
    change(
        state == StageState.PARKED && next.launch.equals(launch)
            ? StageState.Change.RESUME
            : StageState.Change.ADMIT);
    serving = next;
    launch = next.launch;
    served &= next.implicit;
    return next;
  }

  public void start(Placement.Form chosen) {
    change(StageState.Change.START);
    form = chosen;
    idles = false;
    latest = launch;
    direct = null;
  }

  public void end() {
    change(StageState.Change.END);
  }

  public void release() {
    change(StageState.Change.RELEASE);
  }

  public void reset() {
    change(StageState.Change.RESET);
  }

  public void replace() {
    change(StageState.Change.REPLACE);
  }

  @Override
  public boolean neverReturns() {
    return signature.endless();
  }

  @Override
  public Progress progress() {
    Wait wait = waiting();
    return switch (wait.reason()) {
      case EMPTY, FULL ->
          sweeps.isEmpty() && rings.get(wait.ring()).available(wait.reason() == Suspension.FULL) > 0
              ? Progress.WORKS
              : Progress.WAITS;
      case POLL -> idles ? Progress.WAITS : Progress.POLLS;
      case ENDED, BAD_INDEX -> Progress.WAITS;
      default -> state == StageState.REPLACED ? Progress.WAITS : Progress.WORKS;
    };
  }

  @Override
  public Arrival arrival() {
    StageLaunch next = queue.peek();
    return next == null ? Arrival.NONE : next.arrival();
  }

  public boolean canRun() {
    return progress() != Progress.WAITS;
  }

  /** Returns whether it serves a launch that ends by itself, and has not reached that end. */
  public boolean isUnfinished() {
    return isFinite() && waiting().reason() != Suspension.ENDED;
  }

  /** Returns whether it runs without a launch. */
  public boolean isAutomatic() {
    return state.isAutomatic();
  }

  /** Returns whether it runs by itself, or has been launched, and never ends. */
  public boolean isEndless() {
    return isAutomatic() || (launch != null && signature.endless());
  }

  public boolean writesMemory() {
    return signature.writesVariables()
        || signature.parameters().stream()
            .filter(
                own ->
                    signature.followsPointers()
                        || !(own.type().bare() instanceof Type.Scalar || own.type().lanes() > 1))
            .anyMatch(Signature.Parameter::writes);
  }

  boolean isSerial() {
    return form instanceof Placement.Serial;
  }

  Optional<SteppedRun> chunked() {
    return Optional.ofNullable(stepped).filter(run -> form instanceof Placement.Chunked);
  }

  /** Returns whether it may write the memory of one of its arguments. */
  public boolean writes(int argument) {
    return argument < signature.parameters().size()
        ? signature.parameters().get(argument).writes()
        : staged.kernel().parameters().get(argument).name().equals(BoundsChecks.RECORDS);
  }

  /** Returns the copy in which it notes bad accesses while it runs on the CPU beside the device. */
  public @Nullable Memory copyOfRecords() {
    int index =
        staged.kernel().parameters().stream()
            .map(Variable::name)
            .toList()
            .indexOf(BoundsChecks.RECORDS);
    return index >= 0 && stageMemory.processor().isAway
        ? (Memory) stageMemory.values().get(index)
        : null;
  }

  /** Makes the serial form start from its top at its next turn. */
  void startSerially(List<KernelValue> arguments) {
    Range range = launch != null ? launch.range() : Range.SINGLE;
    Arrays.fill(words.values, 0);
    long items = range.groupItems();
    long groupBytes = Launch.placeLocals(arguments, staged.groupBytes());
    // Work-items that never stop in the middle can share one frame.
    boolean interleaves =
        staged.sites().stream()
            .anyMatch(
                site ->
                    site.reason() == Suspension.ITERATION || site.reason() == Suspension.BARRIER);
    long stateBytes = Layout.roundUp(4 * items, Layout.LARGEST_ALIGNMENT);
    stageMemory.start(
        stateBytes + groupBytes + staged.frameBytes() * (interleaves ? items : 1),
        arguments,
        this::writes);
    Map.of(
            "kind",
            (long) staged.kind(),
            "state",
            0L,
            "item",
            0L,
            "items",
            items,
            "states",
            0L,
            "group_frame",
            stateBytes,
            "frames",
            stateBytes + groupBytes,
            "frame_bytes",
            interleaves ? staged.frameBytes() : 0,
            "dimensions",
            (long) range.global().size())
        .forEach(words::set);
    for (int d = 0; d < 3; d++) {
      words.set("compute_id", d, computeId.get(d));
      words.set("global_size", d, range.size(d));
      words.set("offset", d, range.start(d));
      words.set("enqueued_size", d, range.groupSize(d));
      words.set("local_size", d, range.groupSize(d));
      words.set("group", d, 0);
      words.set("local_id", d, 0);
    }
  }

  /** Brings the serial form's places up to date, as its state may have moved. */
  void locate() {
    long moved = stageMemory.area() - words.get("states");
    Stream.of("states", "group_frame", "frames").forEach(place -> words.add(place, moved));
  }

  public Wait waiting() {
    if (!isSerial()) {
      return form == null
          ? Wait.of(Suspension.START, name())
          : chunked()
              .map(SteppedRun::waiting)
              .or(
                  () ->
                      sweeps.stream()
                          .map(Sweeping::waiting)
                          .filter(wait -> wait.reason() != Suspension.ENDED)
                          .findFirst())
              .orElse(Wait.of(Suspension.ENDED, name()));
    }
    long saved = words.get("state");
    return new Wait(
        Suspension.of(saved),
        (int) words.get("ring"),
        staged.sites().get((int) (saved >> 4)).at(),
        name());
  }

  /** Returns all that a serial stage has saved, or nothing if that is too much to look at. */
  public Optional<ByteBuffer> saved() {
    Processor processor = stageMemory.processor();
    return stageMemory.bytes() > 4 << 20
        ? Optional.empty()
        : Optional.of(
            processor
                .queue()
                .fetch(processor.memory(), stageMemory.area(), (int) stageMemory.bytes()));
  }
}
