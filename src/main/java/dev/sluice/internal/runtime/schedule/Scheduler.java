package dev.sluice.internal.runtime.schedule;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DriverException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.memory.Allocator;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Subtasks;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.form.Processors;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.pipe.StreamRings;
import dev.sluice.internal.runtime.placement.Placer;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.ring.Builds;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.stage.ChainMemory;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.Observations;
import dev.sluice.internal.runtime.stage.Offload;
import dev.sluice.internal.runtime.stage.RoundRobin;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.Starts;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a program's fallback channel launches. Other threads only post to it; one worker at a time
 * does the rest, and leaves when nothing can move.
 */
public final class Scheduler implements StreamRings {
  private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);
  private final BuiltProgram built;
  private final Topology topology;
  private final Allocator allocator;
  private final Order order;
  private final ChannelState state;
  private final SchedulerStep progress;
  private final Queue<Runnable> inbox = new ConcurrentLinkedQueue<>();
  private final AtomicInteger wakeUps = new AtomicInteger();

  /** Grows with each launch, which may revive a stream that had ended. */
  private final AtomicLong epoch = new AtomicLong();

  private final Histories histories;

  private final BitSet pipeRings = new BitSet();
  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
  private volatile boolean stopping;
  private final Placer placer;
  private final RoundRobin rounds;

  /** Whether the stages have been stopped. Only the thread that steps uses it. */
  private boolean ended;

  public final Observations observations;
  public final Shortcuts shortcuts;

  public Scheduler(
      ProgramOnDevice program,
      Topology topology,
      Context context,
      Pool pool,
      Order order,
      Allocator allocator,
      ProgramCompiler compiler,
      boolean usesCpu) {
    built = program.built();
    this.topology = topology;
    this.order = order;
    this.allocator = allocator;
    histories = new Histories(new CallHistory(topology, new ChainMemory(allocator)), order);
    Processor home =
        new Processor(
            context,
            pool,
            new Builds(compiler, built.lowered().flags(), order.threads(), this::wake),
            false,
            built.options().overrides().eagerForms());
    placer = new Placer(built, home, order.threads());
    state =
        new ChannelState(
            program,
            topology,
            new Processors(home, () -> usesCpu ? cpuBeside(context.device()) : Optional.empty()),
            placer);
    Offload offload = new Offload(state);
    rounds = new RoundRobin(state, offload, order.isProfiling());
    Starts starts = new Starts(state, placer, rounds, offload, this::wake);
    shortcuts = new Shortcuts(state, topology, histories, starts, placer, order);
    observations = new Observations(state, starts, placer);
    progress = new SchedulerStep(state, rounds, starts, order, histories, epoch, this::wake);
  }

  /** Returns the rings and stages, which only what is {@linkplain #post posted} may use. */
  public ChannelState state() {
    return state;
  }

  public SchedulerStep step() {
    return progress;
  }

  /** Returns a future that completes when it no longer uses the device. */
  public CompletableFuture<Boolean> stopped() {
    return stopped;
  }

  private Optional<Processor> cpuBeside(Device chosen) {
    try {
      return Offload.cpuBeside(built, chosen)
          .map(
              device -> {
                Context context = new Context(device, order.isProfiling());
                String flags =
                    built.lowered().flags().replace("-cl-fp32-correctly-rounded-divide-sqrt", "");
                return new Processor(
                    context,
                    new Pool(context),
                    new Builds(new ProgramCompiler(context, 0), flags, order.threads(), this::wake),
                    true,
                    built.options().overrides().eagerForms());
              });
    } catch (DriverException e) {
      LOG.warn(
          "serial stages stay on {}, as the CPU device cannot be opened: {}",
          chosen.name(),
          e.getMessage());
      return Optional.empty();
    }
  }

  /** Returns some launches, and after them the endless kernels of earlier calls that serve them. */
  public List<Launch> withServers(List<Launch> members) {
    return histories.current().withServers(members);
  }

  /** See {@link CallHistory#standingFor}. */
  public List<Launch> standingFor(List<List<Launch>> calls, Predicate<Launch> sharesMemory) {
    return histories.current().standingFor(calls, sharesMemory);
  }

  /**
   * Notes a loop that will make these calls, and launches the servers that stand for it. It is
   * called under the order's lock.
   *
   * <p>Their launches are not a part of the loop. They may wait until an earlier loop has ended,
   * which may need all rounds of this one.
   */
  public void expect(Subtasks loop, List<List<Launch>> calls, List<Launch> standing) {
    List<Launch> members = calls.stream().flatMap(List::stream).toList();
    Task task = loop.parent();
    LaunchGroup group = new LaunchGroup(task.name(), topology.closure(withServers(members)));
    CallHistory own = histories.current().addLoop(group, members, new ChainMemory(allocator));
    own.standing.addAll(standing);
    histories.loops.put(loop, own);
    post(() -> progress.loops.put(group, task));
    List<Task> servers = submitStanding(standing, group);
    order.whenEnded(
        task,
        () -> {
          if (task.cancellation() != null) {
            order.cancel(servers, " with the loop that it served");
          }
          histories.loops.remove(loop);
          RuntimeException reason = task.failure();
          post(() -> progress.endLoop(group, reason));
          order.threads().execute(own.memory::release);
        });
  }

  private List<Task> submitStanding(List<Launch> standing, LaunchGroup loop) {
    // Another thread may have closed a server's buffer by now.
    Map<Integer, List<Launch>> connected =
        standing.stream()
            .filter(
                server ->
                    !histories.current().standing.contains(server) && CallHistory.isOpen(server))
            .collect(Collectors.groupingBy(server -> topology.component(server.name())));
    List<Task> tasks = new ArrayList<>();
    for (List<Launch> own : connected.values()) {
      LaunchGroup group = new LaunchGroup(own.get(0).kernel().taskName, topology.closure(own));
      // It comes before all rounds.
      group.place = Arrays.copyOf(loop.place, loop.place.length - 1);
      group.launchedAt = loop.launchedAt;
      group.servedLoop = loop;
      tasks.addAll(submit(group, own, 0, () -> {}));
    }
    return tasks;
  }

  public List<Task> submit(List<Launch> members) {
    Task direct = shortcuts.alike(members);
    if (direct != null) {
      return List.of(direct);
    }
    CallHistory calls = histories.current();
    List<Launch> all = calls.withServers(members);
    LaunchGroup group = new LaunchGroup(members.get(0).kernel().taskName, topology.closure(all));
    List<Launch> launches =
        Stream.concat(
                members.stream(),
                all.stream()
                    .skip(members.size())
                    .filter(server -> !calls.standing.contains(server)))
            .toList();
    return submit(group, launches, members.size(), () -> calls.add(group, members))
        .subList(0, members.size());
  }

  /** Submits the launches of a call. All after the first {@code members} are of servers. */
  private List<Task> submit(
      LaunchGroup group, List<Launch> launches, int members, Runnable accepted) {
    List<StageLaunch> own = group.launches();
    for (Launch launch : launches) {
      own.add(
          new StageLaunch(
              launch, group, own.size() >= members, this::wake, () -> post(progress::noteRefusal)));
    }
    List<Task> tasks = own.stream().map(launch -> launch.task).toList();
    order.submit(
        tasks,
        () -> {
          accepted.run();
          own.forEach(StageLaunch::noteOrder);
          post(() -> own.forEach(next -> state.stage(next.launch.name()).queue.add(next)));
        });
    return tasks;
  }

  @Override
  public int attach(PipeState pipe, Variable parameter) {
    int number;
    synchronized (pipeRings) {
      number = pipeRings.nextClearBit(built.channels().rings().size());
      pipeRings.set(number);
    }
    post(
        () ->
            state.setRing(
                        number,
                        parameter.name(),
                        Math.max(pipe.capacity(), ChannelGraph.depth(parameter)),
                        pipe.type().bytes(),
                        "")
                    .pipe =
                pipe);
    return number;
  }

  @Override
  public void attach(PipeState pipe, ChannelGraph.Ring channel) {
    state.opening.incrementAndGet();
    post(
        () -> {
          state.opening.decrementAndGet();
          // A launch that has failed before this end was opened must not abort it.
          if (!ended) {
            progress.dropRefused();
          }
          state.open(state.rings.get(channel.number()), pipe);
        });
  }

  @Override
  public CountDownLatch finishStream(ChannelGraph.Ring channel) {
    CountDownLatch over = new CountDownLatch(1);
    post(() -> progress.closed.expect(state.rings.get(channel.number()), over));
    return over;
  }

  @Override
  public boolean isStopping() {
    return stopping;
  }

  @Override
  public void detach(PipeState pipe) {
    post(
        () -> {
          synchronized (pipeRings) {
            pipeRings.clear(pipe.ring());
          }
        });
  }

  /** Runs a change on the scheduler's thread, between two steps. */
  public void post(Runnable change) {
    inbox.add(change);
    epoch.incrementAndGet();
    wake();
  }

  @Override
  public void wake() {
    if (wakeUps.getAndIncrement() == 0) {
      order.threads().execute(this::work);
    }
  }

  private void work() {
    int seen;
    do {
      seen = wakeUps.get();
      while (advance()) {
        seen = wakeUps.get();
      }
    } while (wakeUps.addAndGet(-seen) != 0);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It completes another future.
  private boolean advance() {
    long now = epoch.get();
    // What was posted before the stop must not stay in the inbox.
    boolean stops = stopping;
    try {
      synchronized (state) {
        for (Runnable change = inbox.poll(); change != null; change = inbox.poll()) {
          change.run();
        }
      }
      if (!stops) {
        return progress.step(now);
      }
    } catch (RuntimeException | Error thrown) {
      Throwable e = thrown instanceof CompletionException ? thrown.getCause() : thrown;
      progress.failAll(
          e instanceof SluiceException known
              ? known
              : new SluiceException("the channel fallback failed: " + e, e),
          false);
      return true;
    }
    RuntimeException closed =
        new CancelledException(
            "the launch was cancelled because its program or its Sluice was closed");
    if (ended) {
      // A loop may have submitted another round.
      progress.failQueued(closed);
      return false;
    }
    state.observer().closing();
    progress.failAll(closed, true);
    ended = true;
    state.settle();
    rounds.release();
    state.release();
    List<Processor> opened = state.processors.opened();
    // The compilers still need the contexts.
    placer
        .idle()
        .thenCompose(
            idle ->
                CompletableFuture.allOf(
                    opened.stream()
                        .map(processor -> processor.builds.idle())
                        .toArray(CompletableFuture<?>[]::new)))
        .whenComplete(
            (idle, failure) -> {
              opened.stream()
                  .filter(processor -> processor.isAway)
                  .forEach(processor -> processor.context.close());
              stopped.complete(true);
            });
    return false;
  }

  public void releaseKernels() {
    state.processors.home.builds.release();
  }

  public CompletableFuture<Boolean> stop() {
    histories.outermost.memory.release();
    histories
        .loops
        .keySet()
        .forEach(loop -> order.cancel(List.of(loop.parent()), " because its program was closed"));
    stopping = true;
    wake();
    return stopped;
  }
}
