package dev.sluice.internal.runtime;

import dev.sluice.error.CancelledException;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.process.ProcessExit;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.memory.Allocator;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.order.trace.Census;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.internal.runtime.hosted.SplitRuns;
import dev.sluice.internal.runtime.launch.Kernel;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.launch.Records;
import dev.sluice.internal.runtime.pipe.IoPipes;
import dev.sluice.internal.runtime.pipe.NativePipes;
import dev.sluice.internal.runtime.pipe.OpenPipes;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.run.Loops;
import dev.sluice.internal.runtime.schedule.Scheduler;
import dev.sluice.type.Counters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the parts of one open device, gives each its collaborators, and closes them. Only {@code
 * Sluice} and the raw calls take parts from here. Thread-safe.
 */
public final class Engine {
  private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
  private static final Duration PATIENCE = Duration.ofSeconds(1);
  private static final Set<Engine> OPEN =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  static {
    // A driver that is compiling or running while the process unloads it can crash the exit.
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> List.copyOf(OPEN).forEach(Engine::awaitQuiet), "sluice-exit"));
  }

  private final Context context;
  private final Pool pool;
  private final Settings settings;
  private final Map<ProgramOnDevice, LoadedProgram> programs = new ConcurrentHashMap<>();
  private final HostWork hostWork;
  private final Records records;
  private final BufferRules bufferRules;
  private final OpenPipes pipes;
  private final Launcher launcher;
  private final Order order;
  private final Allocator allocator;
  private final Copies copies;
  private final Transfers transfers;
  private final ProgramCompiler compiler;
  private final AtomicBoolean closing = new AtomicBoolean();

  public Engine(Context context, Settings settings) {
    this.settings = settings;
    long queueBytes = settings.deviceQueueBytes();
    this.context = context;

    pool = new Pool(context);
    order = new Order(context, settings.timeout(), pool::empty);
    allocator = new Allocator(context, order, pool);
    copies = new Copies(order, allocator);
    transfers = new Transfers(context, order);
    compiler = new ProgramCompiler(context, queueBytes);
    hostWork = new HostWork(context, pool, order);
    records = new Records(pool, hostWork);
    bufferRules = new BufferRules(order, context.device());
    pipes =
        new OpenPipes(context, pool, order, hostWork, new NativePipes(compiler, context.device()));
    launcher =
        new Launcher(
            order,
            hostWork,
            new Loops(order, hostWork, compiler, context.device()),
            copies,
            allocator.pointerTargets(),
            context.device(),
            queueBytes,
            this::loaded);
    OPEN.add(this);
    LOG.debug("opened {}", context.device());
    context
        .device()
        .unsoundness()
        .ifPresent(why -> LOG.warn("{} can give wrong values: {}", context.device(), why));
  }

  public Counters counters() {
    order.requireOpen();
    Census census = order.census();
    return new CounterValues(
        pool.usedBytes(),
        pool.spareBytes(),
        census.waiting(),
        census.running(),
        context.builds(),
        census.failed());
  }

  public Settings settings() {
    return settings;
  }

  public Context context() {
    return context;
  }

  public Order order() {
    return order;
  }

  public Transfers transfers() {
    return transfers;
  }

  public BufferRules bufferRules() {
    return bufferRules;
  }

  public OpenPipes pipes() {
    return pipes;
  }

  public Launcher launcher() {
    return launcher;
  }

  private LoadedProgram loaded(Launch launch) {
    LoadedProgram program = programs.get(launch.program());
    if (program == null) {
      throw new UsageException("the program " + launch.program().built().name() + " is closed");
    }
    return program;
  }

  public Allocator allocator() {
    return allocator;
  }

  public Copies copies() {
    return copies;
  }

  public LoadedProgram load(Function<ProgramCompiler, BuiltProgram> build) {
    order.requireOpen();
    return context.whileOpen(
        () -> {
          LoadedProgram program = assembled(build.apply(compiler));
          programs.put(program.onDevice(), program);
          return program;
        });
  }

  private LoadedProgram assembled(BuiltProgram built) {
    Lowering lowering = built.lowering();
    if (lowering != null && lowering.choices().natives().contains(Feature.DEVICE_ENQUEUE)) {
      context.ensureDeviceQueue(settings.deviceQueueBytes());
    }
    ProgramOnDevice program = new ProgramOnDevice(built, order, pool, hostWork, records);
    Topology topology = new Topology(built);
    Scheduler scheduler =
        built.replaces(Feature.CHANNELS)
            ? new Scheduler(
                program,
                topology,
                context,
                pool,
                order,
                allocator,
                compiler,
                settings.serialStagesOnCpu())
            : null;
    return new LoadedProgram(
        program,
        built.kernels().values().stream()
            .map(
                signature ->
                    new Kernel(
                        program, signature, context, order, allocator, bufferRules, compiler))
            .toList(),
        topology,
        scheduler,
        new IoPipes(built, order, pipes, scheduler),
        new SplitRuns(built, compiler),
        order,
        () -> programs.remove(program) != null);
  }

  private void awaitQuiet() {
    try {
      order.awaitEnd(order.unfinished(), Deadline.after(PATIENCE.multipliedBy(2)));
    } catch (SluiceException e) {
      LOG.debug("the process exits with work pending", e);
      ProcessExit.skipDriverHandlers();
    }
  }

  /**
   * Releases everything, now if the device comes to rest within a second, and else when it does.
   */
  public void close() {
    if (closing.getAndSet(true)) {
      return;
    }
    List<CompletableFuture<?>> quiet = new ArrayList<>(List.of(order.shutDown()));
    quiet.addAll(pipes.failAll(new CancelledException("the pipe's Sluice was closed")));
    programs.values().forEach(program -> quiet.add(program.stop()));
    CompletableFuture<Void> released =
        CompletableFuture.allOf(quiet.toArray(CompletableFuture<?>[]::new))
            .thenRunAsync(
                () -> {

                  // Intel's emulator would wait for its autorun kernels, which never end.
                  if (programs.values().stream().noneMatch(LoadedProgram::runsForEver)) {
                    context.close();
                  }
                  allocator.pointerTargets().clear();
                  OPEN.remove(this);
                },
                order.threads());
    released.copy().completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS).join();
    order.failures().untold().stream()
        .map(RuntimeException::getMessage)
        .distinct()
        .forEach(
            message -> LOG.error("closed with a failure that nothing has reported: {}", message));
    if (!released.isDone()) {
      ProcessExit.skipDriverHandlers();
      LOG.warn(
          "closed with these still running, so the device's memory is freed when they end: {}",
          order.unfinished().stream().map(Task::name).distinct().toList());
    }
  }
}
