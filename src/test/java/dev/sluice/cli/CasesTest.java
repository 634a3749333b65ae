package dev.sluice.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs each kernel under cases/ through the command line, as the comments at its top describe. The
 * property {@code cases.unchecked} adds {@code --unchecked} where a case expects a result.
 */
@Tag("driver")
class CasesTest {
  static Driver.Exit sluice(List<String> arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    return new Driver.Exit(
        Main.run(
            new PrintWriter(out),
            new PrintWriter(err),
            Overrides.NONE,
            arguments.toArray(String[]::new)),
        out.toString(),
        err.toString());
  }

  static List<String> shellWords(String line) {
    return Pattern.compile("'([^']*)'|\\S+")
        .matcher(line)
        .results()
        .map(word -> word.group(1) != null ? word.group(1) : word.group())
        .toList();
  }

  private static List<String> field(String text, String name) {
    return text.lines()
        .filter(line -> line.startsWith("// " + name + ":"))
        .map(line -> line.substring(name.length() + 4).strip())
        .toList();
  }

  private static List<String> words(String text, String name) {
    return field(text, name).stream().flatMap(line -> Stream.of(line.split(" "))).toList();
  }

  /** Returns the tree of a case, which is empty if that does not parse. */
  private static Unit unit(Path file) {
    Unit empty = new Unit(List.of());
    try {
      return Objects.requireNonNullElse(
          Source.read(SourceFile.read(file), Options.of(Fallback.AUTO), Target.PLAIN).unit(),
          empty);
    } catch (BuildException e) {
      return empty;
    }
  }

  /**
   * Returns the choices under which a case runs differently on this driver. A case may limit them
   * with "fallbacks:".
   */
  private static List<String> fallbacks(Path file, String text) {
    // These have long streams for the parallel forms, and a check for races keeps all stages
    // serial.
    boolean isForParallelForms = file.getParent().endsWith("stages");
    if ((isForParallelForms && Need.RACE_DETECTION.isMet())
        || !words(text, "needs").stream().map(Need::valueOf).allMatch(Need::isMet)
        || (!field(text, "check").isEmpty() && !Need.ONE_DRIVER.isMet())) {
      return List.of();
    }
    boolean hasResult = !field(text, "out").isEmpty();
    boolean usesChannels = new ChannelGraph(unit(file)).isUsed();
    // Only the fallback can report a deadlock.
    List<String> differing =
        usesChannels && Need.NATIVE_CHANNELS.isMet()
            ? hasResult ? List.of("auto", "always") : List.of("always")
            : !usesChannels && hasResult && Need.NATIVE_PIPES.isMet()
                ? List.of("auto", "always", "never")
                : List.of("auto");
    List<String> allowed = words(text, "fallbacks");
    List<String> both = differing.stream().filter(allowed::contains).toList();
    return allowed.isEmpty() ? differing : both.isEmpty() ? allowed.subList(0, 1) : both;
  }

  @TestFactory
  Stream<DynamicTest> cases() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    for (Path file : Driver.cases()) {
      String text = Files.readString(file);
      fallbacks(file, text)
          .forEach(
              fallback ->
                  tests.add(
                      DynamicTest.dynamicTest(
                          file.getFileName() + " " + fallback, () -> check(file, text, fallback))));
    }
    return tests.stream();
  }

  private static void check(Path file, String text, String fallback) {
    boolean runs = field(text, "check").isEmpty();
    List<String> arguments =
        new ArrayList<>(
            runs
                ? List.of("run", file.toString(), "--timeout", "60", "--fallback", fallback)
                : List.of("check", file.toString()));
    arguments.addAll(shellWords(String.join(" ", field(text, "run"))));
    if (Boolean.getBoolean("cases.unchecked") && !field(text, "out").isEmpty()) {
      arguments.add("--unchecked");
    }
    if (Driver.DEBUGS
        && !text.contains("--unchecked")
        && !field(text, "out").isEmpty()
        && field(text, "undefined").isEmpty()) {
      arguments.add("--debug");
    }
    if (Need.RACE_DETECTION.isMet()
        && !field(text, "out").isEmpty()
        && field(text, "undefined").isEmpty()) {
      arguments.add("--races");
    }
    // A kernel that never ends would take a core from all later tests.
    boolean spins =
        !field(text, "endless").isEmpty()
            || (Need.NATIVE_CHANNELS.isMet()
                && fallback.equals("auto")
                && unit(file).kernels().stream().anyMatch(ChannelGraph::isAutorun));
    Driver.Exit exit =
        spins
            ? Driver.run(Driver.java(Main.class, arguments.toArray(String[]::new)), Map.of())
            : sluice(arguments);
    String messages = exit.out() + exit.err();
    assertThat(exit.status())
        .as(file + " " + fallback + ": " + messages)
        .isEqualTo(
            Integer.parseInt(
                Stream.concat(field(text, "exit").stream(), Stream.of("0"))
                    .findFirst()
                    .orElseThrow()));
    for (String line : field(text, "out")) {
      double[] got =
          numbers(
              exit.out()
                  .lines()
                  .filter(printed -> printed.startsWith(line.substring(0, line.indexOf('='))))
                  .findFirst()
                  .orElseThrow());
      double[] wanted = numbers(line);
      assertThat(got).as(file + " " + fallback).hasSameSizeAs(wanted);
      IntStream.range(0, got.length)
          .forEach(
              i ->
                  assertThat(got[i])
                      .as(file + " " + fallback + ": " + exit.out())
                      .isCloseTo(
                          wanted[i], within(line.contains(".") ? 1e-5 * Math.abs(wanted[i]) : 0)));
    }
    List<String> lines = text.lines().toList();
    IntStream.range(0, lines.size())
        .filter(i -> lines.get(i).contains("// <- here"))
        .forEach(i -> assertThat(messages).contains(file.getFileName() + ":" + (i + 1) + ":"));
    String own =
        messages
            .lines()
            .filter(line -> !line.matches("\\s*\\d+ \\|.*"))
            // Oclgrind's compiler prints this count itself.
            .filter(line -> !line.matches("\\d+ warnings? generated\\."))
            .collect(joining("\n"))
            .replace(file.toString(), "");
    field(text, "says").forEach(word -> assertThat(own).containsIgnoringCase(word));
    field(text, "silent").forEach(any -> assertThat(own).doesNotContain("warning"));
  }

  private static double[] numbers(String line) {
    return Stream.of(line.substring(line.indexOf('=') + 1).strip().split(" "))
        .mapToDouble(Double::parseDouble)
        .toArray();
  }
}
