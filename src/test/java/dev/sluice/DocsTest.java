package dev.sluice;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.error.BuildException;
import dev.sluice.type.Diagnostic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles and runs the manual's Java examples, and checks its faulty kernels. Comments in each say
 * what must come out.
 */
@Tag("driver")
public class DocsTest {
  @BeforeEach
  void onlyOnce() {
    Need.ONE_DRIVER.assume();
  }

  /** Returns the code blocks of a language, from all pages. */
  public static List<String> blocks(String language) throws IOException {
    List<String> found = new ArrayList<>();
    try (Stream<Path> pages =
        Stream.concat(
            Stream.of(Path.of("README.md")),
            Files.list(Path.of("docs"))
                .filter(page -> page.toString().endsWith(".md") && !page.endsWith("spark.md")))) {
      for (Path page : pages.toList()) {
        Pattern.compile("(?s)```" + language + "\n(.*?)```")
            .matcher(Files.readString(page))
            .results()
            .forEach(block -> found.add(block.group(1)));
      }
    }
    assertThat(found).isNotEmpty();
    return found;
  }

  @Test
  void javaExamplesPrintWhatTheySay(@TempDir Path folder) throws IOException {
    String all = String.join("\n", blocks("java"));
    Path source =
        Files.writeString(
            folder.resolve("Examples.java"),
            Stream.of(
                        "dev.sluice",
                        "dev.sluice.type",
                        "dev.sluice.algorithms",
                        "dev.sluice.stream",
                        "dev.sluice.interop",
                        "dev.sluice.junit",
                        "java.nio.file",
                        "static org.junit.jupiter.api.Assertions",
                        "java.time",
                        "java.util",
                        "java.util.concurrent",
                        "java.awt.image",
                        "static dev.sluice.type.ElementType")
                    .map(name -> "import " + name + ".*;\n")
                    .collect(joining())
                + "class Examples { public static void main(String[] args) {\n"
                + all
                + "} }");
    List<String> command = new ArrayList<>(Driver.java(DocsTest.class));
    command.set(command.size() - 1, source.toString());
    Driver.Exit exit = Driver.run(command, Map.of());
    assertThat(exit.out().lines())
        .as(exit.err())
        .isEqualTo(
            Pattern.compile("// prints (.*)")
                .matcher(all)
                .results()
                .map(printed -> printed.group(1))
                .toList());
  }

  @Test
  void faultyKernelsGetTheDiagnosticsThatTheySay() throws IOException {
    for (String kernel : blocks("opencl")) {
      List<Diagnostic> found;
      try (Sluice cl = Driver.open()) {
        found = cl.programText(kernel).build().warnings();
      } catch (BuildException e) {
        found = e.diagnostics();
      }
      assertThat(found)
          .as(kernel)
          .hasSize(
              (int)
                  kernel
                      .lines()
                      .filter(
                          line ->
                              line.contains(
                                  kernel.contains("// error") ? "// error" : "// warning"))
                      .count());
      found.forEach(
          finding ->
              assertThat(finding.message())
                  .contains(
                      finding
                          .sourceLine()
                          .replaceAll(
                              ".*// " + finding.severity().name().toLowerCase(Locale.ROOT) + ": ",
                              "")));
    }
  }
}
