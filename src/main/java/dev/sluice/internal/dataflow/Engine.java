package dev.sluice.internal.dataflow;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlineException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.InterruptedWaitException;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.ProcessExit;
import dev.sluice.internal.memory.Allocator;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Deadline;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All that one open device has. Thread-safe. */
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

  final Context context;
  final Pool pool;
  final long queueBytes;
  final Set<LoadedProgram> programs = ConcurrentHashMap.newKeySet();
  final Set<HostEnd> hostEnds = ConcurrentHashMap.newKeySet();
  final NativePipes nativePipes = new NativePipes(this);
  private final Order order;
  private final Allocator allocator;
  private final Copies copies;
  private final Transfers transfers;
  private final ProgramCompiler compiler;
  private final AtomicBoolean closing = new AtomicBoolean();

  /** Builds hold it shared, so that the context outlives them. */
  private final ReadWriteLock building = new ReentrantReadWriteLock();

  public Engine(Context context, Duration timeout, long queueBytes) {
    this.context = context;
    this.queueBytes = queueBytes;
    pool = new Pool(context);
    order = new Order(context, timeout);
    order.whenOutOfMemory(pool::empty);
    allocator = new Allocator(context, order, pool);
    copies = new Copies(order, allocator);
    transfers = new Transfers(context, order);
    compiler = new ProgramCompiler(context, queueBytes);
    OPEN.add(this);
    LOG.debug("opened {}", context.device());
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

  ProgramCompiler compiler() {
    return compiler;
  }

  public Allocator allocator() {
    return allocator;
  }

  public Copies copies() {
    return copies;
  }

  public LoadedProgram load(Function<ProgramCompiler, BuiltProgram> build) {
    building.readLock().lock();
    try {
      order.requireOpen();
      LoadedProgram program = new LoadedProgram(this, build.apply(compiler));
      programs.add(program);
      return program;
    } finally {
      building.readLock().unlock();
    }
  }

  /** Refuses what belongs to another {@code Sluice}, or is closed. */
  public void requireOwn(Region region, String what) {
    if (region.allocation().order() != order) {
      throw new UsageException(
          what + " belongs to another Sluice; copy it to a buffer of this one");
    }
    if (region.allocation().resource().isClosed()) {
      throw new UsageException(what + " is closed");
    }
  }

  /** Returns why a kernel cannot take a region, as the rest of a sentence. */
  public Optional<String> unfitForKernels(Region region) {
    if (region.memory().isPinned()) {
      return Optional.of(
          "gets a pinned buffer, which lies on the host; copy it to a plain buffer, and give that");
    }
    if (region.offset() != 0
        && region.bytes() > 0
        && region.offset() % context.device().baseAlignment() != 0) {
      return Optional.of(
          "gets a slice that starts at byte "
              + region.offset()
              + ", but this device needs a multiple of "
              + context.device().baseAlignment());
    }
    return Optional.empty();
  }

  /** Runs work of the host on a queue of its own, with memory that is freed afterwards. */
  void withScratch(Consumer<Scratch> work) {
    List<Memory> taken = new ArrayList<>();
    try {
      context.withQueue(queue -> work.accept(new Scratch(queue, pool, taken)));
    } finally {
      taken.forEach(pool::give);
    }
  }

  /** Submits a task for the host, and waits for its answer. */
  <T> T ask(String name, List<Access> accesses, Deadline deadline, Function<Scratch, T> question) {
    List<T> answer = new ArrayList<>();
    List<Task> task =
        List.of(
            order.submit(
                new Task(
                    name,
                    accesses,
                    (Work.OnHost)
                        own -> withScratch(scratch -> answer.add(question.apply(scratch))))));
    try {
      order.await(task, deadline);
    } catch (DeadlineException | InterruptedWaitException | DeadlockException e) {
      // It must not take packets that nobody receives. Once it has started, it soon ends.
      if (order.withdraw(task.get(0))) {
        throw e;
      }
      order.awaitThroughInterrupts(task.get(0), Deadline.after(Deadline.NEVER));
    }
    return answer.get(0);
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
    hostEnds.forEach(
        end -> quiet.add(end.fail(new CancelledException("the pipe's Sluice was closed"))));
    programs.forEach(program -> quiet.add(program.stop()));
    CompletableFuture<Void> released =
        CompletableFuture.allOf(quiet.toArray(CompletableFuture<?>[]::new))
            .thenRunAsync(
                () -> {
                  building.writeLock().lock();
                  try {
                    // Intel's emulator would wait for its autorun kernels, which never end.
                    if (programs.stream().noneMatch(LoadedProgram::runsForEver)) {
                      context.close();
                    }
                    OPEN.remove(this);
                  } finally {
                    building.writeLock().unlock();
                  }
                },
                order.threads());
    released.copy().completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS).join();
    if (!released.isDone()) {
      ProcessExit.skipDriverHandlers();
      LOG.warn(
          "closed with these still running, so the device's memory is freed when they end: {}",
          order.unfinished().stream().map(Task::name).distinct().toList());
    }
  }
}
