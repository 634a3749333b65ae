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
 * One OpenCL device, and the owner of all that is made from it. Thread-safe.
 *
 * <p>Commands give the results that they would give one at a time, in the order of the calls.
 * Sluice derives the events from what each command reads and writes, and lets the rest overlap.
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
   * Opens the device that the variable {@code SLUICE_DEVICE} names, or the best one: a GPU before a
   * CPU. Throws a {@link dev.sluice.error.NoDeviceException} if there is none.
   */
  public static Sluice open() {
    return builder().open();
  }

  /** Returns a builder with the defaults. */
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
   * Returns the devices that a text describes, the best first: {@code gpu}, {@code cpu}, {@code
   * fpga}, a part of a name or of a platform's, or nothing for all. Throws a {@link
   * dev.sluice.error.NoDeviceException} if there is none.
   */
  public static List<DeviceInfo> devices(String text) {
    return List.copyOf(Devices.matching(text));
  }

  /**
   * Returns the devices that the variable {@code SLUICE_DEVICE} describes, or all if it is not set.
   * One that is known to give wrong values is among them only if the variable names it. {@link
   * #open()} takes the first. Throws a {@link dev.sluice.error.NoDeviceException} if there is none.
   */
  public static List<DeviceInfo> selectedDevices() {
    return List.copyOf(Devices.eligible(Devices.defaultChoice()));
  }

  Engine engine() {
    return engine;
  }

  /**
   * Opens a scope, which closes what this thread makes from this {@code Sluice} until its own end.
   */
  public Scope scope() {
    return new Scope(scopes);
  }

  /** Returns the device. */
  public DeviceInfo device() {
    return engine.context().device();
  }

  /** Starts a program from a source file. Includes are looked for beside it. */
  public ProgramBuilder program(Path file) {
    requireNonNull(file, "the file is null");
    return source(() -> SourceFile.read(file));
  }

  /** Starts a program from source text. */
  public ProgramBuilder programText(String source) {
    requireNonNull(source, "the source is null");
    return source(() -> SourceFile.of("program.cl", source));
  }

  /**
   * Starts a program from a resource on the class path, such as {@code kernels/flow.cl}. Includes
   * are looked for beside it.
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
   * Starts a program from a binary for this device, such as an {@code .aocx} file. If a {@code .cl}
   * file of the same name lies beside it, arguments are checked and accesses inferred from that;
   * give it the defines that the binary was built with. A source that does not fit the binary is
   * left out, with a {@linkplain Program#warnings warning}.
   */
  public ProgramBuilder programBinary(Path binary) {
    requireNonNull(binary, "the file is null");
    return builderOf((compiler, options) -> compiler.load(binary, options));
  }

  /** Makes a pipe that holds so many packets. */
  public <A> Pipe<A> pipe(ElementType<A> type, int packets) {
    return scopes.adopt(new Pipe<>(order, engine.pipes().open(type, packets), type), Pipe::close);
  }

  /**
   * Waits until all commands so far have ended. It then throws the oldest failure that no wait,
   * read or future has reported, whenever that happened. A cancellation is none.
   */
  public void finish() {
    order.requireOpen();
    order.awaitEnd(order.unfinished(), order.deadline());
    order.failures().throwUntold();
  }

  /**
   * Returns the failures so far that no wait, read or future has reported, the oldest first and at
   * most 64. It does not wait, and also works after {@link #close}.
   */
  public List<RuntimeException> unreportedFailures() {
    return order.failures().untold();
  }

  /**
   * Waits for all commands so far, and returns the time of each kernel and each kind of transfer
   * since the start. While the host has a stream open, it does not wait for the kernels that may
   * need it. Needs {@link Builder#profiling}.
   */
  public Profile profile() {
    return timeline("a profile").profile();
  }

  /**
   * Returns the counts of memory, commands, builds and failures. It waits for no command, and needs
   * no profiling.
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
   * Waits as {@link #profile} does, and writes when each command ran as a trace that Perfetto
   * opens. Needs {@link Builder#profiling}.
   */
  public void writeTrace(Path file) {

    TraceEvents.write(file, timeline("a trace").asTrace());
  }

  /**
   * Cancels what has not started and what a fallback runs, and releases everything. It returns
   * within about a second even if a kernel never ends; the rest is then released when the device
   * comes to rest. Each of the {@link #unreportedFailures} is logged as an error.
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

  /** The choices for a {@link Sluice}. Immutable: each method returns a new builder. */
  @CheckReturnValue
  public static final class Builder {
    private final Supplier<List<Device>> device;
    private final Settings settings;

    private Builder(Supplier<List<Device>> device, Settings settings) {
      this.device = device;
      this.settings = settings;
    }

    /**
     * Chooses the best device that a text describes: {@code gpu}, {@code cpu}, {@code fpga}, or a
     * part of its name or its platform's.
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

    /** Says when programs use fallbacks. The default is {@link Fallback#AUTO}. */
    public Builder fallback(Fallback choice) {
      requireNonNull(choice, "the choice is null");
      return with(copy -> copy.fallback = choice);
    }

    /**
     * Bounds every wait that has no deadline of its own, reads too. By default there is no bound.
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
     * Sets the room for child kernels that wait to run. The default is 64 MiB; a native queue gets
     * no more than its driver allows.
     */
    public Builder deviceQueueBytes(long bytes) {
      if (bytes < 1024 || bytes > 1 << 30) {
        throw new UsageException("a device queue has from 1024 to 2^30 bytes, and not " + bytes);
      }
      return with(copy -> copy.deviceQueueBytes = bytes);
    }

    /**
     * Says where the channel stages run that must run serially. By default, when the chosen device
     * is a GPU and the machine also has a CPU device, they run on that CPU device. With {@code
     * false}, everything stays on the chosen device.
     */
    public Builder serialStagesOnCpu(boolean allowed) {
      return with(copy -> copy.serialStagesOnCpu = allowed);
    }

    /**
     * Makes kernels that are built from source check their accesses to memory. A bad access is left
     * out, and fails its launch with a {@code KernelException}. This is the default, so the method
     * only undoes {@link #unchecked}.
     */
    public Builder checked() {
      return atLeast(Scrutiny.CHECKED);
    }

    /**
     * Turns the checks of accesses off, and debug mode too. A bad index then changes other memory
     * in silence, or ends the process.
     */
    public Builder unchecked() {
      return with(copy -> copy.scrutiny = Scrutiny.NONE);
    }

    /**
     * Makes kernels also report data races, reads of memory that nothing has written, and integer
     * divisions by zero, each as a {@code KernelException}. It also logs the driver's build
     * warnings. Kernels run many times slower.
     */
    public Builder debug() {
      return atLeast(Scrutiny.DEBUG);
    }

    /**
     * Does what {@link #debug} does, and also reports the first NaN or infinity that a kernel
     * makes.
     */
    public Builder debugFinite() {
      return atLeast(Scrutiny.FINITE);
    }

    /**
     * Gives the text of each call of {@code printf} in a kernel to a consumer, before its launch
     * ends. The consumer is called on Sluice's threads, maybe on several at once, and must not wait
     * for a command.
     */
    public Builder printTo(Consumer<String> consumer) {
      requireNonNull(consumer, "the consumer is null");
      return with(copy -> copy.printer = consumer);
    }

    /**
     * Logs each call of {@code printf} in a kernel at the level INFO, to the logger {@code
     * dev.sluice.printf}.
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
