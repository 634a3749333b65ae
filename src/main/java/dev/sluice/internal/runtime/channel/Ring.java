package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.pipe.RingLayout;
import org.jspecify.annotations.Nullable;

/** A channel of the fallback, as the host sees it between slices. */
public final class Ring {
  public final int number;
  public final String name;
  final long depth;
  final long elementBytes;
  final String io;
  public final DeviceStruct words;

  /** The pipe through which the host may be one of its ends. */
  @Nullable PipeState pipe;

  /** Whether it holds only what it declares. */
  boolean exact;

  private RingLayout layout;

  /** The elements that stay in place after they are read, for a parallel stage's windows. */
  private long history;

  Ring(int number, String name, long depth, long elementBytes, String io, DeviceStruct words) {
    this.number = number;
    this.name = name;
    this.depth = depth;
    this.elementBytes = Math.max(1, elementBytes);
    this.io = io;
    this.words = words;
    layout = new RingLayout(0, 0, this.elementBytes);
  }

  public long written() {
    return words.get("tail");
  }

  long read() {
    return words.get("head");
  }

  long fill() {
    return written() - read();
  }

  long capacity() {
    return words.get("capacity");
  }

  long room() {
    return Math.max(0, capacity() - fill());
  }

  RingLayout layout() {
    return layout;
  }

  boolean hostEnd(boolean writes) {
    return pipe != null && (writes ? pipe.hostWrites : pipe.hostReads);
  }

  /** Notes elements that the host or a parallel kernel has moved. */
  void advance(boolean writes, long elements) {
    words.add(writes ? "tail" : "head", elements);
    words.set("highest", Math.max(words.get("highest"), fill()));
  }

  void empty() {
    words.set("head", written());
  }

  /** Keeps at least so many elements after they are read, from the next resize on. */
  void remember(long elements) {
    history = Math.max(history, elements);
  }

  /** Sets the capacity, and moves the content if that needs more slots. */
  void resize(long capacity, Arena arena, CommandQueue queue) {
    if (capacity + history > layout.slots()) {
      long slots = Long.highestOneBit(2 * (capacity + history) - 1);
      RingLayout larger = new RingLayout(arena.reserve(slots * elementBytes), slots, elementBytes);
      for (long at = Math.max(read() - history, written() - layout.slots()); at < written(); ) {
        long run = Math.min(written() - at, Math.min(layout.run(at), larger.run(at)));
        queue.copy(
            arena.memory(queue),
            layout.address(at),
            arena.memory(queue),
            larger.address(at),
            run * elementBytes,
            CommandQueue.Link.NONE);
        at += run;
      }
      free(arena);
      layout = larger;
      words.set("base", larger.base());
      words.set("mask", slots - 1);
    }
    words.set("capacity", capacity);
  }

  void free(Arena arena) {
    arena.free(layout.base(), layout.slots() * elementBytes);
  }
}
