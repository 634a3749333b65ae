package dev.sluice.internal.runtime.workbench;

import dev.sluice.error.DriverException;
import dev.sluice.error.KernelException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageObserver;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the records of checked stages, so that no reader ends well on a bad value. */
final class StageChecks implements StageObserver {
  private final ChannelState state;

  /** The stages that have run since their records were read. */
  private final Set<StageInstance> unread = new LinkedHashSet<>();

  /** The kernels that have records, and those that may print. */
  private final Set<String> checked = new HashSet<>();

  private final Set<String> printing = new HashSet<>();

  StageChecks(ChannelState state) {
    this.state = state;
    BuiltProgram built = state.program.built();
    for (String kernel : state.stages.stream().map(StageInstance::name).distinct().toList()) {
      if (built.hiddenOf(kernel).contains(BoundsChecks.RECORDS)) {
        checked.add(kernel);
      }
      if (built.mayPrint(kernel)) {
        printing.add(kernel);
      }
    }
  }

  @Override
  public void ran(List<StageInstance> active) {
    for (StageInstance stage : active) {
      if ((stage.hasTests && checked.contains(stage.name())) || printing.contains(stage.name())) {
        unread.add(stage);
      }
    }
  }

  @Override
  public boolean mayObject() {
    return !unread.isEmpty();
  }

  @Override
  public Optional<Objection> objection() {
    Map<StageInstance, String> found = take(List.copyOf(unread));
    if (found.isEmpty()) {
      return Optional.empty();
    }
    List<StageInstance> blamed =
        found.keySet().stream()
            .flatMap(
                stage ->
                    stage.state().serves()
                        ? Stream.of(stage)
                        : state.component(stage.component).stream())
            .toList();
    return Optional.of(
        new Objection(blamed, new KernelException(String.join("\n", found.values()))));
  }

  /** No later launch may be blamed for what these have noted. */
  @Override
  public void halted(List<StageInstance> stages, Set<Ring> rings, RuntimeException failure) {
    try {
      take(stages);
    } catch (DriverException e) {
      failure.addSuppressed(e);
      unread.clear();
    }
  }

  private Map<StageInstance, String> take(List<StageInstance> stages) {
    Map<StageInstance, String> found = new LinkedHashMap<>();
    Set<List<Object>> seen = new HashSet<>();
    for (StageInstance stage : stages) {
      Memory copy = stage.copyOfRecords();
      Processor processor = copy == null ? state.processors.home : stage.stageMemory.processor();
      if (unread.remove(stage) && seen.add(List.of(stage.name(), processor))) {
        state
            .program
            .takeBadAccess(stage.name(), copy, processor.queue())
            .ifPresent(message -> found.put(stage, message));
      }
    }
    return found;
  }
}
