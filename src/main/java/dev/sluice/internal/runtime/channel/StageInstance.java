package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.launch.Launch;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The place of one stage, or of one compute unit of an autorun kernel. It runs one launch at a
 * time.
 */
public final class StageInstance {
  /** What a stage has stopped for. The ring is known for EMPTY, FULL and BAD_INDEX. */
  record Wait(Suspension reason, int ring, Position at, String kernel) {}

  final Stages.Staged staged;
  final int number;
  final int component;
  final Signature signature;
  public final DeviceStruct words;
  final Deque<StageLaunch> queue = new ArrayDeque<>();

  /** The launch that it serves now. An autorun kernel has none. */
  @Nullable StageLaunch ticket;

  /** The launch whose state it holds. An endless one stays after its ticket has ended. */
  @Nullable Launch launch;

  @Nullable Segment segment;
  List<KernelValue> values = List.of();

  /** Whether its frames hold a state. */
  public boolean started;

  boolean everLaunched;

  /** Whether it polls, and was seen to change nothing by that. */
  boolean idles;

  /** Whether a finite launch that it may have served has ended. */
  boolean served;

  private final List<Long> computeId;
  private long area;
  private long areaBytes;

  StageInstance(
      Stages.Staged staged,
      int number,
      int component,
      Signature signature,
      List<Long> computeId,
      DeviceStruct words) {
    this.staged = staged;
    this.number = number;
    this.component = component;
    this.signature = signature;
    this.computeId = computeId;
    this.words = words;
  }

  public String name() {
    return signature.name();
  }

  boolean isFinite() {
    return ticket != null && !signature.endless();
  }

  /** Makes the stage start from its top at its next turn. */
  void start(Range range, List<KernelValue> arguments, Arena arena, CommandQueue commands) {
    long items = range.groupItems();
    long groupBytes = Launch.placeLocals(arguments, staged.groupBytes());
    // Work-items that never stop in the middle can share one frame.
    boolean interleaves =
        staged.sites().stream()
            .anyMatch(
                site ->
                    site.reason() == Suspension.ITERATION || site.reason() == Suspension.BARRIER);
    long stateBytes = Layout.roundUp(4 * items, Layout.LARGEST_ALIGNMENT);
    long bytes = stateBytes + groupBytes + staged.frameBytes() * (interleaves ? items : 1);
    if (bytes > areaBytes) {
      area = arena.reserve(bytes);
      areaBytes = bytes;
    }
    // On an FPGA, memory starts as zeros, and designs rely on that.
    commands.zero(arena.memory(commands), area, bytes, CommandQueue.Link.NONE);
    values = arguments;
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
            area,
            "group_frame",
            area + stateBytes,
            "frames",
            area + stateBytes + groupBytes,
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
    started = true;
    idles = false;
  }

  Wait waiting() {
    if (segment != null) {
      return segment.waiting();
    }
    long state = started ? words.get("state") : 0;
    return new Wait(
        Suspension.of(state),
        (int) words.get("ring"),
        staged.sites().get((int) (state >> 4)).at(),
        name());
  }

  /** Returns all that a serial stage has saved, or nothing if that is too much to look at. */
  Optional<ByteBuffer> saved(Arena arena, CommandQueue commands) {
    return areaBytes > 4 << 20
        ? Optional.empty()
        : Optional.of(commands.fetch(arena.memory(commands), area, (int) areaBytes));
  }
}
