package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.source.Token;
import java.util.List;

/** Gives a driver the user's own text, after the preprocessor. */
public final class TokenPrinter {
  private TokenPrinter() {}

  /** Prints preprocessed tokens, each on the line that it came from. */
  public static String text(List<Token> tokens) {
    LineWriter out = new LineWriter();
    for (int i = 0; i < tokens.size(); ) {
      Token first = tokens.get(i++);
      StringBuilder line =
          new StringBuilder(
                  first.kind() == Token.Kind.PRAGMA
                      ? "#pragma "
                      : " ".repeat(Math.min(first.at().column() - 1, 80)))
              .append(first.text());
      while (first.kind() != Token.Kind.PRAGMA
          && i < tokens.size()
          && tokens.get(i).kind() != Token.Kind.PRAGMA
          && tokens.get(i).at().line() == first.at().line()
          && tokens.get(i).at().file() == first.at().file()) {
        Token token = tokens.get(i++);
        boolean adjacent =
            token.at().column()
                    == tokens.get(i - 2).at().column() + tokens.get(i - 2).text().length()
                && token.hidden().isEmpty()
                && tokens.get(i - 2).hidden().isEmpty();
        line.append(adjacent ? "" : " ").append(token.text());
      }
      out.line(first.at(), line.toString());
    }
    return out.toString();
  }
}
