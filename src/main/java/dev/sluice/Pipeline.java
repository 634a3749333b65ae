package dev.sluice;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.List;

/**
 * Kernels that run together, connected by channels or pipes. They are ordered against other
 * commands, but channel kernels are not ordered against each other by the buffers that they share,
 * since they may guard those with a channel.
 */
public final class Pipeline extends Command {
  private final Engine engine;
  private final List<Launch> members;

  Pipeline(Engine engine, List<Launch> members) {
    this.engine = engine;
    this.members = members;
  }

  @Override
  Engine engine() {
    return engine;
  }

  @Override
  List<Launch> launches() {
    return members;
  }

  @Override
  List<Task> submit() {
    return engine.launcher().submit(members);
  }
}
