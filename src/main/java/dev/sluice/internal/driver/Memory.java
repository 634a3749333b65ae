package dev.sluice.internal.driver;

import static java.util.Objects.requireNonNull;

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

/** A buffer, pipe or image of the driver. */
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

  final cl_mem id;

  private final long bytes;
  private final Kind kind;

  /** Counts this handle and the views that are lent. */
  private final AtomicInteger holders = new AtomicInteger(1);

  private long hostAddress;
  @Nullable Pointer shared;
  Runnable afterRelease = () -> {};

  Memory(Context context, cl_mem id, long bytes, Kind kind) {
    super(context);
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

  public cl_mem id() {
    return id;
  }

  public boolean isPinned() {
    return kind == Kind.PINNED;
  }

  public long sharedAddress() {
    return requireNonNull(shared).getNativePointer();
  }

  public Memory part(long offset, long length) {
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
            kind);
    part.shared = shared == null ? null : shared.withByteOffset(offset);
    return part;
  }

  /**
   * Returns an object for the same memory that the context does not keep reachable, and that
   * releases nothing.
   */
  public Memory alias() {
    Memory alias = new Memory(context, id, bytes, kind);
    alias.shared = shared;
    alias.disown();
    return alias;
  }

  void mapForGood(CommandQueue queue) {
    hostAddress = HostMemory.addressOf(queue.map(this, 0, (int) Math.max(1, bytes), true, true));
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
    CLEANER.register(
        view,
        () -> {
          if (holders.decrementAndGet() == 0) {
            LINGERING.addAndGet(-bytes);
            Calls.attempt("clRelease", this::free);
          }
        });
    return view;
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
    int code = CL.clReleaseMemObject(id);
    afterRelease.run();
    return code;
  }
}
