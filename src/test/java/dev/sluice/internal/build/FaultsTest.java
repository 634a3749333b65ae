package dev.sluice.internal.build;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Sluice;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.lowering.Fault;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.ElementType;
import dev.sluice.type.Fallback;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * No driver here gives two local scalars one address, so the probe's verdict and the rewrite are
 * tested apart.
 */
@Tag("driver")
class FaultsTest {
  private final Context context = new Context(Driver.device(), false);

  @AfterEach
  void close() {
    context.close();
  }

  @Test
  void theProbeNoticesScalarsThatShareAnAddress() {
    DeviceTarget target = new DeviceTarget(context, DiskCache.standard(), 1 << 20);
    String probe = "#define PROBE_SHARED_LOCAL_SCALARS\n" + SourceFile.shipped("probes.cl").text();
    assertThat(target.has(Fault.SHARED_LOCAL_SCALARS)).isFalse();
    assertThat(target.outcome(probe.replace("local float b;", "#define b a"), ""))
        .isEqualTo("gave a wrong answer");
  }

  @Test
  void theRewriteKeepsTheResult() {
    Target faulty =
        new Target() {
          @Override
          public boolean has(Fault fault) {
            return fault == Fault.SHARED_LOCAL_SCALARS;
          }
        };
    Options options = Options.of(Fallback.AUTO);
    String text =
        new Lowering(
                Source.read(
                    SourceFile.read(
                        Path.of("src/test/resources/cases/consistency/local_scalars.cl")),
                    options,
                    faulty),
                options,
                faulty)
            .text();
    assertThat(text).contains("float first[1];", "second[0] = 7");
    try (Sluice cl = Driver.open()) {
      DeviceBuffer<int[]> y = cl.buffer(ElementType.INT, 4);
      cl.programText(text).build().kernel("two").args(y).over(4).groupSize(4).launch();
      assertThat(y.read()).containsOnly(57);
    }
  }
}
