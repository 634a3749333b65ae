package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.internal.lowering.Overrides;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What {@code devices} and {@code doctor} say. */
@Tag("bed")
@Tag("driver")
class DevicesCommandTest {
  private static String sluice(String... arguments) {
    StringWriter text = new StringWriter();
    assertThat(Main.run(new PrintWriter(text), new PrintWriter(text), Overrides.NONE, arguments))
        .as(text::toString)
        .isZero();
    return text.toString();
  }

  @Test
  @Needs(Need.BOARD)
  void aBoardHasNoFallbacks() {
    assertThat(sluice("devices")).contains("no compiler").doesNotContainPattern("\\sfallback\\s");
  }

  @Test
  @Needs(Need.INTEL_BOARD)
  void aBoardThatIsHeldHidesNoOtherAndTheDoctorSaysWhy() {
    assertThat(sluice("doctor"))
        .containsPattern("device 0 of .*CL_DEVICE_NOT_AVAILABLE")
        .contains("another process", "device: a stand-in");
  }
}
