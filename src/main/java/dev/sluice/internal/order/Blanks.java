package dev.sluice.internal.order;

import java.util.BitSet;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * The bytes of blank buffers that nothing has written, for debug mode. A command that does not tell
 * what it writes counts as writing all that it may. Thread-safe.
 */
public final class Blanks {
  private final Map<Resource, BitSet> unwritten = new WeakHashMap<>();
  private volatile boolean isUsed;

  /** Notes a new buffer. One of 2 GiB or more counts as written. */
  public synchronized void add(Access whole) {
    if (whole.to() < Integer.MAX_VALUE) {
      isUsed = true;
      BitSet bytes = new BitSet();
      bytes.set(0, (int) whole.to());
      unwritten.put(whole.resource(), bytes);
    }
  }

  /** Returns the unwritten bytes of a range, counted from its start. */
  public synchronized BitSet in(Access range) {
    BitSet bytes = unwritten.get(range.resource());
    return bytes == null ? new BitSet() : bytes.get((int) range.from(), (int) range.to());
  }

  /** Notes that a range has been written. */
  public synchronized void remove(Access range) {
    BitSet bytes = unwritten.get(range.resource());
    if (bytes != null) {
      bytes.clear((int) range.from(), (int) Math.min(Integer.MAX_VALUE, range.to()));
    }
  }

  /** The subtasks of a parent do its writing. */
  void ended(Task task) {
    if (isUsed && task.subtasks == null) {
      for (Access access : task.accesses) {
        if (access.mode().writes()
            && (!task.tellsItsWrites || task.failure != null || access.isGuessed())) {
          remove(access);
        }
      }
    }
  }
}
