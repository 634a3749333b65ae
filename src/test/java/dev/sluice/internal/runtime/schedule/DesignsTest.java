package dev.sluice.internal.runtime.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.cli.EagerMain;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Whole designs through the command line. The comments at a design's top say how to run it at a
 * scale K.
 */
@Tag("driver")
class DesignsTest {
  private static Driver.Exit sluice(Map<String, String> environment, List<String> arguments) {
    Driver.Exit exit =
        Driver.run(Driver.java(EagerMain.class, arguments.toArray(String[]::new)), environment);
    assertThat(exit.status()).as(exit.err()).isZero();
    return exit;
  }

  private static String field(String design, String name) {
    String line =
        design
            .lines()
            .filter(own -> own.startsWith("// " + name + ":"))
            .findFirst()
            .orElseThrow()
            .substring(name.length() + 4)
            .strip();
    return Pattern.compile("\\{(.*?)}")
        .matcher(line)
        .replaceAll(size -> String.valueOf(evaluated(size.group(1).replace("K", "1"))));
  }

  /** Takes a product of numbers, from which another may be subtracted. */
  private static long evaluated(String size) {
    return Stream.of(size.split("-"))
        .mapToLong(
            term ->
                Stream.of(term.split("\\*"))
                    .mapToLong(Long::parseLong)
                    .reduce(1, Math::multiplyExact))
        .reduce(Math::subtractExact)
        .orElseThrow();
  }

  @ParameterizedTest
  @Needs(Need.ONE_DRIVER)
  @CsvSource({
    "fft,0",
    "heat,0",
    "corner_turn,0",
    "row_sums,0",
    "systolic,0",
    "pulses,0",
    "hash_chain,4",
    "tiled_array,0",
    "cached_weights,0",
    "blocked_gemv,0",
    "polled_gain,1",
    "in_place,0",
    "wavefront,0"
  })
  void aDesignGivesItsPlainKernelsBytes(String name, int serial, @TempDir Path folder)
      throws IOException {
    Path file = Path.of("benchmarks/src/main/resources/benchmarks/designs", name + ".cl");
    String design = Files.readString(file);
    List<String> arguments =
        new ArrayList<>(
            List.of("run", file.toString(), "--timeout=100", "--explain", "--fallback=always"));
    for (String buffer : field(design, "buffers").split(" ")) {
      arguments.addAll(
          buffer.startsWith("y=")
              ? List.of("--buffer=" + buffer, "--buffer=expected" + buffer.substring(1))
              : List.of("--buffer=" + buffer));
    }
    String launches =
        field(design, "make")
            + ";"
            + Stream.of(field(design, "make").split(";"))
                .filter(make -> make.contains("(y,"))
                .map(make -> make.replace("(y,", "(expected,") + ";")
                .collect(Collectors.joining())
            + field(design, "plain").replaceAll("\\by\\b", "expected")
            + ";"
            + field(design, "design");
    Stream.of(launches.split(";")).forEach(launch -> arguments.add("--launch=" + launch));
    Stream.of("y", "expected")
        .forEach(
            result -> arguments.add("--save=" + result + "=" + folder.resolve(result + ".npy")));
    Driver.Exit exit = sluice(Map.of(), arguments);
    assertThat(Files.mismatch(folder.resolve("y.npy"), folder.resolve("expected.npy")))
        .isEqualTo(-1);
    assertThat((exit.out() + exit.err()).lines().filter(line -> line.contains(": serial")))
        .hasSize(serial);
  }

  @Test
  @Needs(Need.RACE_DETECTION)
  void generatedKernelsHaveNoRaceAndNoOverrun() {
    List<String> arguments =
        List.of(
            "run",
            "src/test/resources/parallel/mixed.cl",
            "--timeout=100",
            "--buffer=x=int[2048]",
            "--buffer=y=int2[2048]",
            "--buffer=sum=int[1]",
            "--launch=make(x)@2048",
            "--launch=turn(x)@1024/8 | delay(2048) | find(2048) | keep(y) | total(sum, 2048)",
            "--print=y",
            "--print=sum");
    Driver.Exit parallel =
        sluice(
            Map.of("OCLGRIND_DATA_RACES", "1"), Generated.concat(arguments, List.of("--explain")));
    assertThat(parallel.out() + parallel.err())
        .doesNotContain(": serial", "data race", "Invalid", "divergence")
        .contains(sluice(Map.of(), Generated.concat(arguments, List.of("--exact-depth"))).out());
  }
}
