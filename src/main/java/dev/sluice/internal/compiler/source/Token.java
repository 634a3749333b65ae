package dev.sluice.internal.compiler.source;

import java.util.List;
import java.util.Set;

/**
 * A preprocessing token.
 *
 * @param spaced whether white space precedes it
 * @param first whether it starts a line
 * @param hidden the macros that it came out of, which it may not expand again
 */
public record Token(
    Kind kind, String text, Position at, boolean spaced, boolean first, Set<String> hidden) {
  /** What a token is. The text of a pragma is all that follows {@code #pragma}. */
  public enum Kind {
    WORD,
    NUMBER,
    CHARACTER,
    STRING,
    PUNCTUATOR,
    PRAGMA,
    STRAY,
    END
  }

  public Token(Kind kind, String text, Position at) {
    this(kind, text, at, true, false, Set.of());
  }

  public boolean is(String spelling) {
    return text.equals(spelling) && kind != Kind.PRAGMA;
  }

  @SuppressWarnings("ReferenceEquality") // It only spares a copy.
  public Token moved(Position place, boolean space, Set<String> hide) {
    return place == at && space == spaced && hide == hidden && !first
        ? this
        : new Token(kind, text, place, space, false, hide);
  }

  public Token placedAt(Position place) {
    return moved(place, true, hidden);
  }

  public Token respelled(String spelling) {
    return new Token(kind, spelling, at, spaced, first, hidden);
  }

  public static String spell(List<Token> tokens) {
    StringBuilder text = new StringBuilder();
    for (Token token : tokens) {
      text.append(token.spaced && !text.isEmpty() ? " " : "").append(token.text);
    }
    return text.toString();
  }
}
