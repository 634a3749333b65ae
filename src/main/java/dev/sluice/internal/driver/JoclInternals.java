package dev.sluice.internal.driver;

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

/** The private parts of JOCL that Sluice uses, where its public ones are too slow. */
final class JoclInternals {
  /** The public calls start a thread for each transfer that does not block. */
  static final MethodHandle READ = transfer("clEnqueueReadBufferNative");

  static final MethodHandle WRITE = transfer("clEnqueueWriteBufferNative");
  private static final VarHandle ADDRESS = address("nativePointer");

  private JoclInternals() {}

  /**
   * Returns a pointer that JOCL need not resolve, which halves the cost of setting an argument. The
   * caller keeps the direct buffer alive.
   */
  static Pointer addressOf(ByteBuffer direct) {
    Pointer pointer = new Pointer();
    ADDRESS.set(pointer, HostMemory.addressOf(direct));
    return pointer;
  }

  private static MethodHandle transfer(String name) {
    try {
      return MethodHandles.privateLookupIn(CL.class, MethodHandles.lookup())
          .findStatic(
              CL.class,
              name,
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
                  cl_event.class));
    } catch (ReflectiveOperationException e) {
      throw lacking(name, e);
    }
  }

  private static VarHandle address(String name) {
    try {
      return MethodHandles.privateLookupIn(NativePointerObject.class, MethodHandles.lookup())
          .findVarHandle(NativePointerObject.class, name, long.class);
    } catch (ReflectiveOperationException e) {
      throw lacking(name, e);
    }
  }

  private static SluiceException lacking(String name, Exception cause) {
    return new SluiceException(
        "Sluice needs JOCL 2.0.6, but the JOCL on the class path lacks " + name, cause);
  }
}
