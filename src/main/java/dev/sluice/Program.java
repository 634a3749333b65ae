package dev.sluice;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.LoadedProgram;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.ElementType;
import java.util.List;

/**
 * A built OpenCL program. Each {@code Program} has its own channels, autorun kernels and
 * program-scope variables, which keep their state between launches. Thread-safe.
 */
public final class Program implements AutoCloseable {
  private final Launcher launcher;
  private final Buffers buffers;
  private final LoadedProgram loaded;

  private final Scope.Nest scopes;

  Program(Launcher launcher, Buffers buffers, LoadedProgram loaded, Scope.Nest scopes) {
    this.launcher = launcher;
    this.buffers = buffers;
    this.scopes = scopes;
    this.loaded = loaded;
  }

  LoadedProgram loaded() {
    return loaded;
  }

  /** Returns a call of the kernel with this name. The call has no arguments and no range yet. */
  @CheckReturnValue
  public KernelCall kernel(String name) {
    return new KernelCall(launcher, loaded.kernel(name));
  }

  /** Returns the names of the kernels that can be launched, in the order of the source. */
  public List<String> kernelNames() {
    return loaded.kernelNames();
  }

  /**
   * Returns the warnings that have been logged for this program. The likely mistakes in the source
   * come first. They are followed by one for each kernel that has left more elements in a channel
   * than its declared depth, and so would hang on an FPGA board. Sluice finds the latter only in
   * channels that it runs itself.
   */
  public List<Diagnostic> warnings() {
    return loaded.warnings();
  }

  /**
   * Opens the host's end of the channel that has the attribute {@code io("name")}. The host's end
   * buffers up to {@code packets} elements. A channel can have only one open end at a time. If you
   * have closed an earlier stream, this first waits until the kernels have finished it.
   */
  public <A> Pipe<A> io(String name, ElementType<A> type, int packets) {
    return scopes.adopt(
        new Pipe<>(launcher.order(), loaded.io(name, type, packets), type), Pipe::close);
  }

  /**
   * Waits for the earlier commands that write a program-scope variable, and returns its value. The
   * variable must be writable.
   */
  public <A> A read(String variable, ElementType<A> type) {
    try (DeviceBuffer<A> copy = staging(variable, type)) {
      loaded.onDevice().state().copy(variable, copy.region(), false);
      return copy.read();
    }
  }

  /** Overwrites a writable program-scope variable, after the earlier commands that use it. */
  public <A> void write(String variable, ElementType<A> type, A values) {
    try (DeviceBuffer<A> copy = staging(variable, type)) {
      loaded.onDevice().state().copy(variable, copy.write(values).region(), true);
    }
  }

  private <A> DeviceBuffer<A> staging(String variable, ElementType<A> type) {
    loaded.onDevice().requireOpen();
    return buffers.blank(type, loaded.onDevice().state().bytes(variable, type) / type.bytes());
  }

  /**
   * Returns at once, and frees the program when its commands have ended. Launches of channel
   * kernels that use the {@linkplain dev.sluice.type.Fallback fallback} are cancelled.
   */
  @Override
  public void close() {
    loaded.close();
  }

  /** Returns a description with the source's name. */
  @Override
  public String toString() {
    return "the program " + loaded.onDevice().built().name();
  }
}
