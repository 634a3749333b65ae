package dev.sluice.internal.compiler.syntax;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.source.Limits;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The parsers' place in the tokens, and their depth of nesting. */
final class Cursor {
  private final List<Token> tokens;
  private int index;
  private int depth;

  Cursor(List<Token> tokens) {
    this.tokens = tokens;
  }

  /** Returns the number of the next token. */
  int index() {
    return index;
  }

  Token peek() {
    return peek(0);
  }

  Token peek(int ahead) {
    return tokens.get(Math.min(index + ahead, tokens.size() - 1));
  }

  Token take() {
    Token token = peek();
    index++;
    return token;
  }

  boolean atEnd() {
    return peek().kind() == Token.Kind.END;
  }

  boolean accept(String spelling) {
    boolean found = peek().is(spelling);
    index += found ? 1 : 0;
    return found;
  }

  Token expect(String spelling) {
    if (!peek().is(spelling)) {
      throw expected("'" + spelling + "'");
    }
    return take();
  }

  Token word() {
    if (peek().kind() != Token.Kind.WORD) {
      throw expected("a name");
    }
    return take();
  }

  BuildException expected(String what) {
    Token found = peek();
    Position at = found.at();
    if (what.equals("';'") && index > 0 && index <= tokens.size()) {
      Token before = tokens.get(index - 1);
      at =
          new Position(
              before.at().file(),
              before.at().line(),
              before.at().column() + before.text().length());
    }
    return at.error(
        "expected " + what + ", but found " + (atEnd() ? "the end" : "'" + found.text() + "'"));
  }

  void deepen(int levels) {
    depth += levels;
    if (depth > Limits.NESTING) {
      throw peek().at().error(Limits.TOO_DEEP);
    }
  }

  <T> T nested(Supplier<T> parse) {
    int outer = depth;
    deepen(1);
    T result = parse.get();
    depth = outer;
    return result;
  }

  /** Parses items between commas, up to and including a closing token. */
  <T> List<T> list(String close, Supplier<T> item) {
    List<T> items = new ArrayList<>();
    if (!peek().is(close)) {
      do {
        items.add(item.get());
      } while (accept(",") && !(close.equals("}") && peek().is(close)));
    }
    expect(close);
    return items;
  }
}
