package dev.sluice;

import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.util.List;
import java.util.Optional;

/**
 * A command that makes the content of a buffer or slice undefined; see {@link Sluice#discard}. It
 * writes nothing, and usually needs no call to the driver.
 */
public final class Discard extends Command {
  private final BufferRules rules;
  private final Region region;

  Discard(Launcher launcher, BufferRules rules, Region region) {
    super(launcher);
    this.rules = rules;
    this.region = region;
  }

  @Override
  void check() {
    rules.requireOwn(region, "the buffer to discard");
  }

  @Override
  void addTo(Footprint footprint) {
    footprint.add(region, Access.Mode.OVERWRITE);
  }

  @Override
  Optional<List<LoopStep>> steps() {
    return Optional.of(List.of(new LoopStep.Discard(region)));
  }

  @Override
  List<Task> submit() {
    check();
    return launcher.order().discard(region.access(Access.Mode.OVERWRITE));
  }
}
