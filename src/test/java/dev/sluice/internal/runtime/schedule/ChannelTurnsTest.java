package dev.sluice.internal.runtime.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.error.KernelException;
import dev.sluice.internal.order.Failures;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whose turn it is on a channel, with calls that exist only as values. */
class ChannelTurnsTest implements Ownership.Calls {
  private static final RuntimeException FAILURE = new KernelException("planted");

  private final List<LaunchGroup> running = new ArrayList<>();
  private final List<LaunchGroup> queued = new ArrayList<>();
  private final List<LaunchGroup> loops = new ArrayList<>();
  private final Failures failures = new Failures();
  private final Ownership ownership = new Ownership(this, failures);
  private long calls;

  @Override
  public Stream<LaunchGroup> running() {
    return running.stream();
  }

  @Override
  public Stream<LaunchGroup> finiteBefore(LaunchGroup later) {
    return Stream.concat(running(), queued())
        .filter(group -> LaunchGroup.CALL_ORDER.compare(group, later) < 0);
  }

  @Override
  public Stream<LaunchGroup> closedBefore(LaunchGroup later) {
    return finiteBefore(later).filter(group -> group.closure().isClosed());
  }

  @Override
  public Stream<LaunchGroup> queued() {
    return queued.stream();
  }

  @Override
  public Stream<LaunchGroup> loops() {
    return loops.stream();
  }

  private LaunchGroup call(List<LaunchGroup> where, Set<Object> read, Set<Object> written) {
    LaunchGroup group =
        new LaunchGroup(
            "call " + calls, new Topology.Closure(List.of(), read, written, Set.of(), true));
    group.place = new long[] {calls++};
    group.launchedAt = nextTick();
    where.add(group);
    nextTick();
    return group;
  }

  private static long nextTick() {
    long before = System.nanoTime();
    return LongStream.generate(System::nanoTime)
        .filter(now -> now != before)
        .findFirst()
        .orElseThrow();
  }

  private LaunchGroup send(List<LaunchGroup> where) {
    return call(where, Set.of(), Set.of(0));
  }

  private LaunchGroup take(List<LaunchGroup> where) {
    return call(where, Set.of(0), Set.of());
  }

  private LaunchGroup pipeline(List<LaunchGroup> where) {
    return call(where, Set.of(0), Set.of(0));
  }

  private void fail(LaunchGroup group, RuntimeException failure) {
    ownership.noteBreak(Set.of(group), failure);
  }

  @Test
  void pipelineKeepsLaterWritersOutOfItsChannelsOnly() {
    LaunchGroup pipeline = pipeline(running);
    assertThat(ownership.holderOf(send(queued), true)).contains(pipeline);
    assertThat(ownership.holderOf(call(queued, Set.of(), Set.of(1)), true)).isEmpty();
  }

  @Test
  void pipelineGivesWayOnlyWhenAnEarlierReaderHasTakenItsElements() {
    take(running);
    LaunchGroup pipeline = pipeline(queued);
    LaunchGroup later = send(queued);
    assertThat(ownership.holderOf(later, false)).contains(pipeline);
    assertThat(ownership.holderOf(later, true)).isEmpty();
  }

  @Test
  void failureWaitsForEarlierLaunchesAndLoops() {
    take(queued);
    send(loops);
    LaunchGroup lost = send(new ArrayList<>());
    ownership.lose(lost, FAILURE);
    assertThat(ownership.holderOf(take(new ArrayList<>()), true)).contains(lost);
    queued.clear();
    assertThat(ownership.takeDue((earlier, loss) -> false)).isEmpty();
    loops.clear();
    assertThat(ownership.takeDue((earlier, loss) -> false))
        .containsExactly(new Ownership.Loss(lost, FAILURE));
  }

  @Test
  void onlyTheEarliestFailureGoesAheadOfAStuckLaunch() {
    take(running);
    LaunchGroup first = send(new ArrayList<>());
    take(queued);
    ownership.lose(send(new ArrayList<>()), new KernelException("later"));
    ownership.lose(first, FAILURE);
    assertThat(ownership.takeDue((earlier, loss) -> true))
        .containsExactly(new Ownership.Loss(first, FAILURE));
  }

  @Test
  void launchesFailUntilTheUserHasSeenTheFailure() {
    fail(take(new ArrayList<>()), FAILURE);
    LaunchGroup unaware = send(queued);
    failures.forThisThread(FAILURE);
    send(queued);
    // To be told once more takes nothing back.
    failures.forThisThread(FAILURE);
    assertThat(ownership.refusals()).containsOnlyKeys(unaware);
  }

  @Test
  void readerOfALostFrameFailsWheneverItComes() {
    fail(send(new ArrayList<>()), FAILURE);
    failures.forThisThread(FAILURE);
    LaunchGroup reader = take(queued);
    assertThat(ownership.refusals().get(reader)).hasCause(FAILURE);
  }

  @Test
  void endsThatFailForDifferentReasonsAreInStepAgain() {
    RuntimeException other = new KernelException("another");
    fail(take(new ArrayList<>()), other);
    fail(send(new ArrayList<>()), FAILURE);
    failures.forThisThread(other);
    failures.forThisThread(FAILURE);
    take(queued);
    assertThat(ownership.refusals()).isEmpty();
  }
}
