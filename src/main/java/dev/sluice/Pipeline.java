package dev.sluice;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.List;

/**
 * A command that runs kernels together, because channels or pipes connect them. A pipeline is
 * ordered with other commands as usual. Its channel kernels do not wait for each other even if they
 * share a buffer, because they may use a channel to synchronise their accesses.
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
  List<Launch> launches() {
    return members;
  }

  @Override
  List<Task> submit() {
    return launcher.submit(members);
  }
}
