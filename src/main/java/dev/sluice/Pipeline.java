package dev.sluice;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.List;

/**
 * Kernels that run together, connected by channels or pipes. They are ordered against other
 * commands, but channel kernels are not ordered against each other by the buffers that they share,
 * since they may guard those with a channel.
 */
public final class Pipeline extends Command {

  private final List<Launch> members;

  Pipeline(Launcher launcher, List<Launch> members) {
    super(launcher);
    this.members = members;
  }

  @Override
  void check() {
    members.forEach(Launch::requireOpen);
  }

  @Override
  void addTo(Footprint footprint) {
    footprint.add(launcher.order(), members);
  }

  @Override
  List<Task> submit() {
    return launcher.submit(members);
  }
}
