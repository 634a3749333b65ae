package dev.sluice.internal.driver;

import dev.sluice.internal.driver.call.HostMemory;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Rows;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jocl.cl_command_queue;

/**
 * A queue of a board. It gets a command only when the command's inputs are complete, and on a
 * thread that may block. So it can do at once, through the host, what the runtimes do wrongly or
 * dearly:
 *
 * <ul>
 *   <li>A fill takes its whole size in host memory on Intel's boards, and reads a dead pointer on
 *       XRT.
 *   <li>XRT copies rectangles between its shadows on the host only.
 *   <li>Intel's runtime loses what a kernel writes to a sub-buffer. A kernel gets a copy of a slice
 *       instead.
 *   <li>A buffer may still be {@link Unplaced}.
 * </ul>
 */
final class BoardQueue extends CommandQueue {
  private static final int WINDOW_BYTES = 4 << 20;

  /** Work on a range of bytes. */
  interface Window {
    void at(long offset, int bytes);
  }

  BoardQueue(Context context, cl_command_queue id) {
    super(context, id);
  }

  static void inWindows(long bytes, Window window) {
    for (long at = 0; at < bytes; at += WINDOW_BYTES) {
      window.at(at, (int) Math.min(WINDOW_BYTES, bytes - at));
    }
  }

  private static boolean isOnHost(Memory memory) {
    return memory.unplaced != null && !memory.unplaced.isPlaced();
  }

  @Override
  public void read(Memory memory, long offset, ByteBuffer target, Link link) {
    if (memory.unplaced != null
        && memory.unplaced.lend(
            offset, target.remaining(), content -> target.duplicate().put(content))) {
      mark(link);
    } else {
      super.read(memory, offset, target, link);
    }
  }

  @Override
  public void write(Memory memory, long offset, ByteBuffer source, Link link) {
    if (memory.unplaced != null
        && memory.unplaced.lend(
            offset, source.remaining(), content -> content.put(source.duplicate()))) {
      mark(link);
    } else {
      super.write(memory, offset, source, link);
    }
  }

  /**
   * Does work to its end on another queue, as this one may hold a kernel that waits for a channel.
   */
  private void aside(long hostBytes, Link link, BiConsumer<CommandQueue, ByteBuffer> work) {
    try (HostMemory host = new HostMemory(Math.min(WINDOW_BYTES, hostBytes))) {
      context.withQueue(queue -> work.accept(queue, host.bytes()));
    }
    mark(link);
  }

  @Override
  public void fill(Memory memory, long offset, long bytes, byte[] pattern, Link link) {
    if (bytes == memory.bytes()
        && Arrays.equals(pattern, new byte[pattern.length])
        && memory.unplaced != null
        && memory.unplaced.zero()) {
      mark(link);
      return;
    }
    aside(
        bytes,
        link,
        (queue, block) -> {
          while (block.hasRemaining()) {
            block.put(pattern);
          }
          inWindows(
              bytes,
              (at, length) -> queue.write(memory, offset + at, block.slice(0, length), Link.NONE));
        });
  }

  @Override
  public void copy(Memory from, long fromOffset, Memory to, long toOffset, long bytes, Link link) {
    if (!isOnHost(from) && !isOnHost(to)) {
      super.copy(from, fromOffset, to, toOffset, bytes, link);
      return;
    }
    aside(
        bytes,
        link,
        (queue, host) ->
            inWindows(
                bytes,
                (at, length) -> {
                  queue.read(from, fromOffset + at, host.slice(0, length), Link.NONE);
                  queue.finish();
                  queue.write(to, toOffset + at, host.slice(0, length), Link.NONE);
                  queue.finish();
                }));
  }

  @Override
  public void copy(Rows from, Rows to, long[] shape, Link link) {
    long atOnce = Math.max(1, WINDOW_BYTES / Math.max(from.rowPitch(), to.rowPitch()));
    context.withQueue(
        queue -> {
          for (long plane = 0; plane < shape[2]; plane++) {
            for (long row = 0; row < shape[1]; row += atOnce) {
              copyRows(
                  queue,
                  from.from(plane, row),
                  to.from(plane, row),
                  shape[0],
                  (int) Math.min(atOnce, shape[1] - row));
            }
          }
        });
    mark(link);
  }

  /**
   * The command has its turn on the gaps between the target's rows too, so it may write them back.
   */
  private static void copyRows(CommandQueue queue, Rows from, Rows to, long rowBytes, int rows) {
    if (rows == 1) {
      queue.copy(from.memory(), from.offset(), to.memory(), to.offset(), rowBytes, Link.NONE);
      queue.finish();
      return;
    }
    ByteBuffer source =
        queue.fetch(from.memory(), from.offset(), (int) ((rows - 1) * from.rowPitch() + rowBytes));
    ByteBuffer target =
        queue.fetch(to.memory(), to.offset(), (int) ((rows - 1) * to.rowPitch() + rowBytes));
    for (int row = 0; row < rows; row++) {
      target.put(
          (int) (row * to.rowPitch()), source, (int) (row * from.rowPitch()), (int) rowBytes);
    }
    queue.store(to.memory(), to.offset(), target);
  }

  @Override
  public void launch(DeviceKernel kernel, KernelValue[] arguments, Range range, Link link) {
    KernelValue[] whole = arguments.clone();
    Map<KernelValue.Slice, Memory> copies = new LinkedHashMap<>();
    Runnable free = () -> copies.values().forEach(Memory::close);
    try {
      for (int i = 0; i < whole.length; i++) {
        if (whole[i] instanceof KernelValue.Slice slice) {
          whole[i] = copyOf(slice, copies, kernel, i);
        } else if (whole[i] instanceof Memory memory) {
          place(memory, kernel, i);
        }
      }
      super.launch(kernel, whole, range, link.part(true, copies.isEmpty()));
    } catch (RuntimeException e) {
      free.run();
      throw e;
    }
    if (!copies.isEmpty()) {
      copyBack(copies, link.part(false, true), free);
    }
  }

  private static void place(Memory memory, DeviceKernel kernel, int index) {
    if (memory.unplaced != null) {
      memory.unplaced.place(fresh -> kernel.show(index, fresh));
    }
  }

  private Memory copyOf(
      KernelValue.Slice slice,
      Map<KernelValue.Slice, Memory> copies,
      DeviceKernel kernel,
      int index) {
    Memory parent = slice.memory();
    boolean known = copies.containsKey(slice);
    Memory copy =
        copies.computeIfAbsent(
            slice,
            key ->
                context
                    .memories()
                    .plain(
                        slice.bytes(),
                        parent.unplaced == null ? Unplaced.ANY_BANK : parent.unplaced.bank));
    if (!known) {
      place(parent, kernel, index);
      place(copy, kernel, index);
      context.withQueue(
          queue -> queue.copy(parent, slice.offset(), copy, 0, slice.bytes(), Link.NONE));
    }
    return copy;
  }

  private void copyBack(Map<KernelValue.Slice, Memory> copies, Link link, Runnable free) {
    try {
      copies.forEach(
          (slice, copy) -> {
            if (slice.written()) {
              super.copy(copy, 0, slice.memory(), slice.offset(), slice.bytes(), Link.NONE);
            }
          });
      mark(link, free);
    } catch (RuntimeException e) {
      settle();
      free.run();
      throw e;
    }
  }
}
