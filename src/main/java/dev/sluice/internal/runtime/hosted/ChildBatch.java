package dev.sluice.internal.runtime.hosted;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.KernelException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.opencl2.ChildQueue;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.type.Diagnostic;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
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
  private static final ShippedStruct PIECE = ChildQueue.struct("sluice_piece");
  private static final int PIECE_WORDS = PIECE.words();
  private static final int FIRST_ITEM = PIECE.word("first_item");
  private static final int TASK = PIECE.word("task");
  private static final int PAYLOAD = PIECE.word("payload");
  private static final int DIMENSIONS = PIECE.word("dimensions");
  private static final int OFFSET = PIECE.word("offset");
  private static final int GLOBAL_SIZE = PIECE.word("global_size");
  private static final int ENQUEUED_SIZE = PIECE.word("enqueued_size");
  private static final int LOCAL_SIZE = PIECE.word("local_size");
  private static final int FIRST_GROUP = PIECE.word("first_group");
  private static final int GROUPS = PIECE.word("groups");
  private static final long USUAL_GROUP = 64;
  private static final long LARGEST_CHOSEN_GROUP = 256;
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
     * Adds a piece with the shape of the last, and returns where it starts. {@code expected} is a
     * guess at their final number.
     */
    int add(int task, int payload, long pieceItems, int expected) {
      int at = PIECE_WORDS * count++;
      words =
          at < words.length
              ? words
              : Arrays.copyOf(words, Math.max(2 * at, count > 64 ? PIECE_WORDS * expected : 0));
      if (at > 0) {
        System.arraycopy(words, at - PIECE_WORDS, words, at, PIECE_WORDS);
      }
      words[at + FIRST_ITEM] = (int) items;
      words[at + TASK] = task;
      words[at + PAYLOAD] = payload;
      items += pieceItems;
      lastItems = pieceItems;
      return at;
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
        modelPieces.add(child.id, payloadWords, modelPieces.lastItems, children.size());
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
    long room = child.groupSize(0) != 0 ? 0 : Math.min(LARGEST_CHOSEN_GROUP, largestGroup(block));
    for (int d = 0; d < 3; d++) {
      group[d] =
          child.groupSize(0) != 0 ? child.groupSize(d) : Math.max(1, Math.min(room, child.size(d)));
      room /= Math.max(1, group[d]);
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
        pieces.words[at + DIMENSIONS] = child.dimensions();
        for (int d = 0; d < 3; d++) {
          pieces.words[at + OFFSET + d] = child.offset(d);
          pieces.words[at + GLOBAL_SIZE + d] = (int) child.size(d);
          pieces.words[at + ENQUEUED_SIZE + d] = (int) group[d];
          pieces.words[at + LOCAL_SIZE + d] = (int) shape[d];
          pieces.words[at + FIRST_GROUP + d] = (int) shape[3 + d];
          pieces.words[at + GROUPS + d] = (int) shape[6 + d];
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
    Deque<KernelValue> buffers = new ArrayDeque<>();
    List<KernelValue> rootValues = root.values(queue);
    for (int i = 0; i < root.arguments().size(); i++) {
      if (root.arguments().get(i) instanceof PipeState
          || root.parameter(i).type().pointee().space() == Space.GLOBAL) {
        buffers.add(rootValues.get(i));
      }
    }
    Iterator<Integer> locals = kind.localBytes.iterator();
    List<KernelValue> values = new ArrayList<>();
    for (DeviceEnqueue.Role role : block.roles()) {
      values.add(
          switch (role) {
            case BATCH -> batch;
            case FIRST_PIECE -> KernelValue.ofInt(firstPiece);
            case PIECES -> KernelValue.ofInt(pieces.count);
            case ITEMS -> KernelValue.ofInt((int) pieces.items);
            case BUFFER -> buffers.isEmpty() ? KernelValue.Null.POINTER : buffers.remove();
            case LOCAL -> new KernelValue.Local(Integer.toUnsignedLong(locals.next()));
          });
    }
    program
        .built()
        .hiddenOf(block.kernel())
        .forEach(name -> values.add(program.hiddenValue(name, "", kind.groupItems, queue)));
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
    long largest = largestGroup(block);
    if (kind.groupItems > largest) {
      throw refusal(
          block,
          "has groups of "
              + kind.groupItems
              + " work-items, but the device allows "
              + largest
              + (largest < kernel.maxGroupSize()
                  ? " with private variables as large as its own"
                  : ""));
    }
    scratch.launch(
        kernel,
        values,
        Range.linear(
            pieces.items, block.cooperates() ? kind.groupItems : Math.min(USUAL_GROUP, largest)));
  }

  /** The private arrays of a child stay on the driver's stack, which may have to hold a group's. */
  private long largestGroup(DeviceEnqueue.Child block) {
    if (block.privateBytes() > device.groupPrivateBytes()) {
      throw refusal(
          block,
          "has "
              + block.privateBytes()
              + " bytes of private variables, but the device allows "
              + device.groupPrivateBytes());
    }
    return Math.min(
        root.program().built().deviceKernel(block.kernel()).maxGroupSize(),
        device.groupPrivateBytes() / Math.max(1, block.privateBytes()));
  }

  private static SluiceException refusal(DeviceEnqueue.Child block, String what) {
    return new KernelException(
        block.at().diagnostic(Diagnostic.Severity.ERROR, "this child kernel " + what).toString());
  }
}
