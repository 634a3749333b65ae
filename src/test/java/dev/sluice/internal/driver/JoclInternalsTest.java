package dev.sluice.internal.driver;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.driver.call.JoclInternals;
import java.lang.invoke.MethodHandles;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The choice between JOCL's private and public calls. {@code JvmTest} runs work on the public ones.
 */
@Tag("driver")
class JoclInternalsTest {
  @Test
  void thePublicCallsStandInWhereThePrivateOnesCannotBeReached() {
    dev.sluice.Driver.device();
    assertThat(JoclInternals.find(MethodHandles.lookup()).isPublic()).isFalse();
    assertThat(JoclInternals.find(MethodHandles.publicLookup()).isPublic()).isTrue();
  }
}
