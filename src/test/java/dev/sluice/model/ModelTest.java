package dev.sluice.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Need;
import dev.sluice.Needs;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Sluice does what the model does, for at most a minute. */
@Tag("driver")
@Needs(Need.ONE_DRIVER)
class ModelTest {
  @Test
  @Timeout(300)
  void randomCallsFromSeveralThreadsGiveTheModelsValuesAndExceptions() {
    Report report =
        ModelRun.run(
            new ModelRun.Settings(1, 60_000, 50, 10_000, 3, Duration.ofSeconds(60), Set.of()));
    assertThat(report.differences()).isEmpty();
    assertThat(report.operations()).isPositive();
  }
}
