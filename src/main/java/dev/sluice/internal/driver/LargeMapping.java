package dev.sluice.internal.driver;

import com.sun.jna.Pointer;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.process.Loader;
import java.util.function.LongConsumer;
import org.jocl.CL;

/** Maps a buffer at any size. JOCL gives a mapping as a {@code ByteBuffer}, which ends at 2 GiB. */
public final class LargeMapping {
  private static final int BLOCKING = 1;

  private LargeMapping() {}

  /** Lends the address of some bytes. The queue must be finished afterwards. */
  public static void lend(
      CommandQueue queue,
      Memory memory,
      long offset,
      long bytes,
      boolean writes,
      LongConsumer work) {
    long flags = writes ? CL.CL_MAP_READ | CL.CL_MAP_WRITE : CL.CL_MAP_READ;
    Pointer own = Loader.handle(queue.id);
    Pointer buffer = Loader.handle(memory.id);
    Pointer mapped;
    synchronized (memory.mappings) {
      mapped =
          Calls.create(
              "clEnqueueMapBuffer",
              code ->
                  Loader.function("clEnqueueMapBuffer")
                      .invokePointer(
                          new Object[] {
                            own, buffer, BLOCKING, flags, offset, bytes, 0, null, null, code
                          }));
    }
    try {
      work.accept(Pointer.nativeValue(mapped));
    } finally {
      synchronized (memory.mappings) {
        Calls.run(
            "clEnqueueUnmapMemObject",
            () ->
                Loader.function("clEnqueueUnmapMemObject")
                    .invokeInt(new Object[] {own, buffer, mapped, 0, null, null}));
      }
    }
  }
}
