package dev.sluice;

import dev.sluice.internal.concurrent.Mutex;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A command that launches other commands in order. Its event ends when all of them have ended. If
 * several threads launch the same sequence, the steps of their launches are not interleaved.
 */
public final class Sequence extends Command {
  private static final AtomicLong MADE = new AtomicLong();

  /** A sequence is newer than those in it, so all threads take the locks of the newest first. */
  private final long number = MADE.incrementAndGet();

  private final Mutex launching = new Mutex();
  private final List<Command> commands;

  Sequence(Launcher launcher, List<Command> commands) {
    super(launcher);
    this.commands = commands;
  }

  @Override
  void check() {
    commands.forEach(Command::check);
  }

  @Override
  void addTo(Footprint footprint) {
    commands.forEach(command -> command.addTo(footprint));
  }

  @Override
  Optional<List<LoopStep>> steps() {
    List<Optional<List<LoopStep>>> parts = commands.stream().map(Command::steps).toList();
    return parts.stream().allMatch(Optional::isPresent)
        ? Optional.of(parts.stream().flatMap(part -> part.orElseThrow().stream()).toList())
        : Optional.empty();
  }

  @Override
  List<Task> submit() {
    // All or nothing, where a buffer has been closed.
    check();
    return submitChecked();
  }

  private List<Task> submitChecked() {
    return inTurn(this::submitAll);
  }

  private List<Task> submitAll() {
    List<Task> tasks = new ArrayList<>();
    for (int i = 0; i < commands.size(); ) {
      Command command = commands.get(i++);
      Task both =
          i < commands.size() && command.launcher == commands.get(i).launcher
              ? command.launcher.submitPrimed(command.launches(), commands.get(i).launches())
              : null;
      tasks.addAll(
          both != null
              ? List.of(both)
              : command instanceof Sequence inner ? inner.submitChecked() : command.submit());
      i += both == null ? 0 : 1;
    }
    return tasks;
  }

  @Override
  List<Launch> launches() {
    return commands.size() == 1 ? commands.get(0).launches() : List.of();
  }

  @Override
  Stream<Sequence> sequences() {
    return Stream.concat(Stream.of(this), commands.stream().flatMap(Command::sequences));
  }

  /** A loop's rounds need no turn, as the loop has taken one for all of them. */
  private <T> T inTurn(Supplier<T> submit) {
    return launcher.order().subtasks() != null ? submit.get() : launching.holding(submit);
  }

  /** Submits a loop while no other thread is part of the way through a sequence of its body. */
  static <T> T betweenLaunches(Command body, Supplier<T> submit) {
    if (body.launcher.order().subtasks() != null) {
      return submit.get();
    }
    List<Mutex> locks =
        body.sequences()
            .distinct()
            .sorted(Comparator.comparingLong(own -> -own.number))
            .map(own -> own.launching)
            .toList();
    return Mutex.holdingAll(locks, submit);
  }
}
