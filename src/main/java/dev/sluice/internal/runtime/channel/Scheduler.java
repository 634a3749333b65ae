package dev.sluice.internal.runtime.channel;

import dev.sluice.error.CancelledException;
import dev.sluice.error.SluiceException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.pipe.StreamRings;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs a program's fallback channel launches. Other threads only post to it; one worker at a time
 * does the rest, and leaves when nothing can move.
 */
public final class Scheduler implements StreamRings {
  private final BuiltProgram built;
  private final Topology topology;
  private final Copies copies;
  private final Order order;
  private final ChannelState machine;
  private final SchedulerStep progress;
  private final Queue<Runnable> inbox = new ConcurrentLinkedQueue<>();
  private final AtomicInteger wakeUps = new AtomicInteger();

  /** Grows with each launch, which may revive a stream that had ended. */
  private final AtomicLong epoch = new AtomicLong();

  /** The latest launch of each endless kernel, which serves later launches too. */
  private final Map<String, Launch> servers = new ConcurrentHashMap<>();

  /** The latest launches on each set of connected kernels. */
  private final Map<Integer, StageLaunch.Group> latest = new ConcurrentHashMap<>();

  private final BitSet pipeRings = new BitSet();
  private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
  private volatile boolean stopping;
  public final ParallelPlan parallel;

  public Scheduler(
      ProgramOnDevice program,
      Topology topology,
      Context context,
      Pool pool,
      Order order,
      Copies copies,
      ProgramCompiler compiler) {
    built = program.built();
    this.topology = topology;
    this.order = order;
    this.copies = copies;
    machine = new ChannelState(program, topology, context, pool);
    parallel = new ParallelPlan(built, topology, context.device(), compiler);
    progress = new SchedulerStep(machine, parallel, order, servers, epoch);
  }

  /** Submits the very launches that ran last, if they have a shortcut. */
  public @Nullable Task repeat(List<Launch> members) {
    StageLaunch.Group last = latestBeside(members.get(0));
    DirectLaunch known = last == null ? null : last.shortcut;
    return known != null && known.members.equals(members)
        ? known.submit(order, copies, machine.bypassed)
        : null;
  }

  private StageLaunch.@Nullable Group latestBeside(Launch launch) {
    return latest.get(topology.component(launch.name()));
  }

  /**
   * Returns the shortcut for launches of the kernels that the scheduler ran last, if there is one.
   */
  private @Nullable DirectLaunch shortcut(List<Launch> members) {
    StageLaunch.Group last = latestBeside(members.get(0));
    DirectLaunch known = last == null ? null : last.shortcut;
    if (last == null || known == null || known.members.equals(members)) {
      return known;
    }
    if (members.size() != known.members.size()
        || !members.stream().allMatch(member -> last.includes(member.name()))) {
      return null;
    }
    Optional<DirectLaunch> own =
        DirectLaunch.of(
            members,
            parallel.decide(members, last.closure(), kernel -> true, ring -> true),
            parallel);
    own.ifPresent(found -> last.shortcut = found);
    return own.orElse(null);
  }

  public List<Task> submit(List<Launch> members) {
    DirectLaunch shortcut = shortcut(members);
    if (shortcut != null) {
      return List.of(shortcut.submit(order, copies, machine.bypassed));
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
    StageLaunch.Group group = new StageLaunch.Group(topology.closure(all));
    all.forEach(
        launch ->
            group
                .tickets()
                .add(
                    new StageLaunch(
                        launch, group, group.tickets().size() >= members.size(), this::wake)));
    List<Task> tasks = group.tickets().stream().map(ticket -> ticket.task).toList();
    order.submit(
        tasks,
        () -> {
          members.forEach(launch -> latest.put(topology.component(launch.name()), group));
          members.stream()
              .filter(launch -> launch.kernel().signature.endless())
              .forEach(launch -> servers.put(launch.name(), launch));
          post(
              () ->
                  group
                      .tickets()
                      .forEach(ticket -> machine.seat(ticket.launch.name()).queue.add(ticket)));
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
            machine.setRing(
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
    post(() -> machine.rings.get(channel.number()).pipe = pipe);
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

  private void post(Runnable change) {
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
      while (!stopped.isDone() && step()) {
        seen = wakeUps.get();
      }
    } while (wakeUps.addAndGet(-seen) != 0);
  }

  private boolean step() {
    long now = epoch.get();
    try {
      synchronized (machine) {
        for (Runnable change = inbox.poll(); change != null; change = inbox.poll()) {
          change.run();
        }
      }
      if (!stopping) {
        return progress.step(now);
      }
    } catch (RuntimeException | Error e) {
      progress.failAll(
          e instanceof SluiceException known
              ? known
              : new SluiceException("the channel fallback failed: " + e, e),
          false);
      return true;
    }
    progress.failAll(
        new CancelledException(
            "the launch was cancelled because its program or its Sluice was closed"),
        true);
    machine.release();

    stopped.complete(true);
    return false;
  }

  /** Gives a reader the counters. They may be a slice behind while a launch runs. */
  public <T> T inspect(Function<ChannelState, T> reader) {
    synchronized (machine) {
      return reader.apply(machine);
    }
  }

  public void releaseKernels() {
    parallel.release();
  }

  public CompletableFuture<Boolean> stop() {
    stopping = true;
    wake();
    return stopped;
  }
}
