package dev.sluice.internal.build;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.error.BuildException;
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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * Any source gives a result or a diagnostic. The property {@code fuzz.rounds} makes the run longer.
 */
class FuzzTest {
  @Test
  void mutatedSourceGivesAResultOrADiagnostic() throws IOException {
    List<String> sources = new ArrayList<>();
    for (Path file : Driver.cases()) {
      sources.add(Files.readString(file).replaceAll("//.*\n", ""));
    }
    Random random = new Random(Long.getLong("fuzz.seed", 1));
    Options options = Options.of(Fallback.ALWAYS);
    Map<String, String> crashes = new TreeMap<>();
    int lowered = 0;
    for (int round = 0; round < Integer.getInteger("fuzz.rounds", 4000); round++) {
      List<String> words =
          new ArrayList<>(
              List.of(sources.get(random.nextInt(sources.size())).split("\\b|(?<=[^\\w ])")));
      for (int edits = 1 + random.nextInt(2); edits > 0; edits--) {
        int at = random.nextInt(words.size());
        words.set(
            at,
            List.of(
                    "",
                    words.get(random.nextInt(words.size())),
                    words.get(at) + words.get(at),
                    "-1",
                    "0",
                    " void ",
                    "99999999999")
                .get(random.nextInt(7)));
      }
      String source = String.join("", words);
      try {
        lowered +=
            DeepStack.call(
                        () ->
                            new Lowering(
                                Source.read(
                                    SourceFile.of("fuzz.cl", source), options, Target.PLAIN),
                                options,
                                Target.PLAIN))
                    .text()
                    .isEmpty()
                ? 0
                : 1;
      } catch (BuildException e) {
        assertThat(e.diagnostics()).isNotEmpty();
      } catch (RuntimeException e) {
        crashes.putIfAbsent(
            e
                + " "
                + Arrays.stream(e.getStackTrace())
                    .filter(frame -> frame.getClassName().startsWith("dev."))
                    .limit(2)
                    .toList(),
            source);
      }
    }
    assertThat(crashes.keySet()).as(() -> crashes.values().iterator().next()).isEmpty();
    assertThat(lowered).isGreaterThan(100);
  }
}
