package dev.sluice.internal.runtime.workbench;

import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.schedule.Scheduler;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageObserver;
import dev.sluice.type.Diagnostic;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The observers of one scheduler, as one. */
public final class Observers implements StageObserver {
  public final WorkbenchLink link;
  private final Leftovers leftovers;
  private final List<StageObserver> all = new ArrayList<>();

  private Observers(Scheduler scheduler, Order order) {
    ChannelState state = scheduler.state();
    Instruments instruments = new Instruments(state, scheduler.step());
    leftovers = new Leftovers(state);
    link = new WorkbenchLink(scheduler, instruments, order);
    all.add(leftovers);
    all.add(instruments);
    all.add(new DepthAdvice(state, scheduler.step(), instruments, order.deadline().limit()));
    if (state.program.isChecked()) {
      all.add(new StageChecks(state));
    }
  }

  /** Gives a new scheduler the observers that its program needs. */
  public static Observers attachedTo(Scheduler scheduler, Order order) {
    Observers observers = new Observers(scheduler, order);
    scheduler.state().observeBy(observers);
    return observers;
  }

  /** Returns what the launches have done that would hang on a board. Any thread may call it. */
  public List<Diagnostic> warnings() {
    return List.copyOf(leftovers.warnings);
  }

  @Override
  public void admitted(StageInstance stage, StageLaunch launch, boolean first) {
    all.forEach(observer -> observer.admitted(stage, launch, first));
  }

  @Override
  public void beforeRound(List<StageInstance> active) {
    all.forEach(observer -> observer.beforeRound(active));
  }

  @Override
  public void ranSerially(
      Processor processor, List<StageInstance> stages, Supplier<LongBuffer> log) {
    all.forEach(observer -> observer.ranSerially(processor, stages, log));
  }

  @Override
  public void ran(List<StageInstance> active) {
    all.forEach(observer -> observer.ran(active));
  }

  @Override
  public void ended(StageInstance stage, StageLaunch launch) {
    all.forEach(observer -> observer.ended(stage, launch));
  }

  @Override
  public void halted(List<StageInstance> stages, Set<Ring> rings, RuntimeException failure) {
    all.forEach(observer -> observer.halted(stages, rings, failure));
  }

  @Override
  public void aborted(RuntimeException failure) {
    all.forEach(observer -> observer.aborted(failure));
  }

  @Override
  public void closing() {
    all.forEach(StageObserver::closing);
  }

  @Override
  public boolean stepped(boolean more) {
    return any(observer -> observer.stepped(more));
  }

  @Override
  public boolean mayObject() {
    return any(StageObserver::mayObject);
  }

  @Override
  public Optional<Objection> objection() {
    return all.stream().map(StageObserver::objection).flatMap(Optional::stream).findFirst();
  }

  @Override
  public int logRoom() {
    return all.stream().mapToInt(StageObserver::logRoom).max().orElse(0);
  }

  @Override
  public boolean wants(StageInstance stage) {
    return any(observer -> observer.wants(stage));
  }

  @Override
  public boolean watches(Ring ring) {
    return any(observer -> observer.watches(ring));
  }

  @Override
  public StandIn standIn(Ring ring, boolean writes) {
    return all.stream()
        .map(observer -> observer.standIn(ring, writes))
        .filter(found -> found != StandIn.NONE)
        .findFirst()
        .orElse(StandIn.NONE);
  }

  @Override
  public String notes(List<StageInstance> connected) {
    return all.stream().map(observer -> observer.notes(connected)).collect(Collectors.joining());
  }

  @Override
  public String advice(Set<StageInstance> stuck) {
    return all.stream().map(observer -> observer.advice(stuck)).collect(Collectors.joining());
  }

  private boolean any(Predicate<StageObserver> holds) {
    for (StageObserver observer : all) {
      if (holds.test(observer)) {
        return true;
      }
    }
    return false;
  }
}
