package dev.sluice.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.CancelledException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Subtasks;
import dev.sluice.internal.runtime.hosted.SplitRuns;
import dev.sluice.internal.runtime.launch.Kernel;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.pipe.IoPipes;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.schedule.Scheduler;
import dev.sluice.internal.runtime.workbench.Observers;
import dev.sluice.internal.runtime.workbench.WorkbenchLink;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A built program with its kernels, and with the parts that run them. Thread-safe. */
public final class LoadedProgram {
  final Topology topology;
  final @Nullable Scheduler scheduler;
  final IoPipes ioPipes;
  final SplitRuns splitRuns;
  private final ProgramOnDevice program;
  private final Map<String, Kernel> kernels = new LinkedHashMap<>();
  private final @Nullable Observers observers;
  private final Order order;
  private final BooleanSupplier forget;

  /** {@code forget} is called when it is freed, and says whether that is the first time. */
  LoadedProgram(
      ProgramOnDevice program,
      List<Kernel> kernels,
      Topology topology,
      @Nullable Scheduler scheduler,
      IoPipes ioPipes,
      SplitRuns splitRuns,
      Order order,
      BooleanSupplier forget) {
    this.program = program;
    kernels.forEach(kernel -> this.kernels.put(kernel.name(), kernel));
    this.topology = topology;
    this.scheduler = scheduler;
    observers = scheduler == null ? null : Observers.attachedTo(scheduler, order);
    this.ioPipes = ioPipes;
    this.splitRuns = splitRuns;
    this.order = order;
    this.forget = forget;
  }

  public ProgramOnDevice onDevice() {
    return program;
  }

  Scheduler scheduler() {
    return requireNonNull(scheduler);
  }

  /** Returns some launches, and after them the endless kernels of earlier calls that serve them. */
  List<Launch> withServers(List<Launch> members) {
    return scheduler == null ? members : scheduler.withServers(members);
  }

  /** Returns the endless kernels that need only one launch to serve a loop over some calls. */
  List<Launch> standingFor(List<List<Launch>> calls, Predicate<Launch> sharesMemory) {
    return scheduler == null ? List.of() : scheduler.standingFor(calls, sharesMemory);
  }

  /** Says that a loop will make these calls of channel kernels, with those endless ones. */
  void expect(Subtasks loop, List<List<Launch>> calls, List<Launch> standing) {
    if (scheduler != null) {
      scheduler.expect(loop, calls, standing);
    }
  }

  /** Returns the warnings of the build, and then those of the launches so far. */
  public List<Diagnostic> warnings() {
    return Stream.concat(
            program.built().warnings().stream(),
            observers == null ? Stream.empty() : observers.warnings().stream())
        .toList();
  }

  /** Returns the way to the channels of a program that was built for a workbench. */
  public WorkbenchLink bench() {
    if (observers == null) {
      throw new UsageException(
          program.built().name()
              + (program.built().lowering() == null
                  ? " is a binary, and a workbench needs the source"
                  : program.built().channels().isUsed()
                      ? " has native channels, and a workbench needs the fallback"
                      : " has no kernel that a workbench can run as a stage"));
    }
    return observers.link;
  }

  boolean runsForEver() {
    return scheduler == null
        && kernels.values().stream().anyMatch(kernel -> kernel.signature().autorun());
  }

  public List<String> kernelNames() {
    return kernels.values().stream()
        .filter(kernel -> !kernel.signature().autorun())
        .map(Kernel::name)
        .toList();
  }

  public Kernel kernel(String name) {
    program.requireOpen();
    Kernel kernel = kernels.get(name);
    if (kernel == null) {
      throw new UsageException(
          program.built().name()
              + " has no kernel '"
              + name
              + "'; its kernels are: "
              + String.join(", ", kernelNames()));
    }
    if (kernel.signature().autorun()) {
      throw new UsageException(
          "'" + name + "' is an autorun kernel: it starts by itself, and cannot be launched");
    }
    return kernel;
  }

  /** Returns the host's end of the channel with this {@code io} attribute. */
  public PipeState io(String name, ElementType<?> type, int packets) {
    program.requireOpen();
    return ioPipes.open(name, type, packets);
  }

  /** Stops the channel fallback. The future completes when it no longer uses the device. */
  CompletableFuture<?> stop() {
    return scheduler == null ? CompletableFuture.completedFuture(true) : scheduler.stop();
  }

  /** Cancels its fallback pipelines, and frees it when its other commands have ended. */
  @SuppressWarnings("FutureReturnValueIgnored") // The release reports no failure.
  public synchronized void close() {
    if (order.isClosed()) {
      return;
    }
    CompletableFuture<Boolean> unused = new CompletableFuture<>();
    order.close(program.resource(), () -> unused.complete(true));
    List<CompletableFuture<?>> quiet = new ArrayList<>(List.of(unused, stop()));
    quiet.addAll(ioPipes.failAll(new CancelledException("the pipe's program was closed")));
    CompletableFuture.allOf(quiet.toArray(CompletableFuture<?>[]::new))
        .thenRunAsync(() -> order.locked(this::release), order.threads());
  }

  private void release() {
    if (!runsForEver() && !order.isClosed() && forget.getAsBoolean()) {
      kernels.values().forEach(order::forgetQueue);
      splitRuns.release();
      Optional.ofNullable(scheduler).ifPresent(Scheduler::releaseKernels);
      program.release();
    }
  }
}
