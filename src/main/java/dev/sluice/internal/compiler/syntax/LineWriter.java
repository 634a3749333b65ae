package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.source.Position;

/**
 * Writes indented lines, and the {@code #line} directives that keep a driver's messages on the
 * user's lines.
 */
final class LineWriter {
  private final StringBuilder text = new StringBuilder();
  private String file = "";
  private int line;
  private int depth;

  void indent(int levels) {
    depth += levels;
  }

  void line(Position at, String code) {
    boolean sameFile = at.file().name().equals(file);
    if (at.file() != Position.GENERATED.file() && !(sameFile && at.line() == line)) {
      file = at.file().name();
      line = at.line();
      text.append("#line ")
          .append(line)
          .append(sameFile ? "" : " " + Literals.quote(Printer.fileName(file)))
          .append('\n');
    }
    line(code);
  }

  void line(String code) {
    text.append("  ".repeat(code.startsWith("#") ? 0 : Math.min(depth, 40)))
        .append(code)
        .append('\n');
    line++;
    if (code.indexOf('\n') >= 0) {
      // A block literal has set the line by itself.
      file = "";
    }
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
