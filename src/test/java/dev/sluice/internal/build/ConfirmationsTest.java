package dev.sluice.internal.build;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.Driver;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With options that Sluice is not told of, clang stands for a driver that has other rules. */
class ConfirmationsTest {
  private static final String SOURCE =
      """
      typedef struct { char tag; int value; } Record;
      enum Mode { FAST, SLOW };
      channel float link;
      kernel void feed(global const Record *x, short s) {
        write_channel_intel(link, x->value * 0.1);
        write_channel_intel(link, mul24(s, s));
      }
      kernel void keep(global float *y) { *y = read_channel_intel(link); }
      """;

  @ParameterizedTest
  @CsvSource({
    "-w, ''",
    "-fpack-struct=1, 'a.cl:1: unlike this driver'",
    "-fshort-enums, 'a.cl:2: unlike this driver'",
    "-cl-single-precision-constant, 'takes the type of this expression for double'",
    "'-Dmul24(a,b)=(short)(a*b)', 'a.cl:6: unlike this driver'"
  })
  void aDriverThatDisagreesRefusesTheProgram(String flag, String complaint, @TempDir Path folder)
      throws IOException {
    assumeTrue(Files.exists(Path.of("/usr/bin/clang-15")));
    Options options = Options.of(Fallback.AUTO);
    String text =
        DeepStack.call(
            () ->
                new Lowering(
                        Source.read(SourceFile.of("a.cl", SOURCE), options, Target.PLAIN),
                        options,
                        Target.PLAIN)
                    .text());
    String file = Files.writeString(folder.resolve("lowered.cl"), text).toString();
    Driver.Exit clang =
        Driver.run(List.of("clang-15", "-target", "spir64", "-fsyntax-only", flag, file), Map.of());
    assertThat(clang.status()).as(clang.err()).isEqualTo(complaint.isEmpty() ? 0 : 1);
    assertThat(clang.err()).contains(complaint);
  }
}
