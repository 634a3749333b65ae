package dev.sluice.internal.runtime.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.runtime.schedule.Decisions.Candidate;
import dev.sluice.internal.runtime.schedule.Decisions.Input;
import dev.sluice.internal.runtime.schedule.Decisions.Server;
import dev.sluice.internal.runtime.schedule.Decisions.Start;
import dev.sluice.internal.runtime.stage.StageState;
import dev.sluice.internal.runtime.stage.StageView;
import dev.sluice.internal.runtime.stage.StageView.Arrival;
import dev.sluice.internal.runtime.stage.StageView.Progress;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The rules of docs/channels.md, on stages that exist only as values. */
class DecisionsTest {
  private record Seen(StageState state, boolean neverReturns, Progress progress, Arrival arrival)
      implements StageView {}

  private static final Seen BLOCKED =
      new Seen(StageState.RUNNING, false, Progress.WAITS, Arrival.NONE);
  private static final Seen COMPILING =
      new Seen(StageState.STARTING, false, Progress.WORKS, Arrival.NONE);
  private static final Seen STARVED_SERVER = server(Progress.WAITS);
  private static final Seen BUSY_AUTORUN =
      new Seen(StageState.AUTOMATIC, true, Progress.WORKS, Arrival.NONE);
  private static final Candidate SPLIT_PIPELINE = new Candidate(false, false, true);

  private static Seen server(Progress progress) {
    return new Seen(StageState.RUNNING, true, progress, Arrival.NONE);
  }

  private static Seen idle(Arrival arrival) {
    return new Seen(StageState.IDLE, false, Progress.WORKS, arrival);
  }

  @Test
  void pipelineStartsWholeOnceAllItsStagesAreFree() {
    assertThat(Decisions.start(new Candidate(true, false, true), List.of(), false))
        .isEqualTo(Start.WHOLE);
    assertThat(Decisions.start(new Candidate(false, true, true), List.of(), true))
        .isEqualTo(Start.NOTHING);
  }

  @Test
  void pipelineStartsInPartsOnlyAsALastResort() {
    assertThat(Decisions.start(SPLIT_PIPELINE, List.of(BLOCKED), true)).isEqualTo(Start.ALONE);
    assertThat(Decisions.start(SPLIT_PIPELINE, List.of(BLOCKED), false)).isEqualTo(Start.NOTHING);
    assertThat(Decisions.start(SPLIT_PIPELINE, List.of(COMPILING), true)).isEqualTo(Start.NOTHING);
    assertThat(Decisions.start(SPLIT_PIPELINE, List.of(idle(Arrival.SOON)), true))
        .isEqualTo(Start.NOTHING);
  }

  @Test
  void launchWhoseChannelsLeadElsewhereDoesNotWaitForItsCall() {
    assertThat(Decisions.start(new Candidate(false, false, false), List.of(COMPILING), false))
        .isEqualTo(Start.ALONE);
  }

  private static boolean releases(Server server, StageView... connected) {
    return Decisions.releases(server, List.of(connected), false, () -> false);
  }

  @Test
  void serverEndsAfterThoseThatItServes() {
    Server served = new Server(true, false, Input.NONE, true);
    assertThat(releases(served, STARVED_SERVER)).isTrue();
    assertThat(releases(served, STARVED_SERVER, BLOCKED)).isFalse();
    assertThat(releases(new Server(false, false, Input.NONE, true), STARVED_SERVER)).isFalse();
    assertThat(releases(new Server(true, true, Input.NONE, true), STARVED_SERVER)).isFalse();
  }

  @Test
  void serverWithResultsEndsOnlyAtRest() {
    Server writer = new Server(true, false, Input.NONE, true);
    assertThat(releases(writer, STARVED_SERVER, BUSY_AUTORUN)).isFalse();
    assertThat(Decisions.releases(writer, List.of(STARVED_SERVER), true, () -> false)).isFalse();
    assertThat(Decisions.releases(writer, List.of(STARVED_SERVER), false, () -> true)).isFalse();
    assertThat(releases(new Server(true, false, Input.NONE, false), STARVED_SERVER, BUSY_AUTORUN))
        .isTrue();
  }

  @Test
  void serverLastsAsLongAsTheHostsStream() {
    assertThat(releases(new Server(true, false, Input.OPEN, true), STARVED_SERVER)).isFalse();
    assertThat(releases(new Server(false, false, Input.ENDED, true), STARVED_SERVER)).isTrue();
  }

  @Test
  void waitForAnEndedMemberOfThePipelineIsADeadlock() {
    assertThat(Decisions.outlook(idle(Arrival.NONE), false, true)).isEqualTo(Outlook.DEAD);
    assertThat(Decisions.outlook(idle(Arrival.SOON), false, true)).isEqualTo(Outlook.DEAD);
    assertThat(Decisions.outlook(idle(Arrival.READY), true, true)).isEqualTo(Outlook.DEAD);
  }

  @Test
  void waitForAnotherCallNeedsALaunchUnlessOneIsSureToCome() {
    assertThat(Decisions.outlook(idle(Arrival.NONE), false, false)).isEqualTo(Outlook.NEEDS_LAUNCH);
    assertThat(Decisions.outlook(idle(Arrival.UNSURE), false, false))
        .isEqualTo(Outlook.NEEDS_LAUNCH);
    assertThat(Decisions.outlook(idle(Arrival.SOON), false, false)).isEqualTo(Outlook.LIVE);
    assertThat(Decisions.outlook(idle(Arrival.READY), false, false)).isEqualTo(Outlook.LIVE);
  }
}
