package dev.sluice.internal.compiler.preprocess;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.source.Lexer;
import dev.sluice.internal.compiler.source.Limits;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Expands macros in a stream of tokens. Each token carries the macros that it came from, which ends
 * recursion.
 */
final class MacroExpander {
  /** What {@code #line} adds to the physical line, and the string that it names the file by. */
  record Numbering(int shift, @Nullable String file) {
    static final Numbering PHYSICAL = new Numbering(0, null);
  }

  /** What all the expanders of one translation share. */
  static final class Table {
    final Map<String, Macro> macros = new HashMap<>();

    Numbering numbering = Numbering.PHYSICAL;

    private final Map<String, Set<String>> singles = new HashMap<>();
    private final Map<Set<String>, Set<String>> sets = new HashMap<>();
    private final IdentityHashMap<Set<String>, IdentityHashMap<Set<String>, Set<String>>> unions =
        new IdentityHashMap<>();
    private final IdentityHashMap<Set<String>, IdentityHashMap<Set<String>, Set<String>>>
        intersections = new IdentityHashMap<>();
    private int counter;
    private long produced;
    private int depth;

    boolean defines(String name) {
      return macros.containsKey(name) || DYNAMIC.contains(name);
    }
  }

  private static final Set<String> DYNAMIC = Set.of("__LINE__", "__FILE__", "__COUNTER__");

  private final Table table;
  private final Supplier<Token> input;
  private final Deque<Token> pending = new ArrayDeque<>();

  MacroExpander(Table table, Supplier<Token> input) {
    this.table = table;
    this.input = input;
  }

  static MacroExpander over(Table table, List<Token> tokens, Position at) {
    Iterator<Token> rest = tokens.iterator();
    return new MacroExpander(
        table, () -> rest.hasNext() ? rest.next() : new Token(Token.Kind.END, "", at));
  }

  static List<Token> expand(Table table, List<Token> tokens, Position at) {
    if (++table.depth > Limits.MACRO_DEPTH) {
      throw tooDeep(at);
    }
    MacroExpander expander = over(table, tokens, at);
    List<Token> result = new ArrayList<>();
    for (Token token = expander.next(); token.kind() != Token.Kind.END; token = expander.next()) {
      result.add(token);
    }
    table.depth--;
    return result;
  }

  private static BuildException tooDeep(Position at) {
    return at.error("macros nest deeper than the limit of " + Limits.MACRO_DEPTH);
  }

  Token unexpanded() {
    boolean spaced = false;
    while (true) {
      Token token = pending.isEmpty() ? input.get() : pending.pop();
      if (!isGap(token)) {
        return spaced ? token.moved(token.at(), true, token.hidden()) : token;
      }
      spaced = true;
    }
  }

  /** Returns what stands for a space at the end of an expansion, until the next token takes it. */
  private static Token gap(Position at) {
    return new Token(Token.Kind.WORD, "", at);
  }

  private static boolean isGap(Token token) {
    return token.kind() == Token.Kind.WORD && token.text().isEmpty();
  }

  Token next() {
    // The space before a macro that gives nothing goes to the next token, where # can see it.
    boolean spaced = false;
    while (true) {
      Token token = unexpanded();
      if (spaced) {
        token = token.moved(token.at(), true, token.hidden());
      }
      if (token.kind() != Token.Kind.WORD || token.hidden().contains(token.text())) {
        return token;
      }
      Macro macro = table.macros.get(token.text());
      if (macro == null) {
        return dynamic(token);
      }
      Set<String> hidden = token.hidden();
      List<List<Token>> arguments = new ArrayList<>();
      if (macro.parameters() != null) {
        Token open = unexpanded();
        if (!open.is("(")) {
          pending.push(open);
          return token;
        }
        hidden = combined(hidden, collect(token, macro, arguments).hidden(), false, token);
      }
      hidden = combined(hidden, table.singles.computeIfAbsent(token.text(), Set::of), true, token);
      if (hidden.size() > Limits.MACRO_DEPTH) {
        throw tooDeep(token.at());
      }
      List<Token> result = substitute(token, macro, arguments, hidden);
      spaced = result.isEmpty() && token.spaced();
      push(token, result, hidden);
    }
  }

  private void push(Token use, List<Token> result, Set<String> hidden) {

    for (int i = result.size() - 1; i >= 0; i--) {
      Token token = result.get(i);
      Set<String> all =
          token.hidden().isEmpty() || token.kind() == Token.Kind.NUMBER
              ? hidden
              : combined(token.hidden(), hidden, true, use);
      pending.push(token.moved(token.at(), i == 0 ? use.spaced() : token.spaced(), all));
    }
  }

  /**
   * Returns a union or an intersection. Millions of tokens share a few sets, so each is made once.
   */
  @SuppressWarnings("ReferenceEquality")
  private Set<String> combined(Set<String> left, Set<String> right, boolean unites, Token use) {
    if (left == right) {
      return left;
    }
    return (unites ? table.unions : table.intersections)
        .computeIfAbsent(left, key -> new IdentityHashMap<>(2))
        .computeIfAbsent(
            right,
            key -> {
              Set<String> result = new HashSet<>(left);
              if (unites) {
                result.addAll(right);
              } else {
                result.retainAll(right);
              }
              spend(2 + result.size() / 2, use);
              return table.sets.computeIfAbsent(Set.copyOf(result), same -> same);
            });
  }

  private void spend(int tokens, Token use) {
    table.produced += tokens;
    if (table.produced > 2L * Limits.TOKENS) {
      throw use.at().error("macro expansion passes the limit of " + 2L * Limits.TOKENS + " tokens");
    }
  }

  private Token dynamic(Token token) {
    return switch (token.text()) {
      case "__LINE__" ->
          made(Token.Kind.NUMBER, String.valueOf(token.at().line() + table.numbering.shift), token);
      case "__COUNTER__" -> made(Token.Kind.NUMBER, String.valueOf(table.counter++), token);
      case "__FILE__" ->
          made(
              Token.Kind.STRING,
              Objects.requireNonNullElse(
                  table.numbering.file, Literals.quote(token.at().file().name())),
              token);
      default -> token;
    };
  }

  private static Token made(Token.Kind kind, String text, Token like) {
    return new Token(kind, text, like.at(), like.spaced(), false, Set.of());
  }

  /** Reads the arguments of a call, and returns its closing parenthesis. */
  private Token collect(Token name, Macro macro, List<List<Token>> arguments) {
    int wanted = requireNonNull(macro.parameters()).size();
    arguments.add(new ArrayList<>());
    int depth = 0;
    Token token = unexpanded();
    for (; depth > 0 || !token.is(")"); token = unexpanded()) {
      if (token.kind() == Token.Kind.END) {
        throw name.at().error("the call of the macro '" + name.text() + "' is never closed");
      }
      depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
      spend(1, name);
      if (depth == 0 && token.is(",") && !(macro.variadic() && arguments.size() == wanted)) {
        arguments.add(new ArrayList<>());
      } else {
        arguments.get(arguments.size() - 1).add(token);
      }
    }
    if (wanted == 0 && arguments.get(0).isEmpty()) {
      arguments.remove(0);
    } else if (macro.variadic() && arguments.size() == wanted - 1) {
      arguments.add(List.of());
    }
    if (arguments.size() != wanted) {
      throw name.at()
          .error(
              "the macro '"
                  + name.text()
                  + "' takes "
                  + wanted
                  + " arguments, but got "
                  + arguments.size());
    }
    return token;
  }

  private List<Token> substitute(
      Token use, Macro macro, List<List<Token>> arguments, Set<String> hidden) {
    List<Token> body = macro.body();
    List<Token> result = new ArrayList<>(body.size());
    Map<Integer, List<Token>> expanded = arguments.isEmpty() ? Map.of() : new HashMap<>();
    boolean leftIsEmpty = true;
    boolean spaced = false;
    for (int i = 0; i < body.size(); i++) {
      boolean pasted = body.get(i).is("##");
      if (pasted) {
        i++;
      }
      Token token = body.get(i).moved(use.at(), body.get(i).spaced(), hidden);
      int parameter = macro.parameterAt(i);
      List<Token> piece = List.of(token);
      if (token.is("#") && macro.parameterAt(i + 1) >= 0) {
        piece =
            List.of(
                made(Token.Kind.STRING, stringize(arguments.get(macro.parameterAt(++i))), token));
      } else if (parameter >= 0) {
        boolean raw = pasted || (i + 1 < body.size() && body.get(i + 1).is("##"));
        piece =
            raw
                ? arguments.get(parameter)
                : expanded.computeIfAbsent(
                    parameter, p -> expand(table, arguments.get(p), use.at()));
      }
      spend(piece.size() + 1, use);
      int last = result.size() - 1;
      if (pasted
          && !leftIsEmpty
          && macro.variadic()
          && parameter == arguments.size() - 1
          && result.get(last).is(",")) {
        // GNU's ", ## __VA_ARGS__" drops the comma before no arguments.
        if (piece.isEmpty()) {
          result.remove(last);
        }
        result.addAll(piece);
        leftIsEmpty = piece.isEmpty();
        continue;
      }
      spaced = (leftIsEmpty && spaced) || (!pasted && i > 0 && token.spaced());
      if (!piece.isEmpty()) {
        Token head = piece.get(0);
        result.add(
            pasted && !leftIsEmpty
                ? paste(result.remove(last), head)
                : head.moved(head.at(), spaced, head.hidden()));
        result.addAll(piece.subList(1, piece.size()));
        spend(result.get(result.size() - piece.size()).text().length() / 16, use);
      }
      leftIsEmpty = piece.isEmpty() && (!pasted || leftIsEmpty);
    }
    if (leftIsEmpty && spaced) {
      result.add(gap(use.at()));
    }
    return result;
  }

  private static Token paste(Token left, Token right) {
    String text = left.text() + right.text();
    List<Token> tokens =
        text.startsWith("/*") ? List.of() : Lexer.tokens(SourceFile.of("<paste>", text));
    if (tokens.size() != 1) {
      throw left.at()
          .error("pasting '" + left.text() + "' and '" + right.text() + "' gives no valid token");
    }
    return made(tokens.get(0).kind(), text, left);
  }

  private static String stringize(List<Token> tokens) {
    List<Token> escaped = new ArrayList<>();
    for (Token token : tokens) {
      boolean quoted = token.kind() == Token.Kind.STRING || token.kind() == Token.Kind.CHARACTER;
      escaped.add(quoted ? token.respelled(Literals.escape(token.text())) : token);
    }
    return '"' + Token.spell(escaped) + '"';
  }
}
