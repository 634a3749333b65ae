package dev.sluice.internal.memory;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Memory;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sub-buffers of one allocation. A window that slides over a buffer would make them without
 * end, so each is released when no launch refers to it any more. Thread-safe.
 */
final class Parts {
  /** A sub-buffer, and the alias through which all use it. */
  private static final class Part {
    final List<Long> range;
    final Memory memory;
    WeakReference<@Nullable Memory> lent = new WeakReference<>(null);

    Part(List<Long> range, Memory memory) {
      this.range = range;
      this.memory = memory;
    }
  }

  private final Memory whole;
  private final Map<List<Long>, Part> open = new HashMap<>();

  /** The newest first, where the driver needs that order. */
  private final Deque<Part> stack = new ArrayDeque<>();

  private boolean closed;

  Parts(Memory whole) {
    this.whole = whole;
  }

  synchronized Memory get(long offset, long bytes) {
    if (closed) {
      throw new UsageException("the buffer of this slice is closed");
    }
    Part part = open.computeIfAbsent(List.of(offset, bytes), this::create);
    Memory alias = part.lent.get();
    if (alias == null) {
      alias = part.memory.alias();
      part.lent = new WeakReference<>(alias);
      Memory.CLEANER.register(alias, () -> returned(part));
    }
    return alias;
  }

  private Part create(List<Long> range) {
    Part part = new Part(range, whole.part(range.get(0), range.get(1)));
    if (whole.releasesNewestPartFirst()) {
      stack.push(part);
    }
    return part;
  }

  private synchronized void returned(Part part) {
    if (!whole.releasesNewestPartFirst() && part.lent.refersTo(null)) {
      release(part);
    }
    while (!stack.isEmpty() && stack.getFirst().lent.refersTo(null)) {
      release(stack.pop());
    }
  }

  private void release(Part part) {
    if (open.remove(part.range, part)) {
      part.memory.close();
    }
  }

  synchronized void close() {
    closed = true;
    while (!stack.isEmpty()) {
      release(stack.pop());
    }
    List.copyOf(open.values()).forEach(this::release);
  }
}
