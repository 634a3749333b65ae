package dev.sluice.generated;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Need;
import dev.sluice.Needs;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The seeded part of a {@link Campaign} that runs with the other tests. It does not shrink; to do
 * that, give a failing seed to the campaign's main method.
 */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class GeneratedProgramsTest {
  private static Campaign campaign(int seeds, boolean nativeOracle) {
    return new Campaign(
        new Campaign.Options(
            0,
            seeds,
            Long.MAX_VALUE,
            Long.MAX_VALUE,
            1,
            0,
            Path.of("target/generated"),
            "",
            Set.of(),
            nativeOracle));
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void everyFormGivesTheBitsOfTheSourceOnArrays() {
    Campaign campaign = campaign(5, false);
    assertThat(campaign.run()).isEmpty();
    // Rows are too rare for so few seeds. StagePassesTest tries them on every nest.
    for (Form form : EnumSet.complementOf(EnumSet.of(Form.ROWS))) {
      assertThat(campaign.stages(form)).as("stages in the form %s", form).isPositive();
    }
    assertThat(campaign.stages(Form.SERIAL)).isLessThan(2 * campaign.stages() / 3);
  }

  @Test
  @Needs(Need.NATIVE_CHANNELS)
  void cyclesPollsAndAutorunKernelsGiveTheBitsOfNativeChannels() {
    Campaign campaign = campaign(4, true);
    assertThat(campaign.run()).isEmpty();
    assertThat(campaign.stages()).isPositive();
  }
}
