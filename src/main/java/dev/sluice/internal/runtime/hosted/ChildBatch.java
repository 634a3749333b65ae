package dev.sluice.internal.runtime.hosted;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.KernelException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.launch.Scratch;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.type.Diagnostic;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Launches many children with few launches: one for each block and, where groups must be real, for
 * each size of group.
 */
final class ChildBatch {
  private static final int PIECE_WORDS = 22;
  private static final long USUAL_GROUP = 64;
  private static final long MOST_ITEMS = 0xFFFFFF00L;

  /** What the children of one launch have in common. */
  private record Kind(int block, long groupItems, List<Integer> localBytes) {}

  /** The pieces of one launch, as words. */
  private static final class Pieces {
    int[] words = new int[PIECE_WORDS];
    int count;
    long items;
    long lastItems;

    /**
     * Adds a piece, and returns where its shape goes. {@code expected} is a guess at their final
     * number.
     */
    int add(int task, int payload, long pieceItems, int expected) {
      int at = PIECE_WORDS * count++;
      words =
          at < words.length
              ? words
              : Arrays.copyOf(words, Math.max(2 * at, count > 64 ? PIECE_WORDS * expected : 0));
      words[at] = (int) items;
      words[at + 1] = task;
      words[at + 2] = payload;
      items += pieceItems;
      lastItems = pieceItems;
      return at + 3;
    }

    /** Adds a piece with the shape of the last. */
    void repeat(int task, int payload, int expected) {
      int at = add(task, payload, lastItems, expected);
      System.arraycopy(words, at - PIECE_WORDS, words, at, PIECE_WORDS - 3);
    }
  }

  private final Launch root;
  private final Scratch scratch;
  private final Memory queue;
  private final Device device;
  private @Nullable Memory memory;

  ChildBatch(Launch root, Scratch scratch, Memory queue, Device device) {
    this.device = device;
    this.root = root;
    this.scratch = scratch;
    this.queue = queue;
  }

  private DeviceEnqueue.Child block(int number) {
    return requireNonNull(root.program().built().lowered().children().get(number));
  }

  void launch(List<Children.Child> children) {
    Map<Kind, Pieces> launches = new LinkedHashMap<>();
    int payloadWords = 0;
    Children.Child model = null;
    Pieces modelPieces = null;
    for (Children.Child child : children) {
      if (model != null && modelPieces != null && child.hasShapeOf(model)) {
        modelPieces.repeat(child.id, payloadWords, children.size());
      } else {
        modelPieces = split(child, payloadWords, launches);
        model = child;
      }
      payloadWords += child.end() - child.payloadStart();
    }
    if (launches.isEmpty()) {
      return;
    }
    int pieceWords =
        PIECE_WORDS * launches.values().stream().mapToInt(pieces -> pieces.count).sum();
    int firstPiece = (payloadWords + PIECE_WORDS - 1) / PIECE_WORDS;
    ByteBuffer bytes = Scratch.bytes(4L * (firstPiece * PIECE_WORDS + pieceWords));
    IntBuffer words = bytes.asIntBuffer();
    children.forEach(
        child -> words.put(child.words, child.payloadStart(), child.end() - child.payloadStart()));
    words.position(firstPiece * PIECE_WORDS);
    launches.values().forEach(pieces -> words.put(pieces.words, 0, PIECE_WORDS * pieces.count));
    Memory batch =
        memory != null && memory.bytes() >= bytes.capacity()
            ? memory
            : scratch.take(Long.highestOneBit(bytes.capacity()) * 2);
    memory = batch;
    scratch.queue().store(batch, 0, bytes);
    for (Map.Entry<Kind, Pieces> entry : launches.entrySet()) {
      launch(entry.getKey(), entry.getValue(), batch, firstPiece);
      firstPiece += entry.getValue().count;
    }
  }

  /**
   * A range that its group size does not divide has smaller groups at its far edges, so it makes up
   * to eight pieces. Returns where the piece went, if siblings of the same shape can repeat it.
   */
  private @Nullable Pieces split(Children.Child child, int payload, Map<Kind, Pieces> launches) {
    DeviceEnqueue.Child block = block(child.block());
    long[] group = new long[3];
    for (int d = 0; d < 3; d++) {
      group[d] =
          child.groupSize(0) != 0
              ? child.groupSize(d)
              : d == 0 && !block.branches() ? Math.max(1, Math.min(USUAL_GROUP, child.size(0))) : 1;
      if (group[d] == 0 || child.size(d) > MOST_ITEMS || child.offset(d) == -1) {
        throw refusal(block, "has a group size of 0, or a range or offset above " + MOST_ITEMS);
      }
    }
    List<Integer> locals =
        block.locals() == 0
            ? List.of()
            : IntStream.range(0, block.locals())
                .mapToObj(i -> child.words[child.payloadStart() + i])
                .toList();
    long[] shape = new long[9];
    Pieces pieces = null;
    boolean ragged =
        (child.size(0) % group[0] | child.size(1) % group[1] | child.size(2) % group[2]) != 0;
    for (int edges = 0; edges < (ragged ? 8 : 1); edges++) {
      long items = 1;
      for (int d = 0; d < 3 && items > 0; d++) {
        boolean edge = (edges >> d & 1) != 0;
        shape[d] = edge ? child.size(d) % group[d] : group[d];
        shape[3 + d] = edge ? child.size(d) / group[d] : 0;
        shape[6 + d] = edge ? 1 : child.size(d) / group[d];
        items = Math.min(items * Math.min(shape[d] * shape[6 + d], 1L << 31), 1L << 32);
      }
      if (items > 0) {
        pieces =
            launches.computeIfAbsent(
                new Kind(
                    child.block(), block.cooperates() ? shape[0] * shape[1] * shape[2] : 0, locals),
                key -> new Pieces());
        int at = pieces.add(child.id, payload, items, 0);
        pieces.words[at] = child.dimensions();
        for (int i = 0; i < 18; i++) {
          pieces.words[at + 1 + i] =
              (int)
                  (i < 3
                      ? child.offset(i)
                      : i < 6 ? child.size(i - 3) : i < 9 ? group[i - 6] : shape[i - 9]);
        }
        if (items >= 1L << 31) {
          throw refusal(block, "has 2^31 work-items or more");
        }
      }
    }
    return ragged || block.locals() > 0 ? null : pieces;
  }

  private void launch(Kind kind, Pieces pieces, Memory batch, int firstPiece) {
    ProgramOnDevice program = root.program();
    DeviceEnqueue.Child block = block(kind.block);
    if (pieces.items > MOST_ITEMS) {
      throw refusal(
          block,
          "and its siblings have more than the "
              + MOST_ITEMS
              + " work-items that a batch can hold");
    }
    DeviceKernel kernel = program.built().deviceKernel(block.kernel());
    List<KernelValue> values =
        new ArrayList<>(
            List.of(
                batch,
                KernelValue.ofInt(firstPiece),
                KernelValue.ofInt(pieces.count),
                KernelValue.ofInt((int) pieces.items)));
    List<KernelValue> rootValues = root.values(queue);
    for (int i = 0; i < root.arguments().size(); i++) {
      if (root.arguments().get(i) instanceof PipeState
          || root.parameter(i).type().pointee().space() == Space.GLOBAL) {
        values.add(rootValues.get(i));
      }
    }
    values.addAll(Collections.nCopies(4 + block.slots() - values.size(), KernelValue.Null.POINTER));
    kind.localBytes.forEach(
        bytes -> values.add(new KernelValue.Local(Integer.toUnsignedLong(bytes))));
    program
        .built()
        .hiddenOf(block.kernel())
        .forEach(name -> values.add(program.hiddenValue(name, kind.groupItems, queue)));
    long local =
        values.stream()
            .mapToLong(value -> value instanceof KernelValue.Local piece ? piece.bytes() : 0)
            .sum();
    long limit = device.localMemoryBytes();
    if (local > limit || kind.localBytes.contains(0)) {
      throw refusal(
          block,
          "wants "
              + local
              + " bytes of local memory; each piece needs at least 1, and the device has "
              + limit);
    }
    if (kind.groupItems > kernel.maxGroupSize()) {
      throw refusal(
          block,
          "has groups of "
              + kind.groupItems
              + " work-items, but the device allows "
              + kernel.maxGroupSize());
    }
    scratch.launch(
        kernel,
        values,
        Range.linear(pieces.items, block.cooperates() ? kind.groupItems : USUAL_GROUP));
  }

  private static SluiceException refusal(DeviceEnqueue.Child block, String what) {
    return new KernelException(
        block.at().diagnostic(Diagnostic.Severity.ERROR, "this child kernel " + what).toString());
  }
}
