package dev.sluice.junit;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.Sluice;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A run of {@link OnEachDevice} fails by a failure that its test has not seen. */
@Tag("driver")
@Needs(Need.ONE_DRIVER)
class UnseenFailureTest {
  @Test
  void theEndOfTheRunThrowsIt() throws InterruptedException {
    DeviceRuns.Run run = new DeviceRuns.Run("a run", Driver.builder());
    Sluice cl = (Sluice) run.resolveParameter(null, null);
    Event bad =
        cl.programText("kernel void k(global int *y) { y[1] = 0; }")
            .build()
            .kernel("k")
            .args(cl.buffer(INT, 1))
            .launch();
    Driver.awaitThat(bad::isDone);
    assertThatThrownBy(() -> run.afterEach(null))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("'y' at the index 1");
  }
}
