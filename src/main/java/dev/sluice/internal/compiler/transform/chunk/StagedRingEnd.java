package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Passes a chunk's channel elements through local memory, where work-items run in lock-step.
 * Neighbouring chunks are far apart in a ring, so each moves whole blocks of it at once, and waits
 * for memory once a block.
 */
public final class StagedRingEnd {
  public static final long LARGEST_BLOCK = 256;

  private static final Type WORD = Type.of(UINT, 4);
  private static final int WORD_BYTES = 16;

  /** The local memory of one work-item. Chunks with arrays are few, which leaves more to each. */
  private static final long ROOM = 128;

  private static final long ROOM_BESIDE_ARRAYS = 512;

  private final Builder out;
  private final RingEnd ring;
  private final long bytes;
  private final long elements;
  private final MemoryAccess.Place block;

  /**
   * For a reader, whether the block is filled. For a writer, the first element of the block that is
   * its own.
   */
  private final Builder.Register held;

  private StagedRingEnd(Builder out, RingEnd ring, long blockBytes, long alignment, int lanes) {
    this.out = out;
    this.ring = ring;
    bytes = ring.port.bytes();
    elements = blockBytes / bytes;
    // The gap keeps the work-items on different banks.
    int gap = (int) Math.max(WORD_BYTES, Math.min(bytes, alignment));
    block =
        new MemoryAccess.Place(
            Storage.Local.of("blocks", (blockBytes + gap) * lanes),
            new Input.WorkItem(BuiltIn.GET_LOCAL_ID, 0).value().times(blockBytes + gap),
            gap);
    held = out.register("held", ring.port.writes() ? inBlock(ring.moved.get()) : Value.of(UINT, 0));
  }

  /**
   * Returns those of some rings that are worth a block. A group has no more work-items than the
   * device has lanes.
   */
  static Map<Port, StagedRingEnd> allOf(
      Builder out, ChunkLayout layout, List<RingEnd> rings, DeviceModel device) {
    List<RingEnd> moving =
        rings.stream()
            .filter(ring -> device.runsInLockStep() && !layout.stage.forwards(ring.port))
            .toList();
    long each =
        Math.min(
            LARGEST_BLOCK,
            Long.highestOneBit(
                (layout.windows.isEmpty() ? ROOM : ROOM_BESIDE_ARRAYS)
                    / Math.max(1, moving.size())));
    Map<Port, StagedRingEnd> staged = new LinkedHashMap<>();
    for (RingEnd ring : moving) {
      long widest =
          layout.facts.loop.all(Effect.Transfer.class).stream()
              .filter(transfer -> transfer.port().equals(ring.port))
              .flatMap(transfer -> transfer.pieces().stream())
              .mapToLong(piece -> Storage.bytes(piece.value().type))
              .max()
              .orElse(1);
      if (each >= 2 * WORD_BYTES
          && Long.bitCount(ring.port.bytes()) == 1
          && ring.port.bytes() < each) {
        staged.put(ring.port, new StagedRingEnd(out, ring, each, widest, device.lanes()));
      }
    }
    return staged;
  }

  private Value inBlock(Value moved) {
    return ring.position(moved).apply(Operator.AND, elements - 1);
  }

  private MemoryAccess.Place inRing(Value moved) {
    MemoryAccess.Place first = ring.element(ring.position(moved).apply(Operator.AND, -elements));
    return new MemoryAccess.Place(first.storage(), first.offset(), WORD_BYTES);
  }

  private static MemoryAccess.Place at(MemoryAccess.Place start, Value index, long size) {
    return new MemoryAccess.Place(
        start.storage(),
        start.offset().plus(index.as(LONG).times(size)),
        (int) Math.min(start.alignment(), size));
  }

  private void copyBlock(MemoryAccess.Place from, MemoryAccess.Place to) {
    List<Value> words =
        LongStream.range(0, elements * bytes / WORD_BYTES)
            .mapToObj(i -> out.load(WORD, from.plus(i * WORD_BYTES)))
            .toList();
    IntStream.range(0, words.size())
        .forEach(i -> out.store(to.plus((long) i * WORD_BYTES), words.get(i)));
  }

  /** Writes a transfer of the element that follows so many. */
  void move(Copier copier, Effect.Transfer transfer, Value moved) {
    Value lane = inBlock(moved);
    if (!ring.port.writes()) {
      out.when(
          lane.equalTo(0).or(held.get().equalTo(0)),
          () -> {
            copyBlock(inRing(moved), block);
            held.set(1);
          });
    }
    ring.moveAt(copier, transfer, at(block, lane, bytes));
    out.when(
        Value.of(ring.port.writes()).and(lane.equalTo(elements - 1)),
        () -> {
          Value isWhole = held.get().equalTo(0);
          out.when(isWhole, () -> copyBlock(block, inRing(moved)));
          out.when(isWhole.not(), () -> flush(moved, Value.of(UINT, elements)));
          held.set(0);
        });
  }

  /** Writes the elements of a block that are this chunk's, where those are not all. */
  private void flush(Value moved, Value end) {
    Type type = bytes >= WORD_BYTES ? WORD : bytes >= 4 ? UINT : Type.Scalar.UCHAR;
    int size = Storage.bytes(type);
    out.count(
        held.get().times(bytes / size),
        end.times(bytes / size),
        i -> out.store(at(inRing(moved), i, size), out.load(type, at(block, i, size))));
  }

  void finish() {
    if (ring.port.writes()) {
      Value moved = ring.moved.get();
      flush(moved, inBlock(moved));
    }
  }
}
