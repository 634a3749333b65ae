package dev.sluice.internal.build;

import dev.sluice.error.BuildException;
import dev.sluice.internal.lang.Position;
import dev.sluice.internal.lang.Printer;
import dev.sluice.internal.lang.SourceFile;
import dev.sluice.type.Diagnostic;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a driver's build log into diagnostics at the user's own lines. */
final class DriverLog {
  /** Clang puts "error:" after the place, and PoCL before it. */
  private static final Pattern ERROR =
      Pattern.compile("^(error: )?(.+?):(\\d+):(\\d+)(?: <[^>]*>)?: ((?:fatal )?error: )?(.*)$");

  private static final Pattern QUOTED = Pattern.compile("'([^']+)'");

  private DriverLog() {}

  static BuildException explain(BuildException raw, Map<String, SourceFile> files) {
    String log = String.valueOf(raw.getMessage());
    Set<Diagnostic> found = new LinkedHashSet<>();
    boolean allPlaced = true;
    for (String line : log.lines().toList()) {
      Matcher error = ERROR.matcher(line);
      if (error.matches() && (error.group(1) != null || error.group(5) != null)) {
        SourceFile file =
            files.values().stream()
                .filter(candidate -> Printer.fileName(candidate.name()).equals(error.group(2)))
                .findFirst()
                .orElse(null);
        allPlaced &= file != null;
        if (file != null) {
          int number = Integer.parseInt(error.group(3));
          found.add(
              new Position(
                      file,
                      number,
                      column(file.line(number), error.group(6), Integer.parseInt(error.group(4))))
                  .diagnostic(Diagnostic.Severity.ERROR, error.group(6)));
        }
      }
    }
    return allPlaced && !found.isEmpty()
        ? new BuildException(List.copyOf(found))
        : new BuildException("the driver refuses the program:\n" + log, List.copyOf(found));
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
}
