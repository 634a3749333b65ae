package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DocsTest;
import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the commands of the manual's {@code console} blocks, which must print the lines below them.
 * Quoted source lines are left out there.
 */
@Needs(Need.ONE_DRIVER)
class DocsCommandsTest {
  @Test
  void commandsPrintWhatThePagesShow(@TempDir Path folder) throws IOException {
    List<String> blocks = DocsTest.blocks("console");
    for (String block : blocks) {
      List<String> words =
          CasesTest.shellWords(block.lines().findFirst().orElseThrow()).stream()
              .map(word -> word.endsWith(".json") ? folder.resolve(word).toString() : word)
              .toList();
      assertThat(words).startsWith("$", "./sluice");
      List<String> arguments = words.subList(2, words.size());
      // Only a process of its own logs to its standard error.
      Driver.Exit exit =
          block.contains("warning:")
              ? Driver.run(Driver.java(Main.class, arguments.toArray(String[]::new)), Map.of())
              : CasesTest.sluice(arguments);
      assertThat(
              (exit.out() + exit.err())
                  .lines()
                  .filter(line -> !line.matches("\\s*\\d* \\|.*|WARNING: .*")))
          .containsExactlyElementsOf(block.lines().skip(1).toList());
      assertThat(exit.status()).isEqualTo(block.contains("error:") ? 1 : 0);
      words.stream()
          .filter(word -> word.endsWith(".json"))
          .forEach(file -> assertThat(Path.of(file)).isNotEmptyFile());
    }
  }
}
