package dev.sluice.internal.driver;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.process.DriverNotes;
import dev.sluice.internal.driver.process.Loader;
import org.jocl.CL;

/** The host's end of an Intel host pipe. JOCL cannot look up extension functions, so JNA does. */
public final class HostPipe {
  private final com.sun.jna.Function function;
  private final Memory pipe;

  public HostPipe(Memory pipe, boolean writes) {
    String name = writes ? "clWritePipeIntelFPGA" : "clReadPipeIntelFPGA";
    com.sun.jna.Pointer address =
        Loader.function("clGetExtensionFunctionAddressForPlatform")
            .invokePointer(new Object[] {Loader.handle(pipe.context.device().platformId), name});
    if (address == null) {
      throw new UsageException(pipe.context.device() + " has no host pipes");
    }
    function = com.sun.jna.Function.getFunction(address);
    this.pipe = pipe;
  }

  /** Moves one packet from or into an array, unless the pipe is full or empty. */
  public boolean move(byte[] packet) {
    int code = function.invokeInt(new Object[] {Loader.handle(pipe.id), packet});
    if (code != CL.CL_SUCCESS) {
      // A board complains at each try until the pipe's kernel has been launched.
      DriverNotes.forgetOwn();
    }
    return code == CL.CL_SUCCESS;
  }
}
