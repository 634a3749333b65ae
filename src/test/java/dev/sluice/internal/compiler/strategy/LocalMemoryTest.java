package dev.sluice.internal.compiler.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.lowering.SampleForms;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The generated kernels of a stage with many sums fit the local memory of any GPU. */
class LocalMemoryTest {
  /** The least that OpenCL allows a device to have. */
  private static final long LOCAL_BYTES = 32 << 10;

  private static final int SUMS = 20;

  @Test
  void theSumsOfAFusedLoopFit() {
    assertFits("", "sluice_finish");
  }

  @Test
  void theSumsOfChunksFit() {
    assertFits("if (v > 0) z[count++] = v;", "sluice_scan");
  }

  private static String forEachSum(String text) {
    return IntStream.range(0, SUMS)
        .mapToObj(i -> text.replace("#", Integer.toString(i)))
        .collect(Collectors.joining());
  }

  private static void assertFits(String more, String generated) {
    String source =
        """
        channel int link;
        kernel void sums(global long *restrict y, global long *restrict z, int n) {
          int count = 0;
          %s
          for (int i = 0; i < n; i++) {
            long v = read_channel_intel(link);
            %s
          }
          %s
        }
        """
            .formatted(
                forEachSum("long s# = 0;"),
                forEachSum("s# += v ^ #;") + more,
                forEachSum("y[#] = s#;"));
    String text =
        DeepStack.call(
            () ->
                SampleForms.text(StageSnapshotTest.forms(SourceFile.of("sums.cl", source), false)));
    assertThat(text).contains("kernel void " + generated);
    assertThat(Pattern.compile("kernel void").splitAsStream(text).map(LocalMemoryTest::localBytes))
        .allMatch(bytes -> bytes <= LOCAL_BYTES);
  }

  private static long localBytes(String kernel) {
    return Pattern.compile("local char \\w+\\[(\\d+)]")
        .matcher(kernel)
        .results()
        .mapToLong(array -> Long.parseLong(array.group(1)))
        .sum();
  }
}
