package dev.sluice.internal.memory;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.driver.call.HostMemory;
import dev.sluice.internal.memory.host.HostData;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Bytes on their way from one device to another, outside the heap, in the windows of a {@link
 * BulkCopy}.
 */
final class Relay implements HostData {
  private final long bytes;
  private final Map<Long, HostMemory> windows = new ConcurrentHashMap<>();
  private final AtomicInteger users = new AtomicInteger(2);

  Relay(long bytes) {
    this.bytes = bytes;
  }

  @Override
  public long bytes() {
    return bytes;
  }

  @Override
  public int grain() {
    return 1;
  }

  @Override
  public void encode(long offset, ByteBuffer window) {
    window.put(0, requireNonNull(windows.get(offset)).bytes(), 0, window.remaining());
  }

  @Override
  public void decode(long offset, ByteBuffer window) {
    windows
        .computeIfAbsent(offset, key -> new HostMemory(window.remaining()))
        .bytes()
        .put(0, window, 0, window.remaining());
  }

  /** Frees the memory once both the reader and the writer have called this. */
  void leave() {
    if (users.decrementAndGet() == 0) {
      windows.values().forEach(HostMemory::close);
    }
  }
}
