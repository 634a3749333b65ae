package dev.sluice.internal.runtime.stage;

import static dev.sluice.internal.runtime.stage.StageState.Change.ADMIT;
import static dev.sluice.internal.runtime.stage.StageState.Change.END;
import static dev.sluice.internal.runtime.stage.StageState.Change.RELEASE;
import static dev.sluice.internal.runtime.stage.StageState.Change.REPLACE;
import static dev.sluice.internal.runtime.stage.StageState.Change.RESET;
import static dev.sluice.internal.runtime.stage.StageState.Change.RESUME;
import static dev.sluice.internal.runtime.stage.StageState.Change.START;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StageStateTest {
  private static StageState after(StageState first, StageState.Change... changes) {
    StageState state = first;
    for (StageState.Change change : changes) {
      state = state.after(change);
    }
    return state;
  }

  @Test
  void kernelThatReturnsKeepsNothingForItsNextLaunch() {
    StageState ended = after(StageState.IDLE, ADMIT, START, END);
    assertThat(ended.serves()).isFalse();
    assertThat(ended.hasStarted()).isFalse();
    assertThatThrownBy(() -> ended.after(RESUME)).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void endlessKernelKeepsItsVariablesOnlyForTheSameLaunch() {
    StageState parked = after(StageState.IDLE, ADMIT, START, RELEASE);
    assertThat(parked.serves()).isFalse();
    assertThat(parked.after(RESUME).hasStarted()).isTrue();
    assertThat(parked.after(ADMIT).hasStarted()).isFalse();
  }

  @Test
  void stageServesOneLaunchAtATime() {
    assertThatThrownBy(() -> after(StageState.IDLE, ADMIT, ADMIT))
        .hasMessageContaining("cannot ADMIT");
    assertThatThrownBy(() -> after(StageState.IDLE, ADMIT, START, ADMIT))
        .hasMessageContaining("cannot ADMIT");
  }

  @Test
  void autorunKernelRestartsAfterAFailureUnlessAFeedHasReplacedIt() {
    assertThat(after(StageState.DORMANT, START, RESET, START).hasStarted()).isTrue();
    assertThat(after(StageState.DORMANT, START, REPLACE, RESET).isAutomatic()).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void failureCanComeInAnyStateAndLeavesNoLaunchAndNoVariables(StageState state) {
    assertThat(state.after(RESET).serves()).isFalse();
    assertThat(state.after(RESET).hasStarted()).isFalse();
  }
}
