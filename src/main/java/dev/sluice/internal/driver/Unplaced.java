package dev.sluice.internal.driver;

import dev.sluice.internal.driver.call.HostMemory;
import dev.sluice.internal.driver.call.Link;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/**
 * The content of a board's buffer that no kernel has used yet. A runtime puts a buffer into the
 * bank of the kernel argument that it is set as, but into a default bank if it is written before
 * that. So the content waits on the host. This object's monitor guards it.
 */
final class Unplaced {
  static final int ANY_BANK = -1;

  /** CL_CHANNEL_1_INTELFPGA. The flags of the other banks are multiples of it. */
  private static final long INTEL_FIRST_BANK = 1 << 16;

  /** CL_MEM_EXT_PTR_XILINX, which makes the host pointer lead to a {@code cl_mem_ext_ptr_t}. */
  private static final long XRT_EXTENDED = 1L << 31;

  /** XCL_MEM_TOPOLOGY, which makes the first word of that struct the index of a bank. */
  private static final int XRT_BY_INDEX = 1 << 31;

  final int bank;
  private final Memory memory;
  private @Nullable HostMemory content;
  private boolean zeros;
  private volatile boolean placed;

  Unplaced(Memory memory, int bank) {
    this.memory = memory;
    this.bank = bank;
  }

  boolean isPlaced() {
    return placed;
  }

  /** Lends a range of the content, unless the device has it. Returns whether it did. */
  synchronized boolean lend(long offset, int bytes, Consumer<ByteBuffer> use) {
    if (!placed) {
      if (content == null) {
        content = new HostMemory(memory.bytes());
        content.clear();
      }
      use.accept(content.window(offset, bytes));
    }
    return !placed;
  }

  /** Makes all of the content zero at no cost, unless the device has it. Returns whether it did. */
  synchronized boolean zero() {
    drop();
    zeros = true;
    return !placed;
  }

  /**
   * Moves it to the device for a use that is no kernel argument. XRT may have no default bank, and
   * fails all later commands if it misses one.
   */
  void placeWithoutKernel() {
    place(bank == ANY_BANK && memory.context.device().isXrt() ? 0 : bank, fresh -> {});
  }

  void place(Consumer<cl_mem> setAsArgument) {
    place(bank, setAsArgument);
  }

  /**
   * Makes the buffer on the device, has it set as an argument, and then moves the content there.
   * Blocks.
   */
  private synchronized void place(int chosen, Consumer<cl_mem> setAsArgument) {
    if (placed) {
      return;
    }
    try (Memory fresh =
        new Memory(memory.context, create(chosen), memory.bytes(), Memory.Kind.PLAIN)) {
      setAsArgument.accept(fresh.id);
      memory.context.withQueue(queue -> upload(queue, fresh));
      memory.id = fresh.id;
      fresh.disown();
    }
    placed = true;
    drop();
  }

  private cl_mem create(int chosen) {
    boolean xrt = memory.context.device().isXrt();
    long flags = chosen == ANY_BANK ? 0 : xrt ? XRT_EXTENDED : INTEL_FIRST_BANK * (chosen + 1);
    Pointer extension =
        flags == XRT_EXTENDED
            ? Pointer.to(
                ByteBuffer.allocateDirect(24)
                    .order(ByteOrder.nativeOrder())
                    .putInt(0, XRT_BY_INDEX | chosen))
            : null;
    return memory.context.create(
        "clCreateBuffer",
        code ->
            CL.clCreateBuffer(
                memory.context.id,
                CL.CL_MEM_READ_WRITE | flags,
                Math.max(1, memory.bytes()),
                extension,
                code));
  }

  private void upload(CommandQueue queue, Memory fresh) {
    HostMemory source = content;
    if (source != null) {
      BoardQueue.inWindows(
          memory.bytes(),
          (at, bytes) -> queue.write(fresh, at, source.window(at, bytes), Link.NONE));
    } else if (zeros) {
      queue.zero(fresh, 0, memory.bytes(), Link.NONE);
    }
    // XRT writes only to its shadow on the host until a buffer has been migrated once.
    if (memory.context.device().isXrt()) {
      queue.migrate(fresh);
    }
  }

  synchronized void drop() {
    if (content != null) {
      content.close();
      content = null;
    }
  }
}
