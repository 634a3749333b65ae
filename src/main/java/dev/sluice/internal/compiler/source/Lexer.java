package dev.sluice.internal.compiler.source;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Splits one file into preprocessing tokens, dropping comments and joining continued lines. */
public final class Lexer {
  private static final Set<String> OPERATORS =
      Set.of(
          "...", "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
          "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##");
  private static final Map<String, String> DIGRAPHS =
      Map.of("<:", "[", ":>", "]", "<%", "{", "%>", "}", "%:", "#");
  private static final String SINGLES = "[](){}.&*+-~!/%<>^|?:;=,#";

  private static final String SECONDS = ".<>=+-&|#:%";

  private final SourceFile file;
  private final String text;

  /** Tokens of one spelling share its text. */
  private final Map<String, String> spellings = new HashMap<>();

  private final StringBuilder spelling = new StringBuilder();
  private int line = 1;
  private int offset;
  private boolean first = true;

  public Lexer(SourceFile file) {
    this.file = file;
    text = file.text();
    offset = pastContinuations(0);
  }

  public static List<Token> tokens(SourceFile file) {
    Lexer lexer = new Lexer(file);
    List<Token> tokens = new ArrayList<>();
    for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
      tokens.add(token);
    }
    return tokens;
  }

  public Token next() {
    boolean spaced = skipSpace();
    Position at = file.at(offset, line);
    line = at.line();
    spelling.setLength(0);
    Token.Kind kind = offset == text.length() ? Token.Kind.END : scan();
    Token token =
        new Token(
            kind,
            spellings.computeIfAbsent(spelling.toString(), same -> same),
            at,
            spaced,
            first || kind == Token.Kind.END,
            Set.of());
    first = false;
    return token;
  }

  /**
   * Passes over the rest of a group that a conditional skips, up to the next directive, without
   * making tokens.
   */
  public void skipToDirective() {
    for (skipSpace();
        offset < text.length()
            && !(first && (peek(0) == '#' || (peek(0) == '%' && peek(1) == ':')));
        skipSpace()) {
      first = false;
      spelling.setLength(0);
      if (peek(0) == '"' || peek(0) == '\'') {
        quoted();
      } else {
        take();
      }
      while (offset < text.length() && "\n/\"'\\".indexOf(text.charAt(offset)) < 0) {
        offset++;
      }
      offset = pastContinuations(offset);
    }
  }

  private Token.Kind scan() {
    char c = peek(0);
    if (isDigit(c) || (c == '.' && isDigit(peek(1)))) {
      char last;
      do {
        last = take();
        spelling.append(last);
      } while (inWord(peek(0))
          || peek(0) == '.'
          || ("eEpP".indexOf(last) >= 0 && (peek(0) == '+' || peek(0) == '-')));
      return Token.Kind.NUMBER;
    }
    if (c == 'L' && peek(1) == '\'') {
      int start = offset;
      take();
      if (quoted() == Token.Kind.CHARACTER) {
        spelling.insert(0, c);
        return Token.Kind.CHARACTER;
      }
      offset = start;
      spelling.setLength(0);
    }
    if (inWord(c)) {
      while (inWord(peek(0))) {
        spelling.append(take());
      }
      return Token.Kind.WORD;
    }
    if (c == '"' || c == '\'') {
      return quoted();
    }
    if (SINGLES.indexOf(c) < 0) {
      spelling.append(take());
      if (Character.isHighSurrogate(c) && Character.isLowSurrogate(peek(0))) {
        spelling.append(take());
      }
      return Token.Kind.STRAY;
    }
    if (SECONDS.indexOf(peek(1)) < 0) {
      spelling.append(take());
      return Token.Kind.PUNCTUATOR;
    }
    if (c == '%' && peek(1) == ':' && peek(2) == '%' && peek(3) == ':') {
      for (int i = 0; i < 4; i++) {
        take();
      }
      spelling.append("##");
      return Token.Kind.PUNCTUATOR;
    }
    String three = new String(new char[] {c, peek(1), peek(2)});
    String two = three.substring(0, 2);
    String found =
        OPERATORS.contains(three)
            ? three
            : OPERATORS.contains(two) || DIGRAPHS.containsKey(two) ? two : String.valueOf(c);
    for (int i = 0; i < found.length(); i++) {
      take();
    }
    spelling.append(DIGRAPHS.getOrDefault(found, found));
    return Token.Kind.PUNCTUATOR;
  }

  /** An unclosed quote is one stray character, since skipped groups may hold prose. */
  private Token.Kind quoted() {
    char quote = take();
    int restart = offset;
    spelling.append(quote);
    while (offset < text.length() && peek(0) != '\n') {
      char c = take();
      spelling.append(c);
      if (c == quote) {
        return quote == '"' ? Token.Kind.STRING : Token.Kind.CHARACTER;
      }
      if (c == '\\' && offset < text.length()) {
        spelling.append(take());
      }
    }
    offset = restart;
    spelling.setLength(1);
    return Token.Kind.STRAY;
  }

  private boolean skipSpace() {
    int start = offset;
    while (offset < text.length()) {
      char c = peek(0);
      if (c == '/' && peek(1) == '/') {
        while (offset < text.length() && peek(0) != '\n') {
          take();
        }
      } else if (c == '/' && peek(1) == '*') {
        skipComment();
      } else if (" \t\n\f\013\0\032".indexOf(c) >= 0 || isWideSpace(c)) {
        first |= take() == '\n';
      } else {
        break;
      }
    }
    return offset > start;
  }

  private void skipComment() {
    int start = offset;
    take();
    take();
    while (peek(0) != '*' || peek(1) != '/') {
      if (offset == text.length()) {
        throw file.at(start).error("this comment is never closed");
      }
      take();
    }
    take();
    take();
  }

  private char peek(int ahead) {
    int at = offset;
    for (int i = 0; i < ahead && at < text.length(); i++) {
      at = pastContinuations(at + 1);
    }
    return at < text.length() ? text.charAt(at) : '\n';
  }

  private char take() {
    char c = text.charAt(offset);
    offset = pastContinuations(offset + 1);
    return c;
  }

  private int pastContinuations(int from) {
    int at = from;
    while (at < text.length() && text.charAt(at) == '\\') {
      int end = at + 1;
      while (end < text.length()
          && (text.charAt(end) == ' '
              || text.charAt(end) == '\t'
              || isWideSpace(text.charAt(end)))) {
        end++;
      }
      if (end == text.length() || text.charAt(end) != '\n') {
        break;
      }
      at = end + 1;
    }
    return at;
  }

  /**
   * Returns whether a character is a no-break space or one of its kin, which pasted code is full
   * of.
   */
  private static boolean isWideSpace(char c) {
    return c > 127
        && (Character.getType(c) == Character.SPACE_SEPARATOR || c == 0x200B || c == 0xFEFF);
  }

  private static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }

  private static boolean inWord(char c) {
    return c == '_' || c == '$' || Character.isLetterOrDigit(c);
  }
}
