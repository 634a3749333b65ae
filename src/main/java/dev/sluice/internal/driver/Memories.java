package dev.sluice.internal.driver;

import dev.sluice.error.DriverException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.call.HostMemory;
import dev.sluice.type.ImageFormat;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_image_desc;
import org.jocl.cl_image_format;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/** Makes the kinds of {@link Memory}. Thread-safe. */
public final class Memories {
  /** What the host itself does with a pipe, which only Intel's FPGA runtimes allow. */
  public enum HostAccess {
    NONE,
    READS,
    WRITES
  }

  private final Context context;

  /** The allocations of shared virtual memory that have not been freed. */
  private final Set<Memory> shared = ConcurrentHashMap.newKeySet();

  Memories(Context context) {
    this.context = context;
  }

  public Memory plain(long bytes) {
    return plain(bytes, Unplaced.ANY_BANK);
  }

  /** Returns the number of banks that a buffer can ask for. */
  public int banks() {
    return context.device().isXrt() ? 1 << 16 : context.device().isBoard() ? 7 : Integer.MAX_VALUE;
  }

  /**
   * Allocates memory in a bank of a board. Other devices have one memory, which serves for any
   * bank.
   */
  public Memory plain(long bytes, int bank) {
    if (context.device().isBoard()) {
      Memory memory = new Memory(context, new cl_mem(), bytes, Memory.Kind.PLAIN);
      memory.unplaced = new Unplaced(memory, bank);
      memory.afterRelease = memory.unplaced::drop;
      return memory;
    }
    return prepared(
        buffer(allocatingAtOnce(), bytes, null, Memory.Kind.PLAIN),
        memory -> HugePages.request(context, memory));
  }

  /** Without this flag, PoCL allocates at the first use, and ends the process if that fails. */
  private long allocatingAtOnce() {
    return context.device().isPocl() && context.device().runsOnHost()
        ? CL.CL_MEM_ALLOC_HOST_PTR
        : 0;
  }

  /** Allocates host memory that the device reaches by DMA. */
  public Memory pinned(int bytes) {
    if (context.device().isBoard() || context.device().runsOnHost()) {
      // These reach any aligned host memory, and XRT would take as much from a bank.
      Memory.collectLingering();
      HostMemory host = new HostMemory(bytes);
      Memory memory = new Memory(context, new cl_mem(), bytes, Memory.Kind.PINNED);
      memory.hostAddress = host.address();
      memory.afterRelease = host::close;
      return memory;
    }
    return prepared(
        buffer(CL.CL_MEM_ALLOC_HOST_PTR, bytes, null, Memory.Kind.PINNED), this::mapUntilReleased);
  }

  /**
   * Returns host memory that transfers reach at full speed, and that the garbage collector frees.
   */
  public ByteBuffer forTransfers(int bytes) {
    if (context.device().isBoard() || context.device().runsOnHost()) {
      return ByteBuffer.allocateDirect(bytes);
    }
    try (Memory memory = pinned(bytes)) {
      return memory.lend(memory.pinned(0, bytes));
    }
  }

  /** A driver may keep a buffer for as long as it is mapped. A lent view can outlast the Sluice. */
  private void mapUntilReleased(Memory memory) {
    context.withQueue(memory::mapForGood);
    Calls.run("clRetainContext", () -> CL.clRetainContext(context.id));
    memory.beforeFree = () -> unmap(memory);
    memory.afterRelease = context::releaseOnce;
  }

  @SuppressWarnings("deprecation") // The newer call crashes OpenCL 1.2 drivers.
  private void unmap(Memory memory) {
    Calls.attempt(
        "clRelease",
        () -> {
          int[] code = {0};
          cl_command_queue queue =
              CL.clCreateCommandQueue(context.id, context.device().id, 0, code);
          if (code[0] != CL.CL_SUCCESS) {
            return code[0];
          }
          try {
            return CL.clEnqueueUnmapMemObject(queue, memory.id, memory.pinned(0, 1), 0, null, null);
          } finally {
            CL.clReleaseCommandQueue(queue);
          }
        });
  }

  private static Memory prepared(Memory memory, Consumer<Memory> preparation) {
    try {
      preparation.accept(memory);
    } catch (RuntimeException e) {
      memory.close();
      throw e;
    }
    return memory;
  }

  /** Allocates shared virtual memory, with a buffer over it for transfers. */
  public Memory shared(long bytes) {
    Pointer start =
        context.create(
            "clSVMAlloc",
            code -> {
              Pointer made = CL.clSVMAlloc(context.id, CL.CL_MEM_READ_WRITE, Math.max(1, bytes), 0);
              code[0] =
                  made == null || made.getNativePointer() == 0
                      ? CL.CL_MEM_OBJECT_ALLOCATION_FAILURE
                      : CL.clRetainContext(context.id);
              return made;
            });
    Runnable free =
        () ->
            Calls.attempt(
                "clRelease",
                () -> {
                  CL.clSVMFree(context.id, start);
                  context.releaseOnce();
                  return CL.CL_SUCCESS;
                });
    try {
      Memory memory = buffer(CL.CL_MEM_USE_HOST_PTR, bytes, start, Memory.Kind.SHARED);
      memory.shared = start;
      memory.afterRelease =
          () -> {
            shared.remove(memory);
            free.run();
          };
      shared.add(memory);
      return memory;
    } catch (RuntimeException e) {
      free.run();
      throw e;
    }
  }

  /** Returns all shared memory, of which the caller must {@linkplain Memory#letGo let go}. */
  List<Memory> holdShared() {
    return shared.stream().filter(Memory::hold).toList();
  }

  private Memory buffer(long flags, long bytes, @Nullable Pointer host, Memory.Kind kind) {
    Memory.collectLingering();
    return new Memory(
        context,
        context.create(
            "clCreateBuffer",
            code ->
                CL.clCreateBuffer(
                    context.id, CL.CL_MEM_READ_WRITE | flags, Math.max(1, bytes), host, code)),
        bytes,
        kind);
  }

  /** Takes a reference of its own to a buffer that the application made in this context. */
  public Memory adopt(cl_mem id) {
    IntToLongFunction ask =
        question ->
            Calls.number(
                "clGetMemObjectInfo",
                (size, value, out) -> CL.clGetMemObjectInfo(id, question, size, value, out));
    if (ask.applyAsLong(CL.CL_MEM_CONTEXT) != context.id.getNativePointer()
        || ask.applyAsLong(CL.CL_MEM_TYPE) != CL.CL_MEM_OBJECT_BUFFER) {
      throw new UsageException(id + " is no buffer of this Sluice's context");
    }
    long bytes = ask.applyAsLong(CL.CL_MEM_SIZE);
    Calls.run("clRetainMemObject", () -> CL.clRetainMemObject(id));
    return new Memory(context, id, bytes, Memory.Kind.ADOPTED);
  }

  /** AMD refuses any flags, and a property list even if it is empty. */
  public Memory pipe(int packetBytes, int packets, HostAccess access) {
    long flags =
        access == HostAccess.NONE
            ? 0
            : access == HostAccess.READS
                ? CL.CL_MEM_HOST_READ_ONLY | CL.CL_MEM_WRITE_ONLY
                : CL.CL_MEM_HOST_WRITE_ONLY | CL.CL_MEM_READ_ONLY;
    return new Memory(
        context,
        context.create(
            "clCreatePipe",
            code -> CL.clCreatePipe(context.id, flags, packetBytes, packets, null, code)),
        (long) packetBytes * packets,
        Memory.Kind.PLAIN);
  }

  public Memory image(ImageFormat<?> format, List<Long> sizes) {
    cl_image_desc shape = new cl_image_desc();
    shape.image_type = sizes.size() == 2 ? CL.CL_MEM_OBJECT_IMAGE2D : CL.CL_MEM_OBJECT_IMAGE3D;
    shape.image_width = sizes.get(0);
    shape.image_height = sizes.get(1);
    shape.image_depth = sizes.size() == 2 ? 1 : sizes.get(2);
    try {
      return new Memory(
          context,
          context.create(
              "clCreateImage",
              code ->
                  CL.clCreateImage(
                      context.id,
                      CL.CL_MEM_READ_WRITE | allocatingAtOnce(),
                      channels(format),
                      shape,
                      null,
                      code)),
          shape.image_width * shape.image_height * shape.image_depth * format.pixel().bytes(),
          Memory.Kind.IMAGE);
    } catch (DriverException e) {
      if (e.code() == CL.CL_IMAGE_FORMAT_NOT_SUPPORTED
          || e.code() == CL.CL_INVALID_IMAGE_FORMAT_DESCRIPTOR) {
        throw new UsageException(
            context.device().name()
                + " has no images of "
                + format
                + "; every device with images has those of 4 channels");
      }
      throw e;
    }
  }

  private static cl_image_format channels(ImageFormat<?> format) {
    cl_image_format channels = new cl_image_format();
    int width = format.pixel().width();
    boolean fraction = format.isNormalized();
    channels.image_channel_order = width == 1 ? CL.CL_R : width == 2 ? CL.CL_RG : CL.CL_RGBA;
    channels.image_channel_data_type =
        switch (format.pixel().component().name()) {
          case "char" -> fraction ? CL.CL_SNORM_INT8 : CL.CL_SIGNED_INT8;
          case "uchar" -> fraction ? CL.CL_UNORM_INT8 : CL.CL_UNSIGNED_INT8;
          case "short" -> fraction ? CL.CL_SNORM_INT16 : CL.CL_SIGNED_INT16;
          case "ushort" -> fraction ? CL.CL_UNORM_INT16 : CL.CL_UNSIGNED_INT16;
          case "int" -> CL.CL_SIGNED_INT32;
          case "uint" -> CL.CL_UNSIGNED_INT32;
          case "half" -> CL.CL_HALF_FLOAT;
          default -> CL.CL_FLOAT;
        };
    return channels;
  }
}
