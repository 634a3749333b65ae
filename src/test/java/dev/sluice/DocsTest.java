package dev.sluice;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.error.BuildException;
import dev.sluice.type.Diagnostic;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Compiles and runs the manual's Java examples, and checks its faulty kernels. Comments in each say
 * what must come out.
 */
@Tag("driver")
public class DocsTest {
  /** A block that starts with one of these is a whole file of a user's project. */
  private static final String SOURCE = "// src/main/java/";

  private static final String RESOURCE = "// src/main/resources/";

  @BeforeEach
  void onlyOnce() {
    Need.ONE_DRIVER.assume();
  }

  /** Returns the code blocks of a language, from all pages. */
  public static List<String> blocks(String language) throws IOException {
    return blocks(language, page -> true);
  }

  private static List<String> blocks(String language, Predicate<Path> chosen) throws IOException {
    List<String> found = new ArrayList<>();
    try (Stream<Path> pages =
        Stream.concat(
            Stream.of(Path.of("README.md")),
            Files.walk(Path.of("docs"))
                .sorted()
                .filter(page -> page.toString().endsWith(".md") && !page.endsWith("spark.md")))) {
      for (Path page : pages.filter(chosen).toList()) {
        Pattern.compile("(?s)```" + language + "\n(.*?)```")
            .matcher(Files.readString(page))
            .results()
            .forEach(block -> found.add(block.group(1)));
      }
    }
    assertThat(found).isNotEmpty();
    return found;
  }

  @ParameterizedTest(name = "in the guides: {0}")
  @ValueSource(booleans = {false, true})
  void javaExamplesPrintWhatTheySay(boolean inGuides, @TempDir Path folder) throws IOException {
    String imports =
        Stream.of(
                "dev.sluice",
                "dev.sluice.type",
                "dev.sluice.error",
                "dev.sluice.algorithms",
                "dev.sluice.stream",
                "dev.sluice.interop",
                "dev.sluice.junit",
                "java.nio.file",
                "java.time",
                "java.util",
                "java.util.concurrent",
                "java.awt.image",
                "org.jocl",
                "org.jocl.blast",
                "static org.jocl.CL",
                "static org.junit.jupiter.api.Assertions",
                "static dev.sluice.type.ElementType")
            .map(name -> "import " + name + ".*;\n")
            .collect(joining());
    String examples =
        blocks("java", page -> page.startsWith("docs/guides") == inGuides).stream()
            .filter(block -> !block.startsWith(SOURCE))
            .map(block -> "{\n" + block + "}\n")
            .collect(joining());
    assertPrintsWhatItSays(
        imports + "class Examples { public static void main(String[] args) {\n" + examples + "} }",
        folder);
  }

  @Test
  void wholeProgramsPrintWhatTheySay(@TempDir Path folder) throws IOException {
    for (String block : blocks("c")) {
      if (block.startsWith(RESOURCE)) {
        Path file = folder.resolve(block.substring(RESOURCE.length(), block.indexOf('\n')));
        Files.createDirectories(file.getParent());
        Files.writeString(file, block);
      }
    }
    List<String> programs =
        blocks("java").stream().filter(block -> block.startsWith(SOURCE)).toList();
    assertThat(programs).isNotEmpty();
    for (String program : programs) {
      assertPrintsWhatItSays(program, folder);
    }
  }

  /** Runs a program in a process of its own, with a folder of resources on its class path. */
  private static void assertPrintsWhatItSays(String program, Path folder) throws IOException {
    List<String> command = new ArrayList<>(Driver.java(DocsTest.class));
    int classPath = command.indexOf("-cp") + 1;
    command.set(classPath, command.get(classPath) + File.pathSeparator + folder);
    command.set(
        command.size() - 1, Files.writeString(folder.resolve("Example.java"), program).toString());
    // JOCL's binding of CLBlast unpacks its libraries into the temporary folder, and leaves them.
    command.add(1, "-Djava.io.tmpdir=" + folder);
    Driver.Exit exit = Driver.run(command, Map.of());
    assertThat(exit.out().lines())
        .as(exit.err())
        .isEqualTo(
            Pattern.compile("// prints (.*)")
                .matcher(program)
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
