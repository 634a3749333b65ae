package dev.sluice.internal.driver;

import dev.sluice.error.DriverException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.driver.call.BackgroundFlush;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.call.DeviceEvent;
import dev.sluice.internal.driver.call.HostMemory;
import dev.sluice.internal.driver.call.JoclInternals;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.driver.call.UncheckedEvents;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/** An in-order queue. Commands return at once unless they say otherwise. */
public sealed class CommandQueue extends Context.Handle permits BoardQueue {

  private static final String LAUNCH = "clEnqueueNDRangeKernel";
  private static final boolean CHECKS_INITIALISATION =
      System.getenv("OCLGRIND_UNINITIALIZED") != null;

  /** An enqueue, given the event to signal. */
  private interface Enqueue {
    int call(@Nullable cl_event event);
  }

  final cl_command_queue id;
  private final @Nullable UncheckedEvents unchecked;
  private final @Nullable BackgroundFlush flushes;
  private final boolean flushesForWaits;

  // They take the events of kernel launches, or of all commands; see timing.
  private @Nullable Consumer<DeviceEvent> timed;
  private boolean timesAll;

  CommandQueue(Context context, cl_command_queue id) {
    super(context);
    this.id = id;
    unchecked = context.device().failuresLast() ? null : new UncheckedEvents();
    flushes = context.device().needsFlushes() ? new BackgroundFlush(this::flush) : null;
    flushesForWaits = context.device().isNvidia();
  }

  private void enqueue(String name, Link link, Enqueue enqueue) {
    enqueue(name, link, () -> {}, enqueue);
  }

  /** {@code afterwards} runs once the command has ended, or at once if it has no event. */
  private void enqueue(String name, Link link, Runnable afterwards, Enqueue enqueue) {
    Consumer<DeviceEvent> kept = timed != null && (timesAll || name.equals(LAUNCH)) ? timed : null;
    DeviceEvent event =
        link.signal() != null
            ? link.signal()
            : unchecked != null || kept != null ? new DeviceEvent() : null;
    int code = Calls.attempt(name, () -> enqueue.call(event == null ? null : event.id));
    if (code != 0 || event == null) {
      afterwards.run();
      Calls.check(name, code);
      return;
    }
    event.source = context.noteSource;
    event.atRelease = afterwards;
    if (kept != null && ((link.signal() == null && unchecked == null) || event.retain())) {
      kept.accept(event);
    }
    if (unchecked != null && link.signal() == null) {
      unchecked.add(event);
    } else if (unchecked != null) {
      event.earlier = unchecked.take();
    }
  }

  /**
   * From now on, adds the event of each kernel launch to a list, whose owner releases them. No
   * other thread may use the queue.
   */
  public void timing(@Nullable List<DeviceEvent> events) {
    timed = events == null ? null : events::add;
    timesAll = false;
  }

  void timingAll(Consumer<DeviceEvent> events) {
    timed = events;
    timesAll = true;
  }

  /** Runs an application's own calls on this queue, from the thread that the driver needs. */
  public void lend(Consumer<cl_command_queue> calls) {
    Calls.onRightThread(() -> calls.accept(id));
  }

  public void launch(
      DeviceKernel kernel, List<? extends KernelValue> arguments, Range range, Link link) {
    launch(kernel, arguments.toArray(KernelValue[]::new), range, link);
  }

  public void launch(DeviceKernel kernel, KernelValue[] arguments, Range range, Link link) {
    synchronized (kernel) {
      kernel.set(arguments);
      List<Memory> reached = kernel.reach(arguments);
      DeviceKernel.Extents extents = kernel.extents(range);
      enqueue(
          LAUNCH,
          link,
          reached.isEmpty() ? () -> {} : () -> reached.forEach(Memory::letGo),
          event ->
              CL.clEnqueueNDRangeKernel(
                  id,
                  kernel.id,
                  extents.global.length,
                  extents.offset,
                  extents.global,
                  extents.group,
                  link.count,
                  link.after,
                  event));
    }
  }

  /**
   * Copies into what remains of a direct buffer, which the caller keeps alive until the command has
   * ended.
   */
  public void read(Memory memory, long offset, ByteBuffer target, Link link) {
    transfer("clEnqueueReadBuffer", JoclInternals.FOUND.read(), memory, offset, target, link);
  }

  /**
   * Copies from what remains of a direct buffer, which the caller keeps alive until the command has
   * ended.
   */
  public void write(Memory memory, long offset, ByteBuffer source, Link link) {
    transfer("clEnqueueWriteBuffer", JoclInternals.FOUND.write(), memory, offset, source, link);
    keepInitialised(memory);
  }

  /**
   * After a host command writes a part of a buffer, Oclgrind's checker takes the rest for
   * uninitialised, until all of it is written at once.
   */
  private void keepInitialised(Memory memory) {
    if (CHECKS_INITIALISATION && context.device().isOclgrind()) {
      staged(
          (int) memory.bytes(),
          host -> {
            read(memory, 0, host, Link.NONE);
            transfer(
                "clEnqueueWriteBuffer", JoclInternals.FOUND.write(), memory, 0, host, Link.NONE);
            finish();
          });
    }
  }

  private void transfer(
      String name, MethodHandle call, Memory memory, long offset, ByteBuffer host, Link link) {
    // Oclgrind would abort on the thread that a public call starts.
    boolean blocks = JoclInternals.FOUND.isPublic() && context.device().isOclgrind();
    enqueue(
        name,
        link,
        event -> {
          try {
            return (int)
                call.invokeExact(
                    id,
                    memory.id,
                    blocks,
                    offset,
                    (long) host.remaining(),
                    Pointer.to(host.slice()),
                    link.count,
                    link.after,
                    event);
          } catch (Throwable e) {
            throw new SluiceException(name + " threw " + e, e);
          }
        });
  }

  /** Returns bytes of a buffer, after all earlier commands. Blocks. */
  public ByteBuffer fetch(Memory memory, long offset, int bytes) {
    ByteBuffer result = ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
    staged(
        bytes,
        host -> {
          read(memory, offset, host, Link.NONE);
          finish();
          result.put(host).flip();
        });
    return result;
  }

  /** Writes what remains of any byte buffer, after all earlier commands. Blocks. */
  public void store(Memory memory, long offset, ByteBuffer source) {
    staged(
        source.remaining(),
        host -> {
          write(memory, offset, host.put(source.duplicate()).flip(), Link.NONE);
          finish();
        });
  }

  /** A blocking call on a heap array would stop the garbage collector for the whole wait. */
  private void staged(int bytes, Consumer<ByteBuffer> transfer) {
    if (bytes > 0) {
      try (HostMemory host = new HostMemory(bytes)) {
        transfer.accept(host.bytes());
      }
    }
  }

  public void copy(Memory from, long fromOffset, Memory to, long toOffset, long bytes, Link link) {
    enqueue(
        "clEnqueueCopyBuffer",
        link,
        event ->
            CL.clEnqueueCopyBuffer(
                id, from.id, to.id, fromOffset, toOffset, bytes, link.count, link.after, event));
    keepInitialised(to);
  }

  /**
   * Rows of a buffer: where the first starts, and the bytes to the next row and to the next plane.
   */
  public record Rows(Memory memory, long offset, long rowPitch, long planePitch) {
    Rows from(long plane, long row) {
      return new Rows(memory, offset + plane * planePitch + row * rowPitch, rowPitch, planePitch);
    }
  }

  /** The shape is the bytes of a row, the rows of a plane, and the planes. */
  public void copy(Rows from, Rows to, long[] shape, Link link) {
    enqueue(
        "clEnqueueCopyBufferRect",
        link,
        event ->
            CL.clEnqueueCopyBufferRect(
                id,
                from.memory.id,
                to.memory.id,
                new long[] {from.offset, 0, 0},
                new long[] {to.offset, 0, 0},
                shape,
                from.rowPitch,
                from.planePitch,
                to.rowPitch,
                to.planePitch,
                link.count,
                link.after,
                event));
    keepInitialised(to.memory);
  }

  /** Copies a whole image of three sizes from a buffer, or into it. */
  public void copyImage(
      Memory image, long[] sizes, Memory buffer, long offset, boolean intoImage, Link link) {
    cl_mem other = buffer.id();
    enqueue(
        "clEnqueueCopyImage",
        link,
        event ->
            intoImage
                ? CL.clEnqueueCopyBufferToImage(
                    id, other, image.id, offset, new long[3], sizes, link.count, link.after, event)
                : CL.clEnqueueCopyImageToBuffer(
                    id,
                    image.id,
                    other,
                    new long[3],
                    sizes,
                    offset,
                    link.count,
                    link.after,
                    event));
  }

  /** The pattern's length is a power of two up to 128, and divides the offset and the bytes. */
  public void fill(Memory memory, long offset, long bytes, byte[] pattern, Link link) {
    enqueue(
        "clEnqueueFillBuffer",
        link,
        event ->
            CL.clEnqueueFillBuffer(
                id,
                memory.id,
                Pointer.to(pattern),
                pattern.length,
                offset,
                bytes,
                link.count,
                link.after,
                event));
    keepInitialised(memory);
  }

  public void zero(Memory memory, long offset, long bytes, Link link) {
    fill(memory, offset, bytes, new byte[(int) Long.lowestOneBit(offset | bytes | 16)], link);
  }

  /** Moves a buffer to the device. */
  void migrate(Memory memory) {
    enqueue(
        "clEnqueueMigrateMemObjects",
        Link.NONE,
        event -> CL.clEnqueueMigrateMemObjects(id, 1, new cl_mem[] {memory.id}, 0, 0, null, event));
  }

  public void mark(Link link) {
    mark(link, () -> {});
  }

  void mark(Link link, Runnable afterwards) {
    enqueue(
        "clEnqueueMarker",
        link,
        afterwards,
        event -> CL.clEnqueueMarkerWithWaitList(id, link.count, link.after, event));
  }

  /**
   * Maps bytes of a buffer, in the machine's byte order. Blocks. PoCL tells mappings apart by their
   * address alone, so an unmap during this call could free the mapping that is being made.
   */
  public ByteBuffer map(Memory memory, long offset, int bytes, boolean reads, boolean writes) {
    long flags =
        !reads
            ? CL.CL_MAP_WRITE_INVALIDATE_REGION
            : writes ? CL.CL_MAP_READ | CL.CL_MAP_WRITE : CL.CL_MAP_READ;
    ByteBuffer[] mapped = new ByteBuffer[1];
    synchronized (memory.mappings) {
      enqueue(
          "clEnqueueMapBuffer",
          Link.NONE,
          event -> {
            int[] code = {0};
            mapped[0] =
                CL.clEnqueueMapBuffer(
                    id, memory.id, true, flags, offset, bytes, 0, null, event, code);
            return code[0];
          });
    }
    return mapped[0].order(ByteOrder.nativeOrder());
  }

  public void unmap(Memory memory, ByteBuffer mapped) {
    synchronized (memory.mappings) {
      enqueue(
          "clEnqueueUnmapMemObject",
          Link.NONE,
          event -> CL.clEnqueueUnmapMemObject(id, memory.id, mapped, 0, null, event));
    }
  }

  /** Makes sure that the commands so far will start, without waiting for the driver. */
  public void flushSoon(Executor threads) {
    if (flushes != null) {
      flushes.request(threads);
    }
  }

  /** Makes sure of a flush before a wait on one of its events, and returns at once. */
  public void flushForWait() {
    if (flushes != null) {
      flushes.hurry();
    } else if (flushesForWaits) {
      flush();
    }
  }

  /** May block. A flush that fails loses nothing, as a wait flushes too. */
  public void flush() {
    Calls.attempt("clFlush", () -> CL.clFlush(id));
  }

  /** Blocks until all commands have ended, and throws if one has failed. */
  public void finish() {
    int code = Calls.attempt("clFinish", () -> CL.clFinish(id));
    try {
      Calls.check("clFinish", code);
    } catch (DriverException e) {
      settle();
      throw e;
    }
    List<DeviceEvent> ended = takeUnchecked();
    try {
      ended.forEach(DeviceEvent::check);
    } finally {
      ended.forEach(DeviceEvent::release);
    }
  }

  private List<DeviceEvent> takeUnchecked() {
    return unchecked == null ? List.of() : unchecked.take();
  }

  /** Waits for the commands of failed work, so that the memory that they use can be freed. */
  public void settle() {
    Calls.attempt("clFinish", () -> CL.clFinish(id));
    takeUnchecked().forEach(DeviceEvent::release);
  }

  @Override
  void beforeRelease() {
    if (flushes != null) {
      flushes.stop();
    }
  }

  @Override
  int release() {
    takeUnchecked().forEach(DeviceEvent::release);
    return CL.clReleaseCommandQueue(id);
  }
}
