package dev.sluice.internal.runtime.hosted;

import static java.util.stream.Collectors.joining;

import dev.sluice.error.DeadlockException;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.type.Diagnostic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Runs kernels that share pipes in turns, until all have ended. A single kernel that the host
 * drives is the simplest case.
 */
public final class Rounds {
  /** With no packet moved for this many rounds, the saved states are compared. */
  private static final int PATIENCE = 8;

  private final List<HostRun> runs;
  private final List<Region> reached;
  private final Scratch scratch;
  private final Task task;

  /**
   * The launches come with producers first. {@code reached} is where their stored pointers may
   * lead.
   */
  public Rounds(
      List<Launch> launches,
      List<Region> reached,
      Scratch scratch,
      Task task,
      Device device,
      long queueBytes) {
    this.reached = reached;
    this.scratch = scratch;
    this.task = task;
    runs =
        launches.stream()
            .map(launch -> new HostRun(launch, scratch, task, device, queueBytes))
            .collect(Collectors.toCollection(ArrayList::new));
  }

  public void run() {
    List<PipeState> pipes =
        runs.stream().flatMap(run -> PipeState.in(run.launch).stream()).distinct().toList();
    List<ByteBuffer> before = List.of();
    Set<List<Long>> seen = new HashSet<>();
    int idle = 0;
    while (true) {
      boolean progressed = false;
      for (HostRun run : List.copyOf(runs)) {
        if (mayRun(run)) {
          progressed |= step(run);
        }
      }
      if (runs.isEmpty()) {
        return;
      }
      List<ByteBuffer> now = pipes.stream().map(pipe -> pipe.ends(scratch)).toList();
      idle = progressed || !now.equals(before) ? 0 : idle + 1;
      before = now;
      if (idle == 0) {
        seen.clear();
      }
      Optional<HostRun> heldBack = runs.stream().filter(run -> !mayRun(run)).findFirst();
      if (idle > 0 && heldBack.isPresent()) {
        // Its producer cannot end before some packets are taken, or it stands on a cycle.
        step(heldBack.get());
        idle = 0;
      } else if (idle > PATIENCE
          && !seen.add(runs.stream().map(run -> run.fingerprint(reached)).toList())) {
        throw deadlock();
      }
    }
  }

  private boolean step(HostRun run) {
    task.checkCancelled();
    boolean progressed = run.step();
    if (run.hasEnded()) {
      runs.remove(run);
    }
    return progressed;
  }

  /** A kernel that does not retry has one chance, so it waits for its producers. */
  private boolean mayRun(HostRun run) {
    return run.launch.retries() || runs.stream().noneMatch(other -> other.launch.feeds(run.launch));
  }

  private DeadlockException deadlock() {
    return new DeadlockException(
        runs.stream()
                .flatMap(
                    run ->
                        run.waitingAt().stream()
                            .map(
                                at ->
                                    at.diagnostic(
                                            Diagnostic.Severity.ERROR,
                                            "deadlock: '"
                                                + run.launch.name()
                                                + "' retries a pipe call that no other kernel will"
                                                + " let succeed")
                                        .toString()))
                .distinct()
                .collect(joining("\n"))
            + "\n"
            + "note: kernels that wait for each other's packets must be launched together, as a"
            + " pipeline, and must write as many as they read");
  }
}
