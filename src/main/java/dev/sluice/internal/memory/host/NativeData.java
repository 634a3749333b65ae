package dev.sluice.internal.memory.host;

import dev.sluice.internal.driver.call.HostMemory;
import java.nio.ByteBuffer;

/** Bytes at an address. Their owner keeps them allocated for as long as a transfer lasts. */
public record NativeData(long address, long bytes, int grain) implements HostData {
  @Override
  public void encode(long offset, ByteBuffer window) {
    window.put(0, HostMemory.at(address + offset, window.limit()), 0, window.limit());
  }

  @Override
  public void decode(long offset, ByteBuffer window) {
    HostMemory.at(address + offset, window.limit()).put(0, window, 0, window.limit());
  }
}
