package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.ast.Layout;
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
import dev.sluice.internal.runtime.form.SteppedRun;
import dev.sluice.internal.runtime.form.Sweeping;
import dev.sluice.internal.runtime.form.Wait;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.ring.Processor;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One stage, or one compute unit of an autorun kernel. It runs one launch at a time. The
 * scheduler's thread owns it.
 */
final class StageInstance {
  final Stages.Staged staged;
  final int number;
  final int component;
  final Signature signature;
  final List<Long> computeId;
  final DeviceStruct words;
  final StageMemory stageMemory;
  final Activity activity;
  final Deque<StageLaunch> queue = new ArrayDeque<>();

  /** The launch that it serves now. An autorun kernel has none. */
  @Nullable StageLaunch serving;

  /** The launch whose state it holds. That of an endless kernel stays after it has served. */
  @Nullable Launch launch;

  /** The launch that its activity tells of. Other threads read it. */
  volatile @Nullable Launch latest;

  /** Is missing until it has started. */
  Placement.@Nullable Form form;

  /** Runs it while its form is chunked, and is kept for its next launch. */
  @Nullable SteppedRun stepped;

  /** The fused loops that it is a part of, or its own work-groups. */
  final List<Sweeping> sweeps = new ArrayList<>();

  int partition;
  boolean everLaunched;

  /**
   * Whether stages in other partitions use its buffers, so that it cannot move to copies of them.
   */
  boolean sharesBuffer;

  /** Whether it has been launched since all connected stages were last without a launch. */
  boolean launchedLately;

  /** Whether it is an autorun kernel that does not run, because a feed stands in for it. */
  boolean replaced;

  /** Whether it polls, and was seen to change nothing by that. */
  boolean idles;

  /** Whether a finite launch that it may have served has ended. */
  boolean served;

  StageInstance(
      Stages.Staged staged,
      int number,
      int component,
      Signature signature,
      List<Long> computeId,
      DeviceStruct words,
      StageMemory stageMemory) {
    activity = new Activity(number, signature.name());
    this.staged = staged;
    this.number = number;
    this.component = component;
    this.signature = signature;
    this.computeId = computeId;
    this.words = words;
    this.stageMemory = stageMemory;
  }

  String name() {
    return signature.name();
  }

  boolean isFinite() {
    return serving != null && !signature.endless();
  }

  /** Returns whether it runs without a launch. */
  boolean isAutomatic() {
    return signature.autorun() && !replaced;
  }

  /** Returns whether it runs by itself, or has been launched, and never ends. */
  boolean isEndless() {
    return isAutomatic() || (launch != null && signature.endless());
  }

  boolean writesMemory() {
    return signature.writesVariables()
        || signature.parameters().stream().anyMatch(Signature.Parameter::writes);
  }

  boolean isSerial() {
    return form instanceof Placement.Serial;
  }

  Optional<SteppedRun> chunked() {
    return Optional.ofNullable(stepped).filter(run -> form instanceof Placement.Chunked);
  }

  /** Returns whether it may write the memory of one of its arguments. */
  boolean writes(int argument) {
    return argument < signature.parameters().size()
        ? signature.parameters().get(argument).writes()
        : staged.kernel().parameters().get(argument).name().equals(BoundsChecks.RECORDS);
  }

  /** Returns the copy in which it notes bad accesses while it runs on the CPU beside the device. */
  @Nullable Memory copyOfRecords() {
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

  /** Drops its state. With {@code keep}, what it has written on the CPU comes back. */
  void stop(boolean keep) {
    form = null;
    sweeps.forEach(Sweeping::release);
    sweeps.clear();
    stageMemory.leave(keep);
  }

  Wait waiting() {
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
    long state = words.get("state");
    return new Wait(
        Suspension.of(state),
        (int) words.get("ring"),
        staged.sites().get((int) (state >> 4)).at(),
        name());
  }

  /** Returns all that a serial stage has saved, or nothing if that is too much to look at. */
  Optional<ByteBuffer> saved() {
    Processor processor = stageMemory.processor();
    return stageMemory.bytes() > 4 << 20
        ? Optional.empty()
        : Optional.of(
            processor
                .queue()
                .fetch(processor.memory(), stageMemory.area(), (int) stageMemory.bytes()));
  }
}
