package dev.sluice;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Commands that are launched in their order. Its event ends when all of theirs have. */
public final class Sequence extends Command {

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
    List<Task> tasks = new ArrayList<>();
    commands.forEach(command -> tasks.addAll(command.submit()));
    return tasks;
  }
}
