package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.StageInstance;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The calls that a program's stages serve or have queued. */
record CallsAtStages(List<StageInstance> stages, Set<LaunchGroup> expected)
    implements Ownership.Calls {
  @Override
  public Stream<LaunchGroup> running() {
    return served(stage -> stage.state().serves());
  }

  @Override
  public Stream<LaunchGroup> finite() {
    return served(StageInstance::isFinite);
  }

  @Override
  public Stream<LaunchGroup> queued() {
    return stages.stream().flatMap(stage -> stage.queue.stream()).map(own -> own.group);
  }

  @Override
  public Stream<LaunchGroup> loops() {
    return expected.stream();
  }

  private Stream<LaunchGroup> served(Predicate<StageInstance> which) {
    return stages.stream().filter(which).map(stage -> requireNonNull(stage.serving()).group);
  }
}
