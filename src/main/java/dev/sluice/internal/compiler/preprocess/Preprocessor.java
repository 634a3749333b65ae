package dev.sluice.internal.compiler.preprocess;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.preprocess.MacroExpander.Numbering;
import dev.sluice.internal.compiler.source.Lexer;
import dev.sluice.internal.compiler.source.Limits;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.syntax.Parser;
import dev.sluice.type.Diagnostic;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Runs the directives of a file and of what it includes. */
public final class Preprocessor {
  /**
   * A preprocessed source.
   *
   * @param tokens ends with a token of the kind END
   * @param files every file that was read, by name
   */
  public record Result(
      List<Token> tokens, Map<String, SourceFile> files, List<Diagnostic> warnings) {}

  /** A file that is being read, and its open conditionals. */
  private static final class Open {
    final Lexer lexer;
    final Deque<Group> groups = new ArrayDeque<>();

    /** What holds again after this file. */
    final Numbering outer;

    Token ahead;

    Open(SourceFile file, Numbering outer) {
      this.outer = outer;
      lexer = new Lexer(file);
      ahead = lexer.next();
    }

    Token take() {
      Token token = ahead;
      ahead = lexer.next();
      return token;
    }

    boolean active() {
      return groups.isEmpty() || groups.element().active;
    }
  }

  /** A branch of a conditional. It is settled once this or an earlier branch was taken. */
  private record Group(Position at, boolean active, boolean settled, boolean last) {}

  private final List<Path> includeFolders;
  private final MacroExpander.Table table = new MacroExpander.Table();
  private final Deque<Open> open = new ArrayDeque<>();
  private final Set<String> once = new HashSet<>();
  private final Set<String> unknown = new TreeSet<>();
  private final Set<String> everDefined = new HashSet<>();
  private final Map<String, SourceFile> files = new HashMap<>();
  private final List<Diagnostic> warnings = new ArrayList<>();
  private final Map<String, Deque<Optional<Macro>>> pushed = new HashMap<>();
  private int includes;
  private int tokensMade;
  private final Map<List<String>, Optional<SourceFile>> found = new HashMap<>();
  private long charactersRead;

  private Preprocessor(List<Path> includeFolders) {
    this.includeFolders = includeFolders;
  }

  /**
   * Preprocesses a file. A key of {@code defines} is a name, with a parameter list where it has
   * one.
   */
  public static Result run(
      SourceFile file, Map<String, String> defines, List<Path> includeFolders) {
    return run(List.of(file), defines, includeFolders, new HashSet<>());
  }

  /**
   * Reads files one after the other. Also collects, even on failure, the names that conditionals
   * asked about while they were not defined, but for the guards of headers.
   */
  public static Result run(
      List<SourceFile> files,
      Map<String, String> defines,
      List<Path> includeFolders,
      Set<String> unknown) {
    Preprocessor self = new Preprocessor(includeFolders);
    defines.forEach(
        (name, value) -> {
          SourceFile line = SourceFile.of("<define>", name + " " + value);
          self.define(line.at(0), Lexer.tokens(line));
        });
    for (int i = files.size() - 1; i >= 0; i--) {
      self.enter(files.get(i), files.get(i).at(0));
    }
    try {
      return self.drain();
    } finally {
      self.unknown.stream().filter(name -> !self.isHeaderGuard(name)).forEach(unknown::add);
    }
  }

  /** Any other name that the source defines may be a default for a macro that a driver has. */
  private boolean isHeaderGuard(String name) {
    return everDefined.contains(name) && name.matches("(?i)(?!M_).*_(H|HH|CL|CLH|INC|INCLUDED)_*");
  }

  private Result drain() {
    MacroExpander expander = new MacroExpander(table, this::read);
    List<Token> tokens = new ArrayList<>();
    Token token;
    do {
      token = expander.next();
      (token.is("_Pragma") ? pragmaOperator(token, expander) : Optional.of(token))
          .ifPresent(tokens::add);
      count(token);
    } while (token.kind() != Token.Kind.END);
    return new Result(tokens, files, warnings);
  }

  private void count(Token last) {
    if (++tokensMade > Limits.TOKENS) {
      throw last.at().error("the source passes the limit of " + Limits.TOKENS + " tokens");
    }
  }

  private Optional<Token> pragmaOperator(Token operator, MacroExpander expander) {
    Token left = expander.next();
    Token text = expander.next();
    if (!left.is("(") || text.kind() != Token.Kind.STRING || !expander.next().is(")")) {
      throw operator.at().error("_Pragma takes one string in parentheses");
    }
    List<Token> words = Lexer.tokens(SourceFile.of("<pragma>", Literals.unquote(text.text())));
    return obeys(operator.at(), words)
        ? Optional.empty()
        : Optional.of(pragma(operator.at(), words));
  }

  /** Obeys {@code once}, {@code push_macro} or {@code pop_macro}, if a pragma is one of them. */
  private boolean obeys(Position at, List<Token> words) {
    if (words.size() == 1 && words.get(0).is("once")) {
      once.add(at.file().identity());
      return true;
    }
    if (words.size() != 4
        || !(words.get(0).is("push_macro") || words.get(0).is("pop_macro"))
        || words.get(2).kind() != Token.Kind.STRING) {
      return false;
    }
    String name = Literals.unquote(words.get(2).text());
    Deque<Optional<Macro>> stack = pushed.computeIfAbsent(name, key -> new ArrayDeque<>());
    if (words.get(0).is("push_macro")) {
      stack.push(Optional.ofNullable(table.macros.get(name)));
    } else if (!stack.isEmpty()) {
      stack
          .pop()
          .ifPresentOrElse(macro -> table.macros.put(name, macro), () -> table.macros.remove(name));
    }
    return true;
  }

  /** Returns the next token that no directive consumes or skips. */
  private Token read() {
    while (true) {
      Open file = open.element();
      if (!file.active() && !(file.ahead.first() && file.ahead.is("#"))) {
        file.lexer.skipToDirective();
        file.take();
      }
      Token token = file.take();
      if (token.kind() == Token.Kind.END) {
        if (!file.groups.isEmpty()) {
          throw file.groups.element().at.error("this conditional has no #endif");
        }
        if (open.size() == 1) {
          return token;
        }
        table.numbering = open.pop().outer;
      } else if (token.first() && token.is("#")) {
        List<Token> line = new ArrayList<>();
        while (!file.ahead.first()) {
          line.add(file.take());
          count(token);
        }
        if (line.isEmpty()
            || conditional(file, line.get(0), line.subList(1, line.size()))
            || !file.active()) {
          continue;
        }
        Token pragma = directive(line.get(0), line.subList(1, line.size()));
        if (pragma != null) {
          return pragma;
        }
      } else if (file.active()) {
        return token;
      }
    }
  }

  private boolean conditional(Open file, Token name, List<Token> rest) {
    switch (name.text()) {
      case "if", "ifdef", "ifndef" -> {
        boolean taken = file.active() && holds(name, rest);
        file.groups.push(new Group(name.at(), taken, taken || !file.active(), false));
      }
      case "elif", "elifdef", "elifndef", "else", "endif" -> {
        Group before = file.groups.poll();
        if (before == null || (before.last && !name.is("endif"))) {
          throw name.at().error("#" + name.text() + " has no #if that it could belong to");
        }
        if (!name.is("endif")) {
          boolean taken = !before.settled && (name.is("else") || holds(name, rest));
          file.groups.push(new Group(before.at, taken, before.settled || taken, name.is("else")));
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private boolean holds(Token directive, List<Token> rest) {
    if (directive.text().endsWith("def")) {
      return isDefined(macroName(directive.at(), rest)) != directive.text().endsWith("ndef");
    }
    MacroExpander expander = MacroExpander.over(table, rest, directive.at());
    List<Token> numbers = new ArrayList<>();
    for (Token token = expander.next(); token.kind() != Token.Kind.END; token = expander.next()) {
      if (token.kind() == Token.Kind.WORD) {
        numbers.add(
            new Token(
                Token.Kind.NUMBER, wordInCondition(token, expander) ? "1L" : "0L", token.at()));
      } else {
        // Conditionals compute in the widest types.
        numbers.add(token.kind() == Token.Kind.NUMBER ? widened(token) : token);
      }
    }
    numbers.add(new Token(Token.Kind.END, "", directive.at()));
    return Constants.value(
                Rewriter.bottomUp(Preprocessor::widened).expr(Parser.expression(numbers)))
            .orElseThrow(() -> directive.at().error("the condition is no integer constant"))
        != 0;
  }

  /** Truth values and characters are of the widest type too. */
  private static Expr widened(Expr expr) {
    boolean isInt =
        expr instanceof Expr.Binary pair
            ? pair.op().isComparison() || pair.op().isLazy()
            : expr instanceof Expr.Unary unary
                ? unary.op() == Operator.NOT
                : expr instanceof Expr.Literal literal && literal.text().endsWith("'");
    return isInt ? new Expr.Cast(Type.Scalar.LONG, expr, expr.at()) : expr;
  }

  private static Token widened(Token number) {
    String digits = number.text().replaceAll("[lL]", "");
    boolean huge = Literals.integer(digits).orElse(0) < 0 && !digits.matches(".*[uU]");
    return number.respelled(digits + (huge ? "UL" : "L"));
  }

  private boolean wordInCondition(Token word, MacroExpander expander) {
    if (word.is("defined")) {
      Token next = expander.unexpanded();
      String name = macroName(word.at(), List.of(next.is("(") ? expander.unexpanded() : next));
      if (next.is("(") && !expander.unexpanded().is(")")) {
        throw word.at().error("expected ')' after 'defined(" + name + "'");
      }
      return isDefined(name);
    }
    if (word.text().startsWith("__has_")) {
      List<Token> operand = new ArrayList<>();
      expander.unexpanded();
      for (Token token = expander.next();
          !token.is(")") && token.kind() != Token.Kind.END;
          token = expander.next()) {
        operand.add(token);
      }
      // OpenCL C requires the attributes that change a layout.
      return word.is("__has_attribute")
          ? Token.spell(operand).matches("(__)?(packed|aligned)(__)?")
          : word.is("__has_include") && find(word.at(), operand).isPresent();
    }
    unknown.add(word.text());
    return word.is("true");
  }

  private boolean isDefined(String name) {
    if (table.defines(name) || name.equals("__has_include") || name.equals("__has_attribute")) {
      return true;
    }
    unknown.add(name);
    return false;
  }

  private @Nullable Token directive(Token name, List<Token> rest) {
    Position at = name.at();
    switch (name.text()) {
      case "define" -> define(at, rest);
      case "undef" -> table.macros.remove(macroName(at, rest));
      case "include" -> include(at, rest);
      case "error" -> throw at.error("#error " + Token.spell(rest));
      case "warning" ->
          warnings.add(at.diagnostic(Diagnostic.Severity.WARNING, "#warning " + Token.spell(rest)));
      case "line" -> renumber(at, MacroExpander.expand(table, rest, at));
      case "pragma" -> {
        return obeys(at, rest) ? null : pragma(at, rest);
      }
      default -> {
        // "# 12 file" is a line marker that another preprocessor left.
        if (name.kind() != Token.Kind.NUMBER) {
          throw at.error("#" + name.text() + " is no preprocessor directive");
        }
        renumber(at, rest.isEmpty() ? List.of(name) : List.of(name, rest.get(0)));
      }
    }
    return null;
  }

  /** The number is decimal, even after a zero. */
  private void renumber(Position at, List<Token> operands) {
    String digits = operands.isEmpty() ? "" : operands.get(0).text().replaceFirst("^0+\\B", "");
    long line = Literals.integer(digits).orElseThrow(() -> at.error("#line needs a number"));
    boolean names = operands.size() > 1 && operands.get(1).kind() == Token.Kind.STRING;
    String file = names ? operands.get(1).text() : table.numbering.file();
    table.numbering = new Numbering((int) line - at.line() - 1, file);
  }

  /**
   * Expands the operands, as in {@code #pragma unroll LANES}; the driver will not know the macros.
   */
  private Token pragma(Position at, List<Token> words) {
    List<Token> result = new ArrayList<>(words);
    if (words.size() > 1 && !words.get(0).is("OPENCL") && !words.get(0).is("STDC")) {
      result.subList(1, result.size()).clear();
      result.addAll(MacroExpander.expand(table, words.subList(1, words.size()), at));
    }
    return new Token(Token.Kind.PRAGMA, Token.spell(result), at);
  }

  private void define(Position at, List<Token> line) {
    String name = macroName(at, line);
    table.macros.put(name, Macro.parse(line.get(0), line.subList(1, line.size())));
    everDefined.add(name);
  }

  private static String macroName(Position at, List<Token> line) {
    if (line.isEmpty() || line.get(0).kind() != Token.Kind.WORD) {
      throw at.error("expected the name of a macro");
    }
    return line.get(0).text();
  }

  private void include(Position at, List<Token> operand) {
    SourceFile file =
        find(at, operand)
            .orElseThrow(
                () ->
                    at.error(
                        "cannot find the include file " + Token.spell(operand),
                        "name its folder with -I, or with include(...) in Java"));
    if (open.size() > Limits.INCLUDE_DEPTH) {
      throw at.error("includes nest deeper than the limit of " + Limits.INCLUDE_DEPTH);
    }
    if (++includes > Limits.INCLUDES) {
      throw at.error("the source passes the limit of " + Limits.INCLUDES + " includes");
    }
    if (once.isEmpty() || !once.contains(file.identity())) {
      enter(file, at);
    }
  }

  private void enter(SourceFile file, Position at) {
    charactersRead += file.text().length();
    if (charactersRead > 2L * Limits.SOURCE_BYTES) {
      throw at.error(
          "the included text passes the limit of " + (Limits.SOURCE_BYTES >> 19) + " MiB");
    }
    files.put(file.name(), file);
    open.push(new Open(file, table.numbering));
    table.numbering = Numbering.PHYSICAL;
  }

  private Optional<SourceFile> find(Position at, List<Token> operand) {
    boolean computed = !operand.isEmpty() && operand.get(0).kind() == Token.Kind.WORD;
    String text = Token.spell(computed ? MacroExpander.expand(table, operand, at) : operand);
    int end =
        text.startsWith("\"")
            ? text.indexOf('"', 1)
            : text.startsWith("<") ? text.indexOf('>') : -1;
    if (end < 2) {
      throw at.error("expected \"FILE\" or <FILE>");
    }
    String name = text.substring(1, end);
    return found.computeIfAbsent(
        List.of(at.file().name(), text), key -> search(at, name, text.startsWith("\"")));
  }

  private Optional<SourceFile> search(Position at, String name, boolean nearFirst) {
    // Intel's own ihc_apint.h also declares widths that Sluice refuses.
    if (name.equals("ihc_apint.h") || name.equals("sluice_random.h")) {
      return Optional.of(SourceFile.shipped(name));
    }
    try {
      Optional<SourceFile> file = nearFirst ? at.file().sibling(name) : Optional.empty();
      for (Path folder : includeFolders) {
        file = file.or(() -> SourceFile.inFolder(folder, name));
      }
      return file.or(() -> at.file().sibling(name))
          .or(() -> SourceFile.inFolder(Path.of(""), name));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }
}
