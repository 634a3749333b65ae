package dev.sluice.internal.runtime.hosted;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.opencl2.ChildQueue;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.Launch;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Drains the queue that a kernel and its descendants fill, and keeps their events. The records are
 * those of enqueue.cl.
 */
final class Children {
  private static final ShippedStruct HEADER = ChildQueue.struct("sluice_queue");
  private static final ShippedStruct SHARD = HEADER.part("shards");
  private static final ShippedStruct RECORD = ChildQueue.struct("sluice_record");
  private static final int NO_EVENTS_LEFT = -100;
  private static final int HEADER_BYTES = HEADER.bytes();
  private static final int SHARDS = HEADER.length("shards");
  private static final int SHARDS_AT = HEADER.offset("shards");
  private static final int RECORD_WORDS = RECORD.words();
  private static final int LENGTH = RECORD.word("words");
  private static final int BLOCK = RECORD.word("block");
  private static final int PARENT = RECORD.word("parent");
  private static final int EVENT = RECORD.word("event");
  private static final int WAITS = RECORD.word("waits");
  private static final int RANGE = RECORD.word("range");
  private static final int DIMENSIONS = RANGE + RECORD.part("range").word("dimensions");
  private static final int OFFSET = RANGE + RECORD.part("range").word("offset");
  private static final int SIZE = RANGE + RECORD.part("range").word("global_size");
  private static final int GROUP_SIZE = RANGE + RECORD.part("range").word("local_size");

  /** A child kernel or a marker, from its enqueue until it and its descendants have ended. */
  static final class Child {
    final int[] words;
    final int at;
    final int id;
    int awaited;

    /** Its own run, and its children that have not ended. */
    int open = 1;

    Child(int[] words, int at, int id) {
      this.words = words;
      this.at = at;
      this.id = id;
    }

    int block() {
      return words[at + BLOCK];
    }

    int parent() {
      return words[at + PARENT];
    }

    int event() {
      return words[at + EVENT];
    }

    int waits() {
      return words[at + WAITS];
    }

    int dimensions() {
      return words[at + DIMENSIONS];
    }

    int offset(int d) {
      return words[at + OFFSET + d];
    }

    long size(int d) {
      return Integer.toUnsignedLong(words[at + SIZE + d]);
    }

    long groupSize(int d) {
      return Integer.toUnsignedLong(words[at + GROUP_SIZE + d]);
    }

    /** Returns whether it runs the same block over the same range. */
    boolean hasShapeOf(Child other) {
      return block() == other.block()
          && Arrays.equals(
              words,
              at + RANGE,
              at + RECORD_WORDS,
              other.words,
              other.at + RANGE,
              other.at + RECORD_WORDS);
    }

    int payloadStart() {
      return at + RECORD_WORDS + waits();
    }

    int end() {
      return at + words[at + LENGTH];
    }
  }

  final Memory queue;
  private final Launch root;
  private final Scratch scratch;
  private final Task task;
  private final Device device;
  private final long queueBytes;

  /** The children by their numbers, until they end. Number 0 is the root. */
  private final List<@Nullable Child> numbered = new ArrayList<>(Collections.nCopies(1, null));

  private final Map<Integer, List<Child>> waitingFor = new HashMap<>();
  private final BitSet completed = new BitSet();
  private final Deque<Child> ready = new ArrayDeque<>();
  private int unfinished;

  Children(Launch root, Scratch scratch, Task task, Device device, long queueBytes) {
    this.device = device;
    this.queueBytes = queueBytes;
    this.root = root;
    this.scratch = scratch;
    this.task = task;
    // Checked children also capture the bounds of their pointers, and as many must fit.
    double growth =
        !root.program().isChecked()
            ? 1
            : root.program().built().lowered().children().values().stream()
                .mapToDouble(DeviceEnqueue.Child::growth)
                .max()
                .orElse(1);
    long bytes =
        root.program().built().replaces(Feature.DEVICE_ENQUEUE)
            ? (long) Math.ceil(queueBytes * growth)
            : 0;
    queue = scratch.take(HEADER_BYTES + bytes);
    scratch
        .queue()
        .store(
            queue,
            0,
            Scratch.bytes(HEADER_BYTES)
                .putInt(HEADER.offset("capacity"), (int) (bytes / 4 / SHARDS)));
  }

  /** Runs generation after generation, once the root kernel has been enqueued for the last time. */
  void run() {
    ChildBatch batch = new ChildBatch(root, scratch, queue, device);
    collect();
    while (!ready.isEmpty()) {
      task.checkCancelled();
      List<Child> generation = List.copyOf(ready);
      ready.clear();
      batch.launch(
          generation.stream().filter(child -> child.block() != ChildQueue.MARKER).toList());
      collect();
      generation.forEach(this::release);
    }
    if (unfinished > 0) {
      throw new DeadlockException(
          "deadlock: "
              + unfinished
              + " child kernel(s) of '"
              + root.name()
              + "' cannot end, as some wait for an event that nothing completes; set each user"
              + " event with set_user_event_status");
    }
  }

  private void collect() {
    ByteBuffer header = scratch.queue().fetch(queue, 0, HEADER_BYTES);
    int error = header.getInt(HEADER.offset("failures"));
    if (error == ChildQueue.GAVE_UP) {
      throw new DeadlockException(
          "deadlock: a child kernel of '"
              + root.name()
              + "' goes on retrying a pipe call, but no other kernel uses the pipe while it runs;"
              + " order the two ends with events");
    }
    if (error != 0) {
      String enlarge = "enlarge it with Sluice.builder().deviceQueueBytes(...) or --queue-bytes";
      String fallBack = "build with Fallback.ALWAYS (--fallback always)";
      boolean mayGrow = queueBytes < device.maxDeviceQueueBytes() && error != NO_EVENTS_LEFT;
      throw new KernelException(
          "kernel "
              + root.name()
              + ": "
              + (error == ChildQueue.FULL
                  ? "the device queue of " + queueBytes + " bytes is full; " + enlarge
                  : "enqueue_kernel failed with "
                      + error
                      + "; the device queue may be full; "
                      + (mayGrow ? enlarge + ", or " : "the driver's queue cannot be larger; ")
                      + fallBack));
    }
    long capacity = header.getInt(HEADER.offset("capacity"));
    for (int shard = 0; shard < SHARDS; shard++) {
      int line = SHARDS_AT + shard * SHARD.bytes();
      int claimed = header.getInt(line + SHARD.offset("claimed"));
      int[] words =
          new int
              [Integer.toUnsignedLong(claimed) > capacity
                  ? header.getInt(line + SHARD.offset("valid"))
                  : claimed];
      scratch
          .queue()
          .fetch(queue, HEADER_BYTES + 4 * capacity * shard, 4 * words.length)
          .asIntBuffer()
          .get(words);
      read(words, header.getInt(HEADER.offset("events")));
    }
    scratch.queue().zero(queue, SHARDS_AT, HEADER_BYTES - SHARDS_AT, Link.NONE);
  }

  private void read(int[] words, int events) {
    for (int at = 0; at < words.length; at += words[at + LENGTH]) {
      Child child = new Child(words, at, numbered.size());
      if (child.block() != ChildQueue.SET_EVENT) {
        admit(child, events);
      } else if (child.dimensions() < 0) {
        throw new KernelException(
            "kernel "
                + root.name()
                + ": a user event was set to the error "
                + child.dimensions()
                + ", so the child kernels that wait for it cannot run");
      } else {
        complete(child.event());
      }
    }
  }

  private void admit(Child child, int events) {
    numbered.add(child);
    unfinished++;
    Child parent = numbered.get(child.parent());
    if (parent != null) {
      parent.open++;
    }
    for (int i = 0; i < child.waits(); i++) {
      int event = child.words[child.at + RECORD_WORDS + i];
      if (event <= 0 || event > events) {
        throw new KernelException(
            "kernel " + root.name() + ": a child kernel waits for an event that is not valid");
      }
      if (!completed.get(event)) {
        child.awaited++;
        waitingFor.computeIfAbsent(event, key -> new ArrayList<>()).add(child);
      }
    }
    if (child.awaited == 0) {
      ready.add(child);
    }
  }

  private void release(Child ran) {
    for (Child child = ran;
        child != null && --child.open == 0;
        child = numbered.get(child.parent())) {
      numbered.set(child.id, null);
      unfinished--;
      complete(child.event());
    }
  }

  private void complete(int event) {
    if (event > 0) {
      completed.set(event);
      for (Child child : Objects.requireNonNullElse(waitingFor.remove(event), List.<Child>of())) {
        if (--child.awaited == 0) {
          ready.add(child);
        }
      }
    }
  }
}
