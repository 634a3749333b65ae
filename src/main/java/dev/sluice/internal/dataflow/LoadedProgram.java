package dev.sluice.internal.dataflow;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DriverException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.analysis.ChannelCall;
import dev.sluice.internal.analysis.ChannelGraph;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.Lowering;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.lang.Feature;
import dev.sluice.internal.lang.Printer;
import dev.sluice.internal.lang.Routine;
import dev.sluice.internal.lang.Type;
import dev.sluice.internal.lang.Variable;
import dev.sluice.internal.lower.DeviceEnqueue;
import dev.sluice.internal.lower.ProgramVariables;
import dev.sluice.internal.lower.Stages;
import dev.sluice.internal.lower.WorkGroupFunctions;
import dev.sluice.internal.order.Resource;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A built program with its state on the device: variables, channels and autorun kernels.
 * Thread-safe.
 */
public final class LoadedProgram {
  private static final Set<String> HIDDEN =
      Set.of(ProgramVariables.BUFFER, WorkGroupFunctions.SCRATCH, DeviceEnqueue.QUEUE);

  final Engine engine;
  final BuiltProgram built;
  final Resource resource;
  final Topology topology;
  private final Map<String, Kernel> kernels = new LinkedHashMap<>();
  private final Map<String, PipeState> ioPipes = new HashMap<>();
  private final ProgramState state;
  private final @Nullable Scheduler scheduler;
  private final boolean nonUniform;

  LoadedProgram(Engine engine, BuiltProgram built) {
    this.engine = engine;
    this.built = built;
    resource = new Resource("the program " + built.name());

    Lowering lowering = built.lowering();

    nonUniform =
        lowering != null
            && lowering.choices().replaced().isEmpty()
            && lowering.phased().isEmpty()
            && lowering.flags().matches(".*-cl-std=CL[23].*")
            && !lowering.flags().contains("-cl-uniform-work-group-size")
            && engine.context.device().hasNonUniformGroups();
    built
        .kernels()
        .forEach(
            (name, signature) -> kernels.put(name, new Kernel(this, signature, hiddenOf(name))));
    topology = new Topology(built);
    if (lowering != null && lowering.choices().natives().contains(Feature.DEVICE_ENQUEUE)) {
      engine.context.ensureDeviceQueue(engine.queueBytes);
    }
    state = new ProgramState(this);
    scheduler = built.replaces(Feature.CHANNELS) ? new Scheduler(this) : null;
  }

  /** Returns the names of the parameters that passes have added to a kernel. */
  List<String> hiddenOf(String kernel) {
    Lowering lowering = built.lowering();
    if (lowering == null) {
      return List.of();
    }
    Optional<Routine> lowered =
        lowering.stages().stream()
            .map(Stages.Staged::kernel)
            .filter(stage -> stage.name().equals(kernel))
            .findFirst()
            .or(() -> lowering.unit().routine(kernel));
    return lowered.stream()
        .flatMap(routine -> routine.parameters().stream())
        .map(Variable::name)
        .filter(HIDDEN::contains)
        .toList();
  }

  KernelValue hiddenValue(String name, long groupItems, @Nullable Memory children) {
    return name.equals(WorkGroupFunctions.SCRATCH)
        ? new KernelValue.Local(WorkGroupFunctions.scratchBytes(groupItems))
        : requireNonNull(name.equals(ProgramVariables.BUFFER) ? state.memory : children);
  }

  DeviceKernel deviceKernel(String name) {
    try {
      return built.device().kernel(name);
    } catch (DriverException e) {
      if (built.device().kernelNames().contains(name)) {
        throw e;
      }
      throw new UsageException(
          "the driver has no kernel '"
              + name
              + "'; if a built-in function has that name, rename the kernel");
    }
  }

  Scheduler scheduler() {
    return requireNonNull(scheduler);
  }

  boolean allowsNonUniformGroups() {
    return nonUniform;
  }

  boolean runsForEver() {
    return scheduler == null
        && kernels.values().stream().anyMatch(kernel -> kernel.signature.autorun());
  }

  public BuiltProgram built() {
    return built;
  }

  public ProgramState state() {
    return state;
  }

  public Engine engine() {
    return engine;
  }

  public void requireOpen() {
    engine.order().requireOpen();
    resource.requireOpen();
  }

  public List<String> kernelNames() {
    return kernels.values().stream()
        .filter(kernel -> !kernel.signature.autorun())
        .map(Kernel::name)
        .toList();
  }

  public Kernel kernel(String name) {
    requireOpen();
    Kernel kernel = kernels.get(name);
    if (kernel == null) {
      throw new UsageException(
          built.name()
              + " has no kernel '"
              + name
              + "'; its kernels are: "
              + String.join(", ", kernelNames()));
    }
    if (kernel.signature.autorun()) {
      throw new UsageException(
          "'" + name + "' is an autorun kernel: it starts by itself, and cannot be launched");
    }
    return kernel;
  }

  /** Returns the host's end of the channel with this {@code io} attribute. */
  public synchronized PipeState io(String name, ElementType<?> type, int packets) {
    requireOpen();
    ChannelGraph.Ring ring =
        built.channels().rings().stream()
            .filter(candidate -> candidate.io().equals(name) && !name.isEmpty())
            .findFirst()
            .orElseThrow(
                () ->
                    new UsageException(
                        built.name() + " has no channel with the attribute io(\"" + name + "\")"));
    Type element = ChannelCall.element(ring.variable());
    Structs.requireMatch(element, type, "the channel '" + ring.name() + "'");
    if (!Numbers.elementType(element)
        .map(wanted -> Numbers.alike(wanted, type))
        .orElse(ring.elementBytes() == type.bytes())) {
      throw new UsageException(
          "the channel '"
              + ring.name()
              + "' carries "
              + Printer.type(element)
              + ", and not "
              + type);
    }
    PipeState earlier = ioPipes.get(name);
    if (earlier != null && !earlier.resource.isClosed()) {
      throw new UsageException("the host's end of io(\"" + name + "\") is open already");
    }
    if (built.lowering() == null) {
      throw new UsageException(
          "in a binary, io(\""
              + name
              + "\") leads to the board's own interface, which the host cannot reach");
    }
    PipeState pipe = new PipeState(engine, type, packets);
    pipe.bindIo(
        this,
        ring,
        built.channels().kernels().stream()
            .anyMatch(kernel -> built.channels().ringsOf(kernel, false).get(ring.number())));
    ioPipes.put(name, pipe);
    return pipe;
  }

  /** Stops the channel fallback. The future completes when it no longer uses the device. */
  CompletableFuture<?> stop() {
    return scheduler == null ? CompletableFuture.completedFuture(true) : scheduler.stop();
  }

  /** Cancels its fallback pipelines, and frees it when its other commands have ended. */
  @SuppressWarnings("FutureReturnValueIgnored") // The release reports no failure.
  public synchronized void close() {
    if (engine.order().isClosed()) {
      return;
    }
    List<CompletableFuture<?>> quiet = new ArrayList<>();
    CompletableFuture<Boolean> unused = new CompletableFuture<>();
    engine.order().close(resource, () -> unused.complete(true));
    quiet.addAll(List.of(unused, stop()));
    ioPipes
        .values()
        .forEach(
            pipe ->
                quiet.add(pipe.host.fail(new CancelledException("the pipe's program was closed"))));
    CompletableFuture.allOf(quiet.toArray(CompletableFuture<?>[]::new))
        .thenRunAsync(() -> engine.order().locked(this::release), engine.order().threads());
  }

  private void release() {
    if (!runsForEver() && !engine.order().isClosed() && engine.programs.remove(this)) {
      for (Kernel kernel : kernels.values()) {
        engine.order().forgetQueue(kernel);
        Optional.ofNullable(kernel.split).ifPresent(SplitRun::release);
      }
      Optional.ofNullable(state.memory).ifPresent(engine.pool::give);
      Optional.ofNullable(scheduler).ifPresent(own -> own.parallel.release());
      built.device().close();
    }
  }
}
