package dev.sluice.internal.driver.call;

import dev.sluice.error.SluiceException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import org.jocl.CL;
import org.jocl.NativePointerObject;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The private parts of JOCL that Sluice uses, where its public ones are slow. An application may
 * bring a JOCL that lacks them, and the public calls then stand in.
 *
 * @param read {@code clEnqueueReadBuffer}, whose public form starts a thread for each transfer that
 *     does not block
 * @param address the native address inside a pointer
 */
public record JoclInternals(MethodHandle read, MethodHandle write, @Nullable VarHandle address) {
  private static final MethodType TRANSFER =
      MethodType.methodType(
          int.class,
          cl_command_queue.class,
          cl_mem.class,
          boolean.class,
          long.class,
          long.class,
          Pointer.class,
          int.class,
          cl_event[].class,
          cl_event.class);

  public static final JoclInternals FOUND =
      find(
          Boolean.getBoolean("sluice.jocl.public")
              ? MethodHandles.publicLookup()
              : MethodHandles.lookup());

  public static JoclInternals find(MethodHandles.Lookup own) {
    try {
      MethodHandles.Lookup inside = MethodHandles.privateLookupIn(CL.class, own);
      return new JoclInternals(
          inside.findStatic(CL.class, "clEnqueueReadBufferNative", TRANSFER),
          inside.findStatic(CL.class, "clEnqueueWriteBufferNative", TRANSFER),
          MethodHandles.privateLookupIn(NativePointerObject.class, own)
              .findVarHandle(NativePointerObject.class, "nativePointer", long.class));
    } catch (ReflectiveOperationException e) {
      LoggerFactory.getLogger(JoclInternals.class).debug("using JOCL's public calls", e);
      return new JoclInternals(
          publicCall("clEnqueueReadBuffer"), publicCall("clEnqueueWriteBuffer"), null);
    }
  }

  private static MethodHandle publicCall(String name) {
    try {
      return MethodHandles.lookup().findStatic(CL.class, name, TRANSFER);
    } catch (ReflectiveOperationException e) {
      throw new SluiceException("the JOCL on the class path lacks " + name, e);
    }
  }

  public boolean isPublic() {
    return address == null;
  }

  /**
   * Returns a pointer that JOCL need not resolve, which halves the cost of setting an argument. The
   * caller keeps the direct buffer alive.
   */
  public Pointer pointerTo(ByteBuffer direct) {
    if (address == null) {
      return Pointer.to(direct);
    }
    Pointer pointer = new Pointer();
    address.set(pointer, HostMemory.addressOf(direct));
    return pointer;
  }
}
