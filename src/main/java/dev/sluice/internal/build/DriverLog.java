package dev.sluice.internal.build;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.rewrite.Confirmations;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.type.Diagnostic;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a driver's build log into diagnostics at the user's own lines. */
final class DriverLog {
  /** Clang puts "error:" or "warning:" after the place, and PoCL before it. */
  private static final String LINE =
      "^(%1$s: )?(.+?):(\\d+):(\\d+)(?: <[^>]*>)?: ((?:fatal )?%1$s: )?(.*)$";

  private static final Pattern QUOTED = Pattern.compile("'([^']+)'");

  private DriverLog() {}

  static BuildException explain(BuildException raw, String text, Map<String, SourceFile> files) {
    String log = String.valueOf(raw.getMessage());
    Set<Diagnostic> found = new LinkedHashSet<>();
    return collect(log, Diagnostic.Severity.ERROR, text, files, found) && !found.isEmpty()
        ? new BuildException(List.copyOf(found))
        : new BuildException("the driver refuses the program:\n" + log, List.copyOf(found));
  }

  /** Returns the warnings that have a place in the user's files. */
  static List<Diagnostic> warnings(String log, String text, Map<String, SourceFile> files) {
    Set<Diagnostic> found = new LinkedHashSet<>();
    collect(log, Diagnostic.Severity.WARNING, text, files, found);
    return List.copyOf(found);
  }

  /** Returns whether each message of a severity has a place. */
  private static boolean collect(
      String log,
      Diagnostic.Severity severity,
      String text,
      Map<String, SourceFile> files,
      Set<Diagnostic> found) {
    Pattern pattern = Pattern.compile(LINE.formatted(severity.name().toLowerCase(Locale.ROOT)));
    boolean allPlaced = true;
    for (String line : log.lines().toList()) {
      Matcher error = pattern.matcher(line);
      if (error.matches() && (error.group(1) != null || error.group(5) != null)) {
        Map.Entry<String, Integer> place =
            Set.of("<kernel>", "input.cl").contains(error.group(2))
                ? presumed(text, Integer.parseInt(error.group(3)))
                : Map.entry(error.group(2), Integer.parseInt(error.group(3)));
        SourceFile file =
            files.values().stream()
                .filter(candidate -> Printer.fileName(candidate.name()).equals(place.getKey()))
                .findFirst()
                .orElse(null);
        // A mistake in the source may show again in the confirmations.
        allPlaced &= file != null || place.getKey().equals(Confirmations.FILE);
        if (file != null) {
          int number = place.getValue();
          found.add(
              new Position(
                      file,
                      number,
                      column(file.line(number), error.group(6), Integer.parseInt(error.group(4))))
                  .diagnostic(severity, error.group(6)));
        }
      }
    }
    return allPlaced;
  }

  /**
   * Columns of rewritten source mean little, so a name that the message quotes is the better guide.
   */
  private static int column(String line, String message, int reported) {
    Matcher quoted = QUOTED.matcher(message);
    Matcher name =
        Pattern.compile(quoted.find() ? "\\b" + Pattern.quote(quoted.group(1)) + "\\b" : "(?!)")
            .matcher(line);
    return name.find() ? name.start() + 1 : Math.min(reported, line.length() + 1);
  }

  /**
   * Returns the file and line that a line of the driver's source stands for. NVIDIA and Oclgrind
   * ignore {@code #line} in their messages.
   */
  private static Map.Entry<String, Integer> presumed(String text, int physical) {
    String file = "";
    int number = 1;
    for (String line : text.lines().limit(Math.max(0, physical - 1)).toList()) {
      String[] words = line.split(" ", 3);
      number = words[0].equals("#line") ? Integer.parseInt(words[1]) : number + 1;
      file = words[0].equals("#line") && words.length > 2 ? Literals.unquote(words[2]) : file;
    }
    return Map.entry(file, number);
  }
}
