package dev.sluice.internal.runtime.schedule;

import dev.sluice.internal.runtime.stage.LaunchGroup;
import dev.sluice.internal.runtime.stage.LaunchQueue;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The calls that a program's stages serve or have queued. */
record CallsAtStages(List<StageInstance> stages, Set<LaunchGroup> expected)
    implements Ownership.Calls {
  @Override
  public Stream<LaunchGroup> running() {
    return stages.stream()
        .map(StageInstance::serving)
        .filter(Objects::nonNull)
        .map(own -> own.group);
  }

  @Override
  public Stream<LaunchGroup> finiteBefore(LaunchGroup later) {
    return before(later, LaunchQueue::stream);
  }

  @Override
  public Stream<LaunchGroup> closedBefore(LaunchGroup later) {
    return before(later, LaunchQueue::ofClosedCalls).filter(group -> group.closure().isClosed());
  }

  private Stream<LaunchGroup> before(
      LaunchGroup later, Function<LaunchQueue, Stream<StageLaunch>> queued) {
    return stages.stream()
        .filter(stage -> !stage.neverReturns())
        .flatMap(
            stage ->
                Stream.concat(Stream.ofNullable(stage.serving()), queued.apply(stage.queue))
                    .map(own -> own.group)
                    .takeWhile(group -> LaunchGroup.CALL_ORDER.compare(group, later) < 0));
  }

  @Override
  public Stream<LaunchGroup> queued() {
    return stages.stream().flatMap(stage -> stage.queue.stream()).map(own -> own.group);
  }

  @Override
  public Stream<LaunchGroup> loops() {
    return expected.stream();
  }
}
