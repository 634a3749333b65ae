package dev.sluice;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.ArrayList;
import java.util.List;

/** Commands that are launched in their order. Its event ends when all of theirs have. */
public final class Sequence extends Command {
  private final Engine engine;
  private final List<Command> commands;

  Sequence(Engine engine, List<Command> commands) {
    this.engine = engine;
    this.commands = commands;
  }

  @Override
  Engine engine() {
    return engine;
  }

  @Override
  void check() {
    commands.forEach(Command::check);
  }

  @Override
  List<Launch> launches() {
    return commands.stream().flatMap(command -> command.launches().stream()).distinct().toList();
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
