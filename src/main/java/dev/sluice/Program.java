package dev.sluice;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.LoadedProgram;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.ElementType;
import java.util.List;

/**
 * A built program. It has its own channels, autorun kernels and program-scope variables, which
 * outlive launches. Thread-safe.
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

  /** Returns a call of a kernel, with no arguments yet and one work-item. */
  @CheckReturnValue
  public KernelCall kernel(String name) {
    return new KernelCall(launcher, loaded.kernel(name));
  }

  /** Returns the names of the kernels that can be launched, in the order of the source. */
  public List<String> kernelNames() {
    return loaded.kernelNames();
  }

  /**
   * Returns what looked like a mistake in the source. After those come the writers that have left
   * more in a channel of the fallback than it declares, and so would hang on a board. Each was
   * logged.
   */
  public List<Diagnostic> warnings() {
    return loaded.warnings();
  }

  /**
   * Returns the host's end of the channel that has the attribute {@code io("name")}. The host's
   * side buffers so many packets. A channel has one open end at a time.
   */
  public <A> Pipe<A> io(String name, ElementType<A> type, int packets) {
    return scopes.adopt(
        new Pipe<>(launcher.order(), loaded.io(name, type, packets), type), Pipe::close);
  }

  /** Returns the value of a writable program-scope variable, after the commands so far. */
  public <A> A read(String variable, ElementType<A> type) {
    try (DeviceBuffer<A> copy = staging(variable, type)) {
      loaded.onDevice().state().copy(variable, copy.region(), false);
      return copy.read();
    }
  }

  /** Sets all of a writable program-scope variable, after the commands so far. */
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
   * Cancels its fallback channel launches, and frees it once its other commands have ended. Returns
   * at once.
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
