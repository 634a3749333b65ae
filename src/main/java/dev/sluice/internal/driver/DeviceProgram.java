package dev.sluice.internal.driver;

import dev.sluice.error.BuildException;
import dev.sluice.error.DriverException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.internal.driver.process.SignalHandlers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_device_id;
import org.jocl.cl_program;

/** A program that the driver has built. Its monitor guards its kernels. */
public final class DeviceProgram extends Context.Handle {
  private static final int BUILD_ATTEMPTS = 30;

  private final cl_program id;
  private final Map<String, DeviceKernel> kernels = new HashMap<>();

  private final List<DeviceProgram> derived = new ArrayList<>();
  private boolean released;

  private DeviceProgram(Context context, cl_program id) {
    super(context);
    this.id = id;
  }

  /** Builds source. A {@link BuildException} has the driver's log as its message. */
  public static DeviceProgram compile(Context context, String source, String options) {
    return context.whileOpen(() -> withRetries(context, source, options));
  }

  private static DeviceProgram withRetries(Context context, String source, String options) {
    for (int attempt = 1; ; attempt++) {
      Supplier<DeviceProgram> build =
          () ->
              new DeviceProgram(
                      context,
                      context.create(
                          "clCreateProgramWithSource",
                          code ->
                              CL.clCreateProgramWithSource(
                                  context.id, 1, new String[] {source}, null, code)))
                  .built(options);
      try {
        return attempt == 1 ? build.get() : SignalHandlers.defendedDuring(build);
      } catch (BuildException e) {
        // LLVM's signal handler may take one of the JVM's signals for a crash,
        // and then deletes the files of PoCL's build.
        if (attempt == BUILD_ATTEMPTS
            || !String.valueOf(e.getMessage()).contains("unable to rename temporary")) {
          throw e;
        }
      }
    }
  }

  /** Loads a binary. A damaged one can end the process, so callers verify what they can. */
  public static DeviceProgram load(Context context, byte[] binary, String options) {
    return context.whileOpen(() -> fromBinary(context, binary, options));
  }

  private static DeviceProgram fromBinary(Context context, byte[] binary, String options) {
    cl_device_id[] device = {context.device().id};
    return new DeviceProgram(
            context,
            SignalHandlers.keptDuring(
                () ->
                    context.create(
                        "clCreateProgramWithBinary",
                        code ->
                            CL.clCreateProgramWithBinary(
                                context.id,
                                1,
                                device,
                                new long[] {binary.length},
                                new byte[][] {binary},
                                new int[1],
                                code))))
        .built(options);
  }

  private DeviceProgram built(String options) {
    try {
      int code =
          SignalHandlers.keptDuring(
              () ->
                  Calls.attempt(
                      "clBuildProgram",
                      () ->
                          CL.clBuildProgram(
                              id,
                              1,
                              new cl_device_id[] {context.device().id},
                              options,
                              null,
                              null)));
      if (code == CL.CL_BUILD_PROGRAM_FAILURE) {
        throw new BuildException(log(), List.of());
      }
      if (code == CL.CL_INVALID_BUILD_OPTIONS) {
        throw new BuildException(
            "the driver refuses the build options '" + options.strip() + "'\n" + log(), List.of());
      }
      Calls.check("clBuildProgram", code);
      context.builds.incrementAndGet();
      return this;
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public String log() {
    try {
      return Calls.text(
          "clGetProgramBuildInfo",
          (size, value, out) ->
              CL.clGetProgramBuildInfo(
                  id, context.device().id, CL.CL_PROGRAM_BUILD_LOG, size, value, out));
    } catch (DriverException e) {
      return "the build has failed, and the driver gives no log: " + e.getMessage();
    }
  }

  private Calls.Query query(int question) {
    return (size, value, out) -> CL.clGetProgramInfo(id, question, size, value, out);
  }

  public byte[] binary() {
    return unlessReleased("the program", this::fetchBinary);
  }

  private byte[] fetchBinary() {
    return SignalHandlers.keptDuring(
        () -> {
          long[] size = {0};
          Calls.run(
              "clGetProgramInfo",
              () -> CL.clGetProgramInfo(id, CL.CL_PROGRAM_BINARY_SIZES, 8, Pointer.to(size), null));
          ByteBuffer direct = ByteBuffer.allocateDirect((int) size[0]);
          Calls.run(
              "clGetProgramInfo",
              () ->
                  CL.clGetProgramInfo(
                      id, CL.CL_PROGRAM_BINARIES, 8, Pointer.to(Pointer.to(direct)), null));
          byte[] binary = new byte[direct.capacity()];
          direct.get(binary);
          return binary;
        });
  }

  public List<String> kernelNames() {
    return Pattern.compile(";")
        .splitAsStream(
            unlessReleased(
                "the program",
                () -> Calls.text("clGetProgramInfo", query(CL.CL_PROGRAM_KERNEL_NAMES))))
        .filter(name -> !name.isEmpty())
        .toList();
  }

  /** Returns the program's one kernel object of this name. */
  public DeviceKernel kernel(String name) {
    return unlessReleased("the program of the kernel '" + name + "'", () -> madeOnce(name));
  }

  private synchronized DeviceKernel madeOnce(String name) {
    return kernels.computeIfAbsent(
        name,
        key ->
            new DeviceKernel(
                context,
                () ->
                    SignalHandlers.keptDuring(
                        () ->
                            context.create(
                                "clCreateKernel", code -> CL.clCreateKernel(id, name, code)))));
  }

  /** Makes another program close with this one. */
  public synchronized void own(DeviceProgram other) {
    if (released) {
      other.close();
    } else {
      derived.add(other);
    }
  }

  @Override
  synchronized void beforeRelease() {
    derived.forEach(DeviceProgram::close);
    released = true;
    kernels.values().forEach(DeviceKernel::close);
  }

  @Override
  int release() {
    return CL.clReleaseProgram(id);
  }
}
