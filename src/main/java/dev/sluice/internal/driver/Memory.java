package dev.sluice.internal.driver;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.call.HostMemory;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_buffer_region;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/**
 * A buffer, pipe or image of the driver. {@link Memories} sets its fields before any other thread
 * sees it.
 */
public final class Memory extends Context.Handle implements KernelValue {
  /** Each cleaner is a thread, so all memory shares this one. */
  public static final Cleaner CLEANER = Cleaner.create();

  private static final long MOST_LINGERING_BYTES = 1L << 30;

  /** The memory that is closed, and waits for the garbage collector to find its views. */
  private static final AtomicLong LINGERING = new AtomicLong();

  /** Where memory lies, and who made it. */
  public enum Kind {
    PLAIN,
    /** Host memory that stays mapped, so that only transfers may use it. */
    PINNED,
    /** Shared virtual memory. */
    SHARED,
    IMAGE,
    /** A buffer that the application has made. */
    ADOPTED
  }

  /**
   * On a board, it is the null handle while the memory is {@link #unplaced}, and for pinned memory.
   */
  volatile cl_mem id;

  /** Holds the content of a board's buffer until a kernel needs it. */
  @Nullable Unplaced unplaced;

  private final long bytes;
  private final Kind kind;

  /** Counts this handle and the views that are lent. */
  private final AtomicInteger holders = new AtomicInteger(1);

  long hostAddress;

  @Nullable Pointer shared;
  Runnable beforeFree = () -> {};
  Runnable afterRelease = () -> {};

  /** Guards the calls that map and unmap it. A buffer shares it with its sub-buffers. */
  final Object mappings;

  Memory(Context context, cl_mem id, long bytes, Kind kind) {
    this(context, id, bytes, kind, new Object());
  }

  private Memory(Context context, cl_mem id, long bytes, Kind kind, Object mappings) {
    super(context);
    this.mappings = mappings;
    this.id = id;
    this.bytes = bytes;
    this.kind = kind;
  }

  public long bytes() {
    return bytes;
  }

  public Kind kind() {
    return kind;
  }

  /** Returns the driver's handle, for which a board's buffer must leave the host. */
  public cl_mem id() {
    if (unplaced != null) {
      unplaced.placeWithoutKernel();
    }
    return id;
  }

  public boolean isPinned() {
    return kind == Kind.PINNED;
  }

  public long sharedAddress() {
    return requireNonNull(shared).getNativePointer();
  }

  /**
   * Returns whether a range of it can be given to the driver as a sub-buffer. On a board that would
   * be a copy, which only the runtime keeps track of.
   */
  public boolean hasParts() {
    return !context.device().isBoard() && kind != Kind.PINNED && kind != Kind.IMAGE;
  }

  /** NVIDIA's driver crashes when a sub-buffer is released before a newer one that overlaps it. */
  public boolean releasesNewestPartFirst() {
    return context.device().isNvidia();
  }

  public boolean canStartPartAt(long offset) {
    return offset % context.device().baseAlignment() == 0;
  }

  public Memory part(long offset, long length) {
    return unlessReleased("the buffer", () -> subBuffer(offset, length));
  }

  private Memory subBuffer(long offset, long length) {
    Memory part =
        new Memory(
            context,
            context.create(
                "clCreateSubBuffer",
                code ->
                    CL.clCreateSubBuffer(
                        id,
                        0,
                        CL.CL_BUFFER_CREATE_TYPE_REGION,
                        new cl_buffer_region(offset, length),
                        code)),
            length,
            kind,
            mappings);
    part.shared = shared == null ? null : shared.withByteOffset(offset);

    return part;
  }

  /**
   * Returns an object for the same memory that the context does not keep reachable, and that
   * releases nothing.
   */
  public Memory alias() {
    Memory alias = new Memory(context, id, bytes, kind, mappings);
    alias.shared = shared;

    alias.disown();
    return alias;
  }

  void mapForGood(CommandQueue queue) {
    hostAddress = HostMemory.addressOf(queue.map(this, 0, (int) Math.max(1, bytes), true, true));
  }

  public long pinnedAddress() {
    return hostAddress;
  }

  /** Returns a new view of pinned memory, in the machine's byte order. */
  public ByteBuffer pinned(long offset, long length) {
    return new com.sun.jna.Pointer(hostAddress)
        .getByteBuffer(offset, length)
        .order(ByteOrder.nativeOrder());
  }

  /**
   * Keeps the memory allocated while a view or any slice of it is reachable. Java 17 cannot revoke
   * a view, and a use of freed memory would end the process.
   */
  public ByteBuffer lend(ByteBuffer view) {
    holders.incrementAndGet();
    CLEANER.register(view, this::letGo);
    return view;
  }

  /** Returns whether a view that was lent may still be reachable. */
  public boolean isLent() {
    return holders.get() > 1;
  }

  /** Keeps the memory allocated until {@link #letGo}, and returns false if it is gone already. */
  boolean hold() {
    return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  void letGo() {
    if (holders.decrementAndGet() == 0) {
      LINGERING.addAndGet(-bytes);
      Calls.attempt("clRelease", this::free);
    }
  }

  /**
   * The heap may be idle while closed memory piles up, so this asks for a collection, as NIO does.
   */
  static void collectLingering() {
    if (LINGERING.get() > MOST_LINGERING_BYTES) {
      System.gc();
    }
  }

  @Override
  int release() {
    if (holders.decrementAndGet() == 0) {
      return free();
    }
    LINGERING.addAndGet(bytes);
    return CL.CL_SUCCESS;
  }

  private int free() {
    beforeFree.run();
    int code = id.getNativePointer() == 0 ? CL.CL_SUCCESS : CL.clReleaseMemObject(id);
    afterRelease.run();
    return code;
  }
}
