package dev.sluice.internal.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.sluice.internal.driver.Device;
import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.PointerTargets;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Subtasks;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.runtime.hosted.Rounds;
import dev.sluice.internal.runtime.hosted.SplitRuns;
import dev.sluice.internal.runtime.launch.BadAccesses;
import dev.sluice.internal.runtime.launch.CopiedSlices;
import dev.sluice.internal.runtime.launch.Kernel;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.ProgramOnDevice;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.run.DebugRun;
import dev.sluice.internal.runtime.run.Loops;
import dev.sluice.internal.runtime.run.SharedBuffers;
import dev.sluice.internal.runtime.run.SlicedRun;
import dev.sluice.type.Plan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Submits launches as tasks, each in the form that its kernel needs. */
public final class Launcher {
  private final Order order;
  private final HostWork hostWork;
  private final Loops loops;
  private final Copies copies;
  private final PointerTargets pointerTargets;
  private final Device device;
  private final long queueBytes;
  private final SharedBuffers shared = new SharedBuffers();

  /** The slices of stoppable launches take turns with it. */
  private final Semaphore turns = new Semaphore(1, true);

  private final Function<Launch, LoadedProgram> programs;

  Launcher(
      Order order,
      HostWork hostWork,
      Loops loops,
      Copies copies,
      PointerTargets pointerTargets,
      Device device,
      long queueBytes,
      Function<Launch, LoadedProgram> programs) {
    this.order = order;
    this.hostWork = hostWork;
    this.loops = loops;
    this.copies = copies;
    this.pointerTargets = pointerTargets;
    this.device = device;
    this.queueBytes = queueBytes;
    this.programs = programs;
  }

  /** Returns the order that its tasks are in. */
  public Order order() {
    return order;
  }

  public Plan explain(List<Launch> launches) {
    return Explanation.of(device.name(), launches, programs);
  }

  /** Submits one launch. In a steady loop, joining the task before it makes all checks. */
  public List<Task> submit(Launch launch) {
    if (!launch.isPlain()) {
      return submit(List.of(launch));
    }
    launch.count();
    Task shared = order.join(launch.kernel(), launch.accesses(), launch);
    return shared != null ? List.of(shared) : submit(List.of(launch));
  }

  /**
   * Submits a launch that a cancellation or a deadline can stop. Only one that the host does not
   * drive needs slices for that.
   */
  public List<Task> submitStoppable(Launch launch, Duration limit) {
    List<Task> tasks;
    if (launch.isDriversAlone()) {
      launch.requireOpen();
      SlicedRun run = new SlicedRun(launch, device);

      tasks =
          List.of(
              hostWork.submit(
                  launch.kernel().taskName,
                  launch.accesses(),
                  (scratch, task) ->
                      BadAccesses.around(
                          List.of(launch),
                          scratch.queue(),
                          own -> run.run(own.get(0), scratch.queue(), task, turns))));

    } else {
      tasks = submit(launch);
    }
    if (limit.compareTo(Deadline.NEVER) < 0) {
      order.cancelAt(tasks, Deadline.after(limit));
    }
    return tasks;
  }

  public Loops loops() {
    return loops;
  }

  /** Submits a loop over any command, which uses no more than a footprint. */
  public Task submit(Repetition loop, Footprint footprint) {
    Map<LoadedProgram, List<List<Launch>>> streams = new LinkedHashMap<>();
    for (List<Launch> call : footprint.calls) {
      call.stream()
          .filter(launch -> launch.kernel().usesChannels && launch.range().items() > 0)
          .collect(Collectors.groupingBy(programs))
          .forEach(
              (program, members) ->
                  streams.computeIfAbsent(program, key -> new ArrayList<>()).add(members));
    }
    Set<Access> accesses = footprint.in(order);
    Map<LoadedProgram, List<Launch>> standing = new HashMap<>();
    Set<Launch> servers = new HashSet<>();
    streams.forEach(
        (program, calls) ->
            calls.forEach(
                members ->
                    program.withServers(members).stream()
                        .skip(members.size())
                        .forEach(servers::add)));
    Predicate<Launch> sharesMemory =
        server ->
            Stream.concat(
                    accesses.stream(),
                    servers.stream()
                        .filter(other -> !other.equals(server))
                        .flatMap(other -> other.accesses().stream()))
                .anyMatch(other -> server.accesses().stream().anyMatch(other::conflicts));
    streams.forEach(
        (program, calls) -> standing.put(program, program.standingFor(calls, sharesMemory)));
    boolean open = false;
    for (Map.Entry<LoadedProgram, List<List<Launch>>> stream : streams.entrySet()) {
      for (List<Launch> members : stream.getValue()) {
        List<Launch> all = stream.getKey().withServers(members);
        open |= !stream.getKey().topology.closure(all).isClosed();
        List<Launch> inRounds = new ArrayList<>(all.subList(members.size(), all.size()));
        inRounds.removeAll(requireNonNull(standing.get(stream.getKey())));
        inRounds.forEach(server -> accesses.addAll(server.accesses()));
        inRounds.addAll(members);
        inRounds.forEach(
            launch -> accesses.add(Access.whole(launch.kernel().turns, Access.Mode.TURN)));
      }
    }
    List<Subtasks> parents = new ArrayList<>();
    try {
      parents.add(
          order.submitParent(
              "a loop",
              List.copyOf(accesses),
              open,
              own ->
                  streams.forEach(
                      (program, calls) ->
                          program.expect(own, calls, requireNonNull(standing.get(program))))));
      for (Order other : footprint.orders()) {
        if (other != order) {
          parents.add(
              other.submitParent(
                  "a loop of another Sluice", List.copyOf(footprint.in(other)), false, own -> {}));
        }
      }
    } catch (RuntimeException e) {
      parents.forEach(own -> own.end(null));
      throw e;
    }
    new CommandLoop(order, loops, loop, parents).start(!streams.isEmpty() && !open);
    Task task = parents.get(0).parent();
    streams.forEach(
        (program, calls) ->
            calls.stream()
                .flatMap(List::stream)
                .forEach(launch -> noteNative(program, launch, task)));
    return task;
  }

  /** The streams of a loop end with the loop, and not with a round. */
  private void noteNative(LoadedProgram program, Launch launch, Task task) {
    if (program.scheduler == null && order.subtasks() == null) {
      program.ioPipes.noteNative(launch, task);
    }
  }

  /** Submits the members of a pipeline, and returns their tasks. */
  public List<Task> submit(List<Launch> given) {
    for (Launch launch : given) {
      launch.requireOpen();
    }
    // The very launches of a shortcut need no copies.
    Task repeated =
        mayHaveShortcut(given)
            ? programs.apply(given.get(0)).scheduler().shortcuts.repeat(given)
            : null;
    return repeated != null
        ? List.of(repeated)
        : CopiedSlices.around(given, copies, own -> BadAccesses.checked(own, submitted(own)));
  }

  /**
   * Submits two calls in a row as one task, if the first only fills channels for the second and
   * they have a shortcut. Else it submits nothing. The caller has checked that their buffers are
   * open.
   */
  public @Nullable Task submitPrimed(List<Launch> primer, List<Launch> pipeline) {
    return !primer.isEmpty() && mayHaveShortcut(pipeline)
        ? programs.apply(pipeline.get(0)).scheduler().shortcuts.primed(primer, pipeline)
        : null;
  }

  /** A launch with an empty range never reaches a scheduler, which may not know of its loop. */
  private static boolean mayHaveShortcut(List<Launch> call) {
    return !call.isEmpty() && call.get(0).kernel().isStage() && call.get(0).range().items() > 0;
  }

  private List<Task> submitted(List<Launch> given) {
    if (given.size() == 1
        && !given.get(0).kernel().usesChannels
        && given.get(0).range().items() > 0) {
      bindPipes(given.get(0));
      return List.of(alone(given.get(0)));
    }
    List<Launch> launches =
        producersFirst(given.stream().filter(launch -> launch.range().items() > 0).toList());
    launches.forEach(this::bindPipes);
    List<Launch> piped =
        launches.stream()
            .filter(launch -> !launch.kernel().usesChannels && launch.hasPipes())
            .toList();
    boolean rounds = piped.stream().anyMatch(Launch::retries);
    boolean inRounds = false;
    List<Task> tasks = new ArrayList<>();
    Set<ProgramOnDevice> streamed = new HashSet<>();
    for (Launch launch : launches) {
      if (launch.kernel().isStage()
          && launch.program().built().channels().calls(launch.name()).isEmpty()) {
        // A workbench's stage without channels is ordered by its buffers, as it always is.
        tasks.addAll(streams(List.of(launch)));
      } else if (launch.kernel().usesChannels) {
        if (streamed.add(launch.program())) {
          tasks.addAll(
              streams(
                  launches.stream()
                      .filter(
                          other ->
                              other.kernel().usesChannels && other.program() == launch.program())
                      .toList()));
        }
      } else if (!rounds || !piped.contains(launch)) {
        tasks.add(alone(launch));
      } else if (!inRounds) {
        inRounds = true;
        tasks.add(hostDriven(piped));
      }
    }
    return tasks;
  }

  private void bindPipes(Launch launch) {
    if (launch.hasPipes()) {
      PipeState.bindAll(launch, programs.apply(launch).scheduler);
    }
  }

  /**
   * Keeps the given order, except that a kernel comes after those that fill its pipes, where no
   * cycle forbids that.
   */
  private static List<Launch> producersFirst(List<Launch> launches) {
    List<Launch> rest = new ArrayList<>(launches);
    List<Launch> sorted = new ArrayList<>();
    while (!rest.isEmpty()) {
      Launch next =
          rest.stream()
              .filter(launch -> rest.stream().noneMatch(other -> mustPrecede(other, launch, rest)))
              .findFirst()
              .orElse(rest.get(0));
      rest.remove(next);
      sorted.add(next);
    }
    return sorted;
  }

  /** The channel kernels are submitted together, so what fills a pipe of one comes before all. */
  private static boolean mustPrecede(Launch producer, Launch launch, List<Launch> all) {
    return producer.feeds(launch)
        || (launch.kernel().usesChannels
            && !producer.kernel().usesChannels
            && all.stream()
                .anyMatch(other -> other.kernel().usesChannels && producer.feeds(other)));
  }

  private Task alone(Launch launch) {
    Kernel kernel = launch.kernel();
    if (kernel.hasShadow()) {
      return order.submit(DebugRun.task(launch, hostWork));
    }
    if (kernel.isHostDriven()) {
      return hostDriven(List.of(launch));
    }
    return order.submit(launch.task());
  }

  private Task hostDriven(List<Launch> launches) {
    SplitRuns split = programs.apply(launches.get(0)).splitRuns;
    String name = launches.stream().map(launch -> launch.kernel().taskName).collect(joining(" | "));
    List<Access> accesses =
        launches.stream().flatMap(launch -> launch.accesses().stream()).toList();
    List<Region> reached = pointerTargets.regionsAmong(accesses);
    return hostWork.submit(
        name,
        accesses,
        (scratch, task) ->
            BadAccesses.around(
                launches,
                scratch.queue(),
                own -> {
                  if (own.size() > 1 || !split.run(own.get(0), scratch, task)) {
                    new Rounds(own, reached, scratch, task, device, queueBytes).run();
                  }
                }));
  }

  private List<Task> streams(List<Launch> members) {
    shared.check(members);
    LoadedProgram program = programs.apply(members.get(0));
    if (members.get(0).kernel().isStage()) {
      return program.scheduler().submit(members);
    }
    if (device.isBoard()) {
      CopiedSlices.requireApart(members);
    }
    // Connected kernels need a queue each, and no event between them.
    boolean open = !program.topology.closure(members).isClosed();
    List<Task> tasks =
        members.stream()
            .map(
                launch ->
                    new Task(launch.kernel().taskName, launch.accesses(), launch)
                        .ofKernel(launch.kernel())
                        .onOwnQueue(launch.kernel())
                        .withOpenChannels(open))
            .toList();
    order.submit(tasks, () -> {});
    for (int i = 0; i < tasks.size(); i++) {
      noteNative(program, members.get(i), tasks.get(i));
    }
    return tasks;
  }
}
