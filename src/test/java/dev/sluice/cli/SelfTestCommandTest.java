package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.testbed.TestBed;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The self-test passes on a sound device, and reports a wrong one. */
@Tag("bed")
@Tag("driver")
class SelfTestCommandTest {
  private final StringWriter report = new StringWriter();

  private int selfTest(String... arguments) {
    return Main.run(
        new PrintWriter(report),
        new PrintWriter(report),
        Overrides.NONE,
        Stream.concat(Stream.of("selftest", "--seconds", "0"), Stream.of(arguments))
            .toArray(String[]::new));
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aDeviceWithACompilerRunsAllChecks() {
    assertThat(selfTest()).as(report::toString).isZero();
    assertThat(report.toString())
        .contains(Driver.device().name(), "no check has failed")
        .containsPattern("device enqueue +passed");
  }

  private int onBoard(Path folder, UnaryOperator<String> compiler) throws IOException {
    assertThat(selfTest("--write", folder.toString())).isZero();
    String source = Files.readString(folder.resolve("selftest.cl"));
    return selfTest(
        "--binary",
        Files.write(folder.resolve("selftest.aocx"), TestBed.compile(compiler.apply(source)))
            .toString());
  }

  @Test
  @Needs(Need.INTEL_BOARD)
  void aBoardRunsTheKernelsThatItWrites(@TempDir Path folder) throws IOException {
    assertThat(onBoard(folder, source -> source)).as(report::toString).isZero();
    assertThat(report.toString()).containsPattern("connected kernels +passed");
  }

  @Test
  @Needs(Need.XRT)
  void aWrongResultFailsItsCheckAndNoOther(@TempDir Path folder) throws IOException {
    assertThat(onBoard(folder, source -> source.replace("+ seed", "- seed"))).isOne();
    assertThat(report.toString())
        .containsPattern("long loops of launches +FAILED")
        .contains("and should be")
        .containsPattern("connected kernels +passed");
  }
}
