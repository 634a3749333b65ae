package dev.sluice.internal.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RangeTest {
  /** The first five are what NVIDIA's driver 580 chooses itself. */
  @ParameterizedTest
  @CsvSource({
    "64,64",
    "1000,250",
    "1048576,256",
    "1920x1080,240x1",
    "64x64x64,64x1x1",
    "7,7",
    "257,''",
    "4x4096,''",
    "0,''"
  })
  void rowsAreAsLongAsDivideTheRangeOrAreLeftToTheDriver(String global, String group) {
    Range range =
        new Range(Stream.of(global.split("x")).map(Long::valueOf).toList(), List.of(), List.of());
    assertThat(Range.format(range.inRows(256).group())).isEqualTo(group);
  }
}
