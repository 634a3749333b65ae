package dev.sluice.internal.memory;

import dev.sluice.internal.driver.Memory;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The sub-buffers of one allocation. A window that slides over a buffer would make them without
 * end, so each is released when no launch refers to it any more. Thread-safe.
 */
final class Parts {

  /** A sub-buffer, and the alias through which all use it. */
  private record Part(Memory memory, WeakReference<Memory> lent) {}

  private final Memory whole;
  private final Map<List<Long>, Part> latest = new HashMap<>();
  private final Set<Memory> open = new HashSet<>();

  Parts(Memory whole) {
    this.whole = whole;
  }

  synchronized Memory get(long offset, long bytes) {
    List<Long> key = List.of(offset, bytes);
    Part known = latest.get(key);
    Memory alias = known == null ? null : known.lent.get();
    if (alias == null) {
      Memory memory = whole.part(offset, bytes);
      alias = memory.alias();
      Part part = new Part(memory, new WeakReference<>(alias));
      latest.put(key, part);
      open.add(memory);
      Memory.CLEANER.register(alias, () -> release(key, part));
    }
    return alias;
  }

  private synchronized void release(List<Long> key, Part part) {
    latest.remove(key, part);
    open.remove(part.memory);
    part.memory.close();
  }

  synchronized void close() {
    open.forEach(Memory::close);
  }
}
