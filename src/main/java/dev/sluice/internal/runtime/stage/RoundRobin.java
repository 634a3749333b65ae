package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.call.DeviceEvent;
import dev.sluice.internal.runtime.form.Activity;
import dev.sluice.internal.runtime.form.KernelTime;
import dev.sluice.internal.runtime.form.Runner;
import dev.sluice.internal.runtime.form.chunk.SteppedRun;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Runs stages side by side, a round at a time. Each sees the rings as they were at the round's
 * start, so none waits for another on the device.
 */
public final class RoundRobin {
  private static final long LONGEST_NANOS = 10_000_000;

  /**
   * Serial stages that feed each other overlap only from round to round, so their rounds start
   * short, and grow with the run.
   */
  private static final long SHORTEST_NANOS = 1_000_000;

  private static final long ROUNDS_OF_A_RUN = 32;

  private static final long MOST_FUEL = 50_000_000;
  private static final int MOST_PARTITIONS = 16;
  private static final int MOST_PATIENT_ROUNDS = 64;
  private static final int GROWTH = 16;
  private static final long SERIAL_RING_BYTES = 4 << 20;

  private final ChannelState state;
  private final Offload offload;
  private final Map<List<Object>, SerialRun> serialRuns = new HashMap<>();
  private final Map<Processor, Long> fuel = new HashMap<>();

  /** The rounds in a row in which something has moved. */
  private int busy;

  /** The time for which serial stages have run since the latest launch. */
  private long serialNanos;

  private final boolean profiling;

  public RoundRobin(ChannelState state, Offload offload, boolean profiling) {
    this.profiling = profiling;
    this.state = state;
    this.offload = offload;
  }

  /**
   * Makes the rounds of a new launch go as those of the one before did, so that its plans are found
   * again.
   */
  public void restart() {
    busy = 0;
    serialNanos = 0;
  }

  /**
   * Returns whether each partition gets a kernel launch of its own: to have a core, or to be timed
   * apart.
   */
  private boolean isSplit() {
    return profiling || serialNanos > SHORTEST_NANOS / 2;
  }

  /**
   * Runs one round. With {@code oneTurn}, each serial stage has a single turn. Returns whether a
   * stage has run, or has got the room to.
   */
  public boolean run(List<StageInstance> active, boolean oneTurn) {

    state.processors.plans.trim();
    offload.update(active);
    boolean split = isSplit();
    Set<Runner> all = runners(active, split);
    boolean patient = busy % MOST_PATIENT_ROUNDS != 0;
    List<Runner> runners = prepared(all, patient, oneTurn);
    runners = runners.isEmpty() && patient ? prepared(all, false, oneTurn) : runners;
    long before = ChannelState.movement(state.rings);

    Map<Processor, Long> serialNanos = profiling ? timed(runners) : execute(runners, Map.of());
    busy = ChannelState.movement(state.rings) == before ? 0 : busy + 1;
    if (!oneTurn) {
      serialNanos.forEach(
          (processor, took) ->
              adjustFuel(
                  processor,
                  took,
                  split && (all.size() == 1 || all.stream().anyMatch(RoundRobin::runsBatches))));
    }
    boolean widened = false;
    for (Runner runner : all) {
      // Traced stages all take turns in one work-item, which gains nothing from long rings.
      widened |= !state.isTraced() && widenRings(runner, split);
    }

    return widened || !runners.isEmpty();
  }

  /**
   * Returns the runners of some stages. The serial ones come first, so that their time can be told.
   */
  private Set<Runner> runners(List<StageInstance> active, boolean split) {
    Map<List<Object>, List<StageInstance>> partitions = new LinkedHashMap<>();
    Set<Runner> others = new LinkedHashSet<>();
    for (StageInstance stage : active) {
      if (stage.isSerial()) {
        partitions
            .computeIfAbsent(
                List.of(
                    stage.stageMemory.processor(), split ? stage.partition % MOST_PARTITIONS : 0),
                key -> new ArrayList<>())
            .add(stage);
      }
      stage.chunked().ifPresent(others::add);
      others.addAll(stage.sweeps);
    }
    Set<Runner> runners = new LinkedHashSet<>();
    partitions.forEach(
        (key, stages) -> {
          Processor processor = stages.get(0).stageMemory.processor();
          runners.add(
              serialRuns
                  .computeIfAbsent(
                      key, unused -> new SerialRun(state, processor, serialForm(processor)))
                  .of(stages));
        });
    runners.addAll(others);
    return runners;
  }

  /** No stage is placed or moved before its serial form has been built. */
  private DeviceProgram serialForm(Processor processor) {
    BuiltProgram built = state.program.built();
    return processor.isAway || built.lowered().defersSerialForm()
        ? processor.requiredSerialForm(built.lowered()).join().device
        : built.device();
  }

  private List<Runner> prepared(Set<Runner> all, boolean patient, boolean oneTurn) {
    int rivals = 0;
    for (Runner runner : all) {
      rivals += runner instanceof SteppedRun ? 1 : 0;
    }
    Set<Runner> ready = new LinkedHashSet<>();
    // What one stage promises may let another start.
    for (int before = -1; before < ready.size() && (before < 0 || rivals > 1); ) {
      before = ready.size();
      for (Runner runner : all) {
        if (!ready.contains(runner)
            && runner.prepare(
                new Runner.Round(
                    patient, oneTurn ? 1 : fuel(runner.processor()), Math.max(1, rivals)))) {
          ready.add(runner);
        }
      }
    }
    // One work-item must get its core before a batch takes them all.
    return ready.stream().sorted(Comparator.comparing(RoundRobin::runsBatches)).toList();
  }

  private static boolean runsBatches(Runner runner) {
    return runner instanceof SteppedRun && runner.activities().get(0).parallel;
  }

  private long fuel(Processor processor) {
    return fuel.getOrDefault(processor, SerialRun.TURN_FUEL);
  }

  /**
   * Takes the kernels' times from the driver, as the host's clock would count what a driver
   * compiles at a first launch.
   */
  private Map<Processor, Long> timed(List<Runner> runners) {
    Map<Runner, List<DeviceEvent>> launches = new HashMap<>();
    runners.forEach(runner -> launches.put(runner, new ArrayList<>()));
    try {
      Map<Processor, Long> serialNanos = execute(runners, launches);
      launches.forEach(
          (runner, events) ->
              KernelTime.add(
                  runner.activities(),
                  events.stream()
                      .map(DeviceEvent::times)
                      .mapToLong(times -> times[2] - times[1])
                      .sum()));
      return serialNanos;
    } finally {
      state.processors.opened().forEach(Processor::stopTiming);
      launches.values().forEach(events -> events.forEach(DeviceEvent::release));
    }
  }

  /** Returns for each processor how long its slowest runner took, of those that ran out of fuel. */
  private Map<Processor, Long> execute(
      List<Runner> runners, Map<Runner, List<DeviceEvent>> launches) {
    for (Processor processor : state.processors.opened()) {
      processor.memory();
      if (runners.size() > 1) {
        processor.queue().finish();
      }
    }
    long start = System.nanoTime();
    Deque<Map.Entry<Runner, CommandQueue>> running = new ArrayDeque<>();
    for (Runner runner : runners) {
      CommandQueue queue = runner.processor().queue(running.size());
      running.add(Map.entry(runner, queue));
      queue.timing(launches.get(runner));
      runner.start(queue);
      queue.flush();
    }
    Map<Processor, Long> serialNanos = new HashMap<>();
    for (Map.Entry<Runner, CommandQueue> next = running.poll();
        next != null;
        next = running.poll()) {
      Runner runner = next.getKey();
      next.getValue().finish();
      next.getValue().timing(launches.get(runner));
      if (runner.proceed(next.getValue())) {
        next.getValue().flush();
        running.add(next);
        continue;
      }
      long took = System.nanoTime() - start;
      boolean isSerial = runner.isOutOfFuel();
      for (Activity activity : runner.activities()) {

        activity.serialNanos.addAndGet(isSerial || runner.isPolling() ? took : 0);
        activity.away = runner.processor().isAway;
        activity.device = runner.processor().device().name();
      }
      // Failed polls spend all the fuel too. They may lower it, but more would only waste time.
      if (isSerial || (runner.isPolling() && took > LONGEST_NANOS)) {
        serialNanos.merge(runner.processor(), took, Math::max);
      }
    }
    return serialNanos;
  }

  /**
   * Rounds are long where a serial stage is alone, or has batches beside it that make them long
   * anyway.
   */
  private void adjustFuel(Processor processor, long took, boolean isLong) {
    serialNanos += took;
    long wanted =
        !processor.device().runsOnHost()
            ? SHORTEST_NANOS
            : isLong
                ? LONGEST_NANOS
                : Math.min(LONGEST_NANOS, SHORTEST_NANOS + serialNanos / ROUNDS_OF_A_RUN);
    fuel.put(
        processor,
        Math.max(
            SerialRun.TURN_FUEL,
            Math.min(
                Math.min(MOST_FUEL, 4 * fuel(processor)),
                fuel(processor) * wanted / Math.max(1, took))));
  }

  private boolean widenRings(Runner runner, boolean split) {
    boolean any = false;
    Processor home = state.processors.home;
    for (Ring ring : runner instanceof SerialRun && !split ? List.<Ring>of() : runner.streams()) {
      if (ring.isTight()) {
        boolean serial = !(runner instanceof SteppedRun run) || run.isSerial();
        any |=
            home.budget.widen(
                ring,
                Math.min(
                    GROWTH * ring.capacity(),
                    serial ? Math.max(1, SERIAL_RING_BYTES / ring.elementBytes) : Long.MAX_VALUE),
                1,
                home);
      }
    }
    return any;
  }

  public void release() {
    serialRuns.values().forEach(SerialRun::release);
  }
}
