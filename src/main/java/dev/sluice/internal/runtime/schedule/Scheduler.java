package dev.sluice.internal.runtime.schedule;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DriverException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.memory.Allocator;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.order.Order;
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
import dev.sluice.internal.runtime.stage.DirectLaunch;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.Observations;
import dev.sluice.internal.runtime.stage.Offload;
import dev.sluice.internal.runtime.stage.RoundRobin;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.Starts;
import dev.sluice.type.DeviceInfo;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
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
  private final ChainMemory scratch;
  private final Order order;
  private final ChannelState state;
  private final SchedulerStep progress;
  private final Queue<Runnable> inbox = new ConcurrentLinkedQueue<>();
  private final AtomicInteger wakeUps = new AtomicInteger();
  private final AtomicLong submitted = new AtomicLong();

  /** Grows with each launch, which may revive a stream that had ended. */
  private final AtomicLong epoch = new AtomicLong();

  /** The latest launch of each endless kernel, which serves later launches too. */
  private final Map<String, Launch> servers = new ConcurrentHashMap<>();

  /** The latest launches on each set of connected kernels. */
  private final Map<Integer, LaunchGroup> latest = new ConcurrentHashMap<>();

  private final BitSet pipeRings = new BitSet();
  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
  private volatile boolean stopping;
  private final Placer placer;
  private final Starts starts;
  private final RoundRobin rounds;

  /** Whether the stages have been stopped. Only the thread that steps uses it. */
  private boolean ended;

  public final Observations observations;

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
    scratch = new ChainMemory(allocator);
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
    rounds = new RoundRobin(state, new Offload(state), order.isProfiling());
    starts = new Starts(state, placer, rounds, this::wake);
    observations = new Observations(state, starts, placer);
    progress = new SchedulerStep(state, rounds, starts, order, servers, epoch);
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
    String named = built.options().overrides().cpuBeside();
    try {
      return (!named.isEmpty()
              ? Devices.matching(named)
              : chosen.runsOnHost() ? List.<Device>of() : Devices.all())
          .stream()
              .filter(
                  device ->
                      device.kind() == DeviceInfo.Kind.CPU
                          && !device.isOclgrind()
                          && !device.isEmulator()
                          && Offload.hasTypesOf(built, device))
              .findFirst()
              .map(
                  device -> {
                    Context context = new Context(device, order.isProfiling());
                    String flags =
                        built
                            .lowered()
                            .flags()
                            .replace("-cl-fp32-correctly-rounded-divide-sqrt", "");
                    return new Processor(
                        context,
                        new Pool(context),
                        new Builds(
                            new ProgramCompiler(context, 0), flags, order.threads(), this::wake),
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

  /** Submits the very launches that ran last, if they have a shortcut. */
  public @Nullable Task repeat(List<Launch> members) {
    LaunchGroup last = latestBeside(members.get(0));
    DirectLaunch known = last == null ? null : last.shortcut;
    return known != null && known.members.equals(members) ? known.submit(order, scratch) : null;
  }

  private @Nullable LaunchGroup latestBeside(Launch launch) {
    return latest.get(topology.component(launch.name()));
  }

  /**
   * Returns the shortcut for launches of the kernels that the scheduler ran last, if there is one.
   */
  private @Nullable DirectLaunch shortcut(List<Launch> members) {
    LaunchGroup last = latestBeside(members.get(0));
    DirectLaunch known = last == null ? null : last.shortcut;
    if (last == null || known == null || known.members.equals(members)) {
      return known;
    }
    if (members.size() != known.members.size()
        || !members.stream().allMatch(member -> last.includes(member.name()))) {
      return null;
    }
    Request request =
        starts.request(topology.component(members.get(0).name()), members, last.closure());
    Optional<DirectLaunch> own =
        placer.readyNow(request).flatMap(ready -> DirectLaunch.of(members, request, ready, state));
    own.ifPresent(found -> last.shortcut = found);
    return own.orElse(null);
  }

  /** An endless kernel serves later launches with its latest arguments. */
  private void noteServers(List<Launch> members) {
    members.stream()
        .filter(launch -> launch.kernel().signature.endless())
        .forEach(launch -> servers.put(launch.name(), launch));
  }

  public List<Task> submit(List<Launch> members) {
    DirectLaunch shortcut = shortcut(members);
    if (shortcut != null) {
      noteServers(members);
      return List.of(shortcut.submit(order, scratch));
    }
    List<Launch> all = new ArrayList<>(members);
    servers
        .values()
        .removeIf(
            server -> server.accesses().stream().anyMatch(access -> access.resource().isClosed()));
    servers.values().stream()
        .filter(
            server ->
                members.stream().noneMatch(member -> member.name().equals(server.name()))
                    && members.stream()
                        .anyMatch(
                            member ->
                                topology.component(member.name())
                                    == topology.component(server.name())))
        .forEach(all::add);
    LaunchGroup group = new LaunchGroup(members.get(0).kernel().taskName, topology.closure(all));
    all.forEach(
        launch ->
            group
                .launches()
                .add(
                    new StageLaunch(
                        launch, group, group.launches().size() >= members.size(), this::wake)));
    List<Task> tasks = group.launches().stream().map(own -> own.task).toList();
    order.submit(
        tasks,
        () -> {
          group.number = submitted.incrementAndGet();
          group.launchedAt = System.nanoTime();
          members.forEach(launch -> latest.put(topology.component(launch.name()), group));
          noteServers(members);
          post(
              () -> group.launches().forEach(own -> state.stage(own.launch.name()).queue.add(own)));
        });
    return tasks.subList(0, members.size());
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
    post(() -> state.rings.get(channel.number()).pipe = pipe);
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
      while (!ended && advance()) {
        seen = wakeUps.get();
      }
    } while (wakeUps.addAndGet(-seen) != 0);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It completes another future.
  private boolean advance() {
    long now = epoch.get();
    try {
      synchronized (state) {
        for (Runnable change = inbox.poll(); change != null; change = inbox.poll()) {
          change.run();
        }
      }
      if (!stopping) {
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
    state.observer().closing();
    progress.failAll(
        new CancelledException(
            "the launch was cancelled because its program or its Sluice was closed"),
        true);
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
    scratch.release();
    stopping = true;
    wake();
    return stopped;
  }
}
