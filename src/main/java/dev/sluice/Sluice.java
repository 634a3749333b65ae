package dev.sluice;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.error.UsageException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.build.WarmUp;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.order.trace.Timeline;
import dev.sluice.internal.order.trace.TraceEvents;
import dev.sluice.internal.runtime.Bridge;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.internal.runtime.Settings;
import dev.sluice.type.Counters;
import dev.sluice.type.DeviceInfo;
import dev.sluice.type.ElementType;
import dev.sluice.type.Fallback;
import dev.sluice.type.Profile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One open OpenCL device, and the entry point of the library. It owns all buffers and programs that
 * are made from it, and {@link #close} releases them. Thread-safe.
 *
 * <p>Commands give the same results as if they ran one at a time, in the order in which you
 * launched them. Sluice works out the dependencies from what each command reads and writes, and
 * lets independent commands run at the same time.
 */
public final class Sluice extends CommandMethods implements AutoCloseable {
  static {
    WarmUp.start();
    Bridge.INSTANCE.set(new ApiBridge());
  }

  private Sluice(Engine engine) {
    super(engine);
  }

  /**
   * Opens the device that the environment variable {@code SLUICE_DEVICE} names. If that is not set,
   * it opens the best device, preferring a GPU to a CPU. Throws a {@link
   * dev.sluice.error.NoDeviceException} if there is none.
   */
  public static Sluice open() {
    return builder().open();
  }

  /** Returns a builder with the default settings. */
  public static Builder builder() {
    return new Builder(() -> Devices.eligible(Devices.defaultChoice()), Settings.DEFAULT);
  }

  /**
   * Returns the machine's devices, the best first. Throws a {@link
   * dev.sluice.error.NoDeviceException} if there is none.
   */
  public static List<DeviceInfo> devices() {
    return devices("");
  }

  /**
   * Returns the devices that match a text, the best first. The text is {@code gpu}, {@code cpu},
   * {@code fpga}, or part of the name of a device or platform. An empty text matches all devices.
   * Throws a {@link dev.sluice.error.NoDeviceException} if none matches.
   */
  public static List<DeviceInfo> devices(String text) {
    return List.copyOf(Devices.matching(text));
  }

  /**
   * Returns the devices from which {@link #open()} chooses, the best first. They are those that
   * match the environment variable {@code SLUICE_DEVICE}, or all if it is not set. A device that is
   * known to give wrong results is included only if the variable names it. Throws a {@link
   * dev.sluice.error.NoDeviceException} if there is none.
   */
  public static List<DeviceInfo> selectedDevices() {
    return List.copyOf(Devices.eligible(Devices.defaultChoice()));
  }

  Engine engine() {
    return engine;
  }

  /**
   * Opens a scope. Closing the scope closes everything that this thread has made from this {@code
   * Sluice} in the meantime.
   */
  public Scope scope() {
    return new Scope(scopes);
  }

  /** Returns the device. */
  public DeviceInfo device() {
    return engine.context().device();
  }

  /** Returns a builder for a source file. Included files are searched for in the same folder. */
  public ProgramBuilder program(Path file) {
    requireNonNull(file, "the file is null");
    return source(() -> SourceFile.read(file));
  }

  /** Returns a builder for the program with this source text. */
  public ProgramBuilder programText(String source) {
    requireNonNull(source, "the source is null");
    return source(() -> SourceFile.of("program.cl", source));
  }

  /**
   * Returns a builder for the program in a class path resource, such as {@code kernels/flow.cl}.
   * Included files are searched for in the same folder.
   */
  public ProgramBuilder programResource(String name) {
    requireNonNull(name, "the name is null");
    return source(
        () ->
            SourceFile.resource(name)
                .orElseThrow(
                    () -> new UsageException("the class path has no resource '" + name + "'")));
  }

  private ProgramBuilder source(Supplier<SourceFile> source) {
    return builderOf((compiler, options) -> compiler.build(source.get(), options));
  }

  private ProgramBuilder builderOf(BiFunction<ProgramCompiler, Options, BuiltProgram> build) {
    return new ProgramBuilder(
        engine,
        Options.of(engine.settings().fallback())
            .withScrutiny(engine.settings().scrutiny())
            .withPrinter(engine.settings().printer()),
        options ->
            scopes.adopt(
                new Program(
                    launcher,
                    buffers,
                    engine.load(compiler -> build.apply(compiler, options)),
                    scopes),
                Program::close));
  }

  /**
   * Returns a builder for a compiled program, such as an {@code .aocx} file.
   *
   * <p>If the same folder has a {@code .cl} file of the same name, Sluice reads it to check
   * arguments and to learn what each kernel reads and writes. Define the same macros as when you
   * compiled the binary. If that source does not match the binary, Sluice ignores it, with a
   * {@linkplain Program#warnings warning}.
   */
  public ProgramBuilder programBinary(Path binary) {
    requireNonNull(binary, "the file is null");
    return builderOf((compiler, options) -> compiler.load(binary, options));
  }

  /** Allocates a pipe that holds the given number of packets. */
  public <A> Pipe<A> pipe(ElementType<A> type, int packets) {
    return scopes.adopt(new Pipe<>(order, engine.pipes().open(type, packets), type), Pipe::close);
  }

  /**
   * Waits until all commands launched so far have ended. It then throws the first of the {@link
   * #unreportedFailures}, however old it is. A cancellation does not count as a failure.
   */
  public void finish() {
    order.requireOpen();
    order.awaitEnd(order.unfinished(), order.deadline());
    order.failures().throwUntold();
  }

  /**
   * Returns the failures that no wait, read or future has thrown yet, the oldest first. At most 64
   * are kept. This method does not wait, and also works after {@link #close}.
   */
  public List<RuntimeException> unreportedFailures() {
    // The end of a command, and so its bad access, is noticed only once somebody has asked for it.
    order.haveEnded(order.unfinished());
    return order.failures().untold();
  }

  /**
   * Waits for all commands launched so far, and returns the total time of each kernel and each kind
   * of transfer since the device was opened. While the host has a {@linkplain Pipe stream} open, it
   * does not wait for kernels that may depend on that stream. Requires {@link Builder#profiling}.
   */
  public Profile profile() {
    return timeline("a profile").profile();
  }

  /**
   * Returns the current counts of memory, commands, builds and failures. It does not wait for any
   * command, and works without profiling.
   */
  public Counters counters() {
    return engine.counters();
  }

  private Timeline timeline(String purpose) {
    if (!order.isProfiling()) {
      throw new UsageException(purpose + " needs Sluice.builder().profiling()");
    }
    order.requireOpen();
    boolean isLive = engine.pipes().hasLiveStream();
    order.awaitEnd(
        order.unfinished().stream().filter(task -> !(isLive && task.isOpenEnded())).toList(),
        order.deadline());
    return order.timeline();
  }

  /**
   * Waits like {@link #profile}, and writes a timeline of the commands that Perfetto can open.
   * Requires {@link Builder#profiling}.
   */
  public void writeTrace(Path file) {

    TraceEvents.write(file, timeline("a trace").asTrace());
  }

  /**
   * Releases everything. It cancels the commands that have not started, and those that run through
   * a {@linkplain Fallback fallback}. It logs each of the {@link #unreportedFailures} as an error.
   *
   * <p>This method returns within about a second, even if a kernel never ends. The remaining
   * resources are then released when the device becomes idle.
   */
  @Override
  public void close() {
    engine.close();
  }

  /** Returns whether {@link #close} has been called. */
  public boolean isClosed() {
    return order.isClosed();
  }

  /** Returns a description with the device's name. */
  @Override
  public String toString() {
    return "Sluice on " + device();
  }

  /** The settings for a {@link Sluice}. Immutable: each setter returns a new builder. */
  @CheckReturnValue
  public static final class Builder {
    private final Supplier<List<Device>> device;
    private final Settings settings;

    private Builder(Supplier<List<Device>> device, Settings settings) {
      this.device = device;
      this.settings = settings;
    }

    /**
     * Chooses the best device that matches a text: {@code gpu}, {@code cpu}, {@code fpga}, or part
     * of the name of a device or platform.
     */
    public Builder device(String text) {
      requireNonNull(text, "the text is null");
      return new Builder(() -> Devices.eligible(text), settings);
    }

    /** Chooses one of {@link Sluice#devices}. */
    public Builder device(DeviceInfo chosen) {
      if (!(chosen instanceof Device known)) {
        throw new UsageException(chosen + " is not one of Sluice.devices()");
      }
      return new Builder(() -> List.of(known), settings);
    }

    /** Sets when programs use fallbacks. The default is {@link Fallback#AUTO}. */
    public Builder fallback(Fallback choice) {
      requireNonNull(choice, "the choice is null");
      return with(copy -> copy.fallback = choice);
    }

    /**
     * Limits every wait that has no time limit of its own, including reads. By default, waits are
     * not limited.
     */
    public Builder timeout(Duration limit) {
      if (limit.isNegative() || limit.isZero()) {
        throw new UsageException("the timeout must be positive, and not " + limit);
      }
      return with(copy -> copy.timeout = limit);
    }

    /**
     * Records when each command runs, for {@link Event#deviceTime}, {@link Sluice#profile} and
     * {@link Sluice#writeTrace}.
     */
    public Builder profiling() {
      return with(copy -> copy.profiling = true);
    }

    /**
     * Sets the size of the queue for kernels that other kernels launch with {@code enqueue_kernel}.
     * The default is 64 MiB. If the driver's own queue is used, the driver's maximum also applies.
     */
    public Builder deviceQueueBytes(long bytes) {
      if (bytes < 1024 || bytes > 1 << 30) {
        throw new UsageException("a device queue has from 1024 to 2^30 bytes, and not " + bytes);
      }
      return with(copy -> copy.deviceQueueBytes = bytes);
    }

    /**
     * Sets where a channel kernel runs if it must run in a single work-item, which is slow on a
     * GPU. By default, it moves from the GPU to a CPU device if the machine has one. With {@code
     * false}, everything stays on the chosen device.
     */
    public Builder serialStagesOnCpu(boolean allowed) {
      return with(copy -> copy.serialStagesOnCpu = allowed);
    }

    /**
     * Turns on bounds checks in kernels that are built from source. A kernel skips an access that
     * is out of bounds, and its launch fails with a {@code KernelException}. This is the default,
     * so you need this method only to undo {@link #unchecked}.
     */
    public Builder checked() {
      return atLeast(Scrutiny.CHECKED);
    }

    /**
     * Turns off bounds checks and debug mode. An index out of bounds then silently corrupts other
     * memory, or crashes the process.
     */
    public Builder unchecked() {
      return with(copy -> copy.scrutiny = Scrutiny.NONE);
    }

    /**
     * Turns on debug mode. Kernels then also report data races, reads of uninitialised memory and
     * integer divisions by zero, each as a {@code KernelException}. They run many times slower. The
     * warnings of the driver's compiler are logged too.
     */
    public Builder debug() {
      return atLeast(Scrutiny.DEBUG);
    }

    /** Like {@link #debug}, but also reports the first NaN or infinity that a kernel produces. */
    public Builder debugFinite() {
      return atLeast(Scrutiny.FINITE);
    }

    /**
     * Passes the text of each {@code printf} call in a kernel to a consumer, before the launch
     * ends. The consumer runs on Sluice's threads, possibly on several at once. It must not wait
     * for a command.
     */
    public Builder printTo(Consumer<String> consumer) {
      requireNonNull(consumer, "the consumer is null");
      return with(copy -> copy.printer = consumer);
    }

    /**
     * Logs the text of each {@code printf} call in a kernel to the logger {@code
     * dev.sluice.printf}, at the level INFO.
     */
    public Builder printToLog() {
      Logger log = LoggerFactory.getLogger("dev.sluice.printf");
      return printTo(text -> log.info("{}", text.stripTrailing()));
    }

    private Builder atLeast(Scrutiny level) {
      return with(copy -> copy.scrutiny = copy.scrutiny.atLeast(level));
    }

    private Builder with(Consumer<Settings.Copy> change) {
      return new Builder(device, settings.with(change));
    }

    /** Opens the device. */
    public Sluice open() {
      return open(profiles -> Devices.openFirst(device.get(), profiles));
    }

    Sluice open(Function<Boolean, Context> context) {
      return new Sluice(new Engine(context.apply(settings.profiling()), settings));
    }
  }
}
