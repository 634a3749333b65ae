package dev.sluice;

import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import java.util.List;
import java.util.Map;

/** Work that a thread of Sluice's own does in its turn, such as raw calls of the driver. */
final class HostCommand extends Command {
  private final String name;
  private final Map<Access, Region> uses;
  private final Work.OnHost work;

  HostCommand(Launcher launcher, String name, Map<Access, Region> uses, Work.OnHost work) {
    super(launcher);
    this.name = name;
    this.uses = uses;
    this.work = work;
  }

  @Override
  void check() {
    uses.keySet().forEach(access -> access.resource().requireOpen());
  }

  @Override
  void addTo(Footprint footprint) {
    uses.forEach((access, region) -> footprint.add(region, access));
  }

  @Override
  List<Task> submit() {
    return List.of(launcher.order().submit(new Task(name, List.copyOf(uses.keySet()), work)));
  }
}
