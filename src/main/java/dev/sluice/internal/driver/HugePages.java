package dev.sluice.internal.driver;

import dev.sluice.internal.driver.call.HostMemory;
import java.nio.ByteBuffer;

/**
 * Asks Linux for huge pages behind a large buffer of PoCL's CPU device. Many distributions give
 * them only on request, and a kernel that streams through memory is about a tenth faster with them.
 */
final class HugePages {
  private static final long PAGE_BYTES = 2 << 20;
  private static final long LEAST_BYTES = 32 << 20;
  private static final int MADV_HUGEPAGE = 14;

  private HugePages() {}

  static void request(Context context, Memory memory) {
    if (memory.bytes() >= LEAST_BYTES
        && context.device().isPocl()
        && context.device().runsOnHost()
        && com.sun.jna.Platform.isLinux()) {
      context.withQueue(
          queue -> {
            // PoCL maps the buffer's own memory. The advice changes no content, wherever it lands.
            ByteBuffer first = queue.map(memory, 0, 1, true, false);
            long start = HostMemory.addressOf(first);
            long from = (start + PAGE_BYTES - 1) & -PAGE_BYTES;
            com.sun.jna.NativeLibrary.getInstance("c")
                .getFunction("madvise")
                .invokeInt(
                    new Object[] {
                      from, (start + memory.bytes() - from) & -PAGE_BYTES, MADV_HUGEPAGE
                    });
            queue.unmap(memory, first);
          });
    }
  }
}
