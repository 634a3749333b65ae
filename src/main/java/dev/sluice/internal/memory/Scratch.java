package dev.sluice.internal.memory;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** A queue and temporary memory for one piece of work that the host drives. */
public record Scratch(CommandQueue queue, Pool pool, List<Memory> taken) {
  public Memory take(long bytes) {
    Memory memory = pool.take(Math.max(bytes, 16));
    taken.add(memory);
    return memory;
  }

  public Memory holding(ByteBuffer content) {
    Memory memory = take(content.remaining());
    queue.store(memory, 0, content);
    return memory;
  }

  public void launch(DeviceKernel kernel, List<? extends KernelValue> arguments, Range range) {
    queue.launch(kernel, arguments, range, Link.NONE);
  }

  public static ByteBuffer bytes(long count) {
    return ByteBuffer.allocate(Math.toIntExact(count)).order(ByteOrder.nativeOrder());
  }
}
