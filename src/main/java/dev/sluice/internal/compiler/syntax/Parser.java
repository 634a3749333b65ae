package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Limits;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parses OpenCL C 1.2 to 3.0, with the FPGA vendors' extensions, and binds each name to its
 * declaration.
 */
public final class Parser {
  final Cursor in;
  final Scopes scopes;
  final PackPragmas packing;
  final OverloadSets overloads;
  final TypeParser types;
  final ExpressionParser expressions;
  final FreeConstants constants = new FreeConstants();

  /** What the innermost function or block returns. */
  private Type result = Type.UNKNOWN;

  Parser(List<Token> tokens) {
    packing = new PackPragmas(tokens);
    in = new Cursor(packing.tokens);
    scopes = new Scopes(tokens);
    overloads = new OverloadSets(scopes);
    types = new TypeParser(this);
    expressions = new ExpressionParser(this);
  }

  public static Unit parse(List<Token> tokens) {
    Parser parser = new Parser(tokens);
    while (!parser.in.atEnd()) {
      if (parser.in.peek().kind() == Token.Kind.PRAGMA) {
        Token pragma = parser.in.take();
        parser.scopes.items.add(new Stmt.Pragma(pragma.text(), pragma.at()));
      } else if (!parser.in.accept(";")) {
        parser.scopes.items.addAll(parser.declaration());
      }
    }
    return parser.overloads.finished(new Unit(parser.scopes.items));
  }

  public static Expr expression(List<Token> tokens) {
    return new Parser(tokens).wholeExpression();
  }

  Expr wholeExpression() {
    Expr expr = expressions.expression();
    if (!in.atEnd()) {
      throw in.expected("an operator");
    }
    return expr;
  }

  /** Reads the name of a field or label. */
  String name() {
    String word = in.word().text();
    return scopes.find(word) instanceof String spliced ? spliced : word;
  }

  /**
   * Parses a declaration or a function. Types, routines and a function's extern variables go to the
   * top level, and other variables are returned.
   */
  private List<Stmt.Declare> declaration() {
    TypeParser.Specifiers specifiers = types.specifiers();
    List<Stmt.Declare> variables = new ArrayList<>();
    if (in.accept(";")) {
      return variables;
    }
    do {
      DeclaratorParser.Declarator declarator = types.declarators.declarator(specifiers, true);
      if (declarator.name().isEmpty()) {
        throw in.expected("a name");
      }
      if (specifiers.storage().contains("typedef")) {
        Type.Alias alias =
            new Type.Alias(
                scopes.hoisted(declarator.name()), declarator.type(), declarator.attributes());
        scopes.define(declarator.name(), alias);
        scopes.items.add(new Unit.Definition(alias, false, declarator.at()));
      } else if (declarator.type().bare() instanceof Type.Signature signature) {
        if (routine(specifiers.storage(), declarator, signature)) {
          return variables;
        }
      } else if (specifiers.storage().contains("extern") && !scopes.atTop()) {
        if (in.peek().is("=")) {
          throw in.peek().at().error("an extern variable in a function cannot have an initialiser");
        }
        scopes.items.add(variable(specifiers.storage(), declarator));
      } else {
        variables.add(variable(specifiers.storage(), declarator));
      }
    } while (in.accept(","));
    in.expect(";");
    return variables;
  }

  /** Returns whether the routine had a body. */
  private boolean routine(
      Set<String> storage, DeclaratorParser.Declarator declarator, Type.Signature signature) {
    Set<String> specifiers = new TreeSet<>(storage);
    specifiers.remove("kernel");
    Routine written =
        new Routine(
            declarator.name(),
            signature.result(),
            signature.parameters(),
            signature.variadic(),
            null,
            storage.contains("kernel"),
            specifiers,
            declarator.attributes(),
            declarator.at());
    boolean defined = scopes.atTop() && in.peek().is("{");
    Routine prototype = overloads.declare(written, defined);
    scopes.items.add(defined ? prototype.defined(namedBody(written)) : prototype);
    return defined;
  }

  private Stmt.Declare variable(Set<String> storage, DeclaratorParser.Declarator declarator) {
    Variable.Kind kind =
        storage.contains("extern")
            ? Variable.Kind.EXTERN
            : scopes.atTop()
                ? Variable.Kind.PROGRAM
                : storage.contains("static") ? Variable.Kind.STATIC : Variable.Kind.AUTOMATIC;
    if (!scopes.atTop()
        && scopes.here(declarator.name()) instanceof Variable earlier
        && !(kind == Variable.Kind.EXTERN && earlier.kind() == kind)) {
      throw declarator
          .at()
          .error(
              "'" + declarator.name() + "' is declared twice in one scope",
              "the first declaration is at " + earlier.at());
    }
    Variable variable =
        new Variable(
            declarator.name(),
            composite(declarator, kind),
            kind,
            declarator.attributes(),
            declarator.at());
    scopes.define(variable.name(), variable);
    if (!in.accept("=")) {
      return new Stmt.Declare(variable, null);
    }
    Expr initial = expressions.initialiser();
    Type type = Initialisers.completed(variable.type(), initial);
    if (!type.equals(variable.type())) {
      Variable sized = variable.copy(type, kind);
      // The initialiser may point into its own array.
      initial = Rewriter.substituting(Map.of(variable, sized.ref())).expr(initial);
      variable = sized;
      scopes.define(variable.name(), variable);
    }
    if (type.isIntegral()
        && type.lanes() == 1
        && !type.has("volatile")
        && (type.has("const") || type.space() == Space.CONSTANT)) {
      OptionalLong value = Constants.value(new Expr.Cast(type, initial, initial.at()));
      if (value.isPresent()) {
        variable.setConstant(Constants.typed(type.scalar(), value.getAsLong()));
      }
    }
    constants.note(variable, initial);
    return new Stmt.Declare(variable, initial);
  }

  /** An array that is declared again without a length keeps the one that it has. */
  private Type composite(DeclaratorParser.Declarator declarator, Variable.Kind kind) {
    Set<Variable.Kind> linked = Set.of(Variable.Kind.PROGRAM, Variable.Kind.EXTERN);
    return declarator.type().bare() instanceof Type.Array array
            && array.length() == null
            && scopes.find(declarator.name()) instanceof Variable earlier
            && linked.containsAll(List.of(kind, earlier.kind()))
            && earlier.type().bare() instanceof Type.Array known
        ? new Type.Array(declarator.type().pointee(), known.length())
        : declarator.type();
  }

  /** Spells out {@code __func__}, as passes rename functions and inline them. */
  private Stmt.Block namedBody(Routine routine) {
    return scopes.inner(
        () -> {
          Expr name = new Expr.Literal(Literals.quote(routine.name()), routine.at());
          Stream.of("__func__", "__FUNCTION__").forEach(word -> scopes.define(word, name));
          return body(routine.parameters(), routine.result());
        });
  }

  Stmt.Block body(List<Variable> parameters, Type returned) {
    Type outer = result;
    result = returned;
    Stmt.Block body =
        scopes.inner(
            () -> {
              scopes.reopen(parameters);
              return block();
            });
    result = outer;
    return body;
  }

  Stmt.Block block() {
    Position at = in.expect("{").at();
    List<Stmt> statements = scopes.inner(this::statements);
    in.expect("}");
    return new Stmt.Block(statements, at);
  }

  List<Stmt> statements() {
    List<Stmt> statements = new ArrayList<>();
    while (!in.peek().is("}") && !in.atEnd()) {
      in.nested(this::statement).addTo(statements);
    }
    return statements;
  }

  /** Parses the body of a branch or loop, with the labels and pragmas before it. */
  private Stmt.Block substatement() {
    return scopes.inner(
        () -> {
          List<Stmt> parts = new ArrayList<>();
          Stmt last;
          do {
            last = in.nested(this::statement);
            last.addTo(parts);
          } while (last instanceof Stmt.Label
              || last instanceof Stmt.Case
              || last instanceof Stmt.Pragma);
          return parts.size() == 1 ? parts.get(0).asBlock() : new Stmt.Block(parts, last.at());
        });
  }

  private Stmt statement() {
    Token token = in.peek();
    Position at = token.at();
    int hints = hintsAhead();
    if (hints > 0 && Stream.of("for", "while", "do").anyMatch(in.peek(hints)::is)) {
      return hintedLoop();
    }
    if (token.kind() == Token.Kind.PRAGMA) {
      return new Stmt.Pragma(in.take().text(), at);
    }
    if (hints > 0 && !types.startsType(hints)) {
      types.attributes();
      return statement();
    }
    if (token.is("{")) {
      return block();
    }
    if (in.accept(";")) {
      return Stmt.nothing();
    }
    if (token.kind() == Token.Kind.WORD && in.peek(1).is(":") && !token.is("default")) {
      Stmt label = new Stmt.Label(name(), at);
      in.take();
      return label;
    }
    if (scopes.find(token.text()) instanceof Stmt spliced) {
      in.take();
      return spliced;
    }
    return switch (token.text()) {
      case "if", "switch" -> scopes.inner(this::selection);
      case "for", "while", "do" -> scopes.inner(this::loop);
      case "case", "default" ->
          ended(new Stmt.Case(in.take().is("case") ? expressions.conditional() : null, at), ":");
      case "break", "continue" ->
          ended(in.take().is("break") ? new Stmt.Break(at) : new Stmt.Continue(at), ";");
      case "goto" -> {
        in.take();
        yield ended(new Stmt.Goto(name(), at), ";");
      }
      case "return" -> {
        in.take();
        yield exit(optionalUpTo(";"), at);
      }
      default -> simple();
    };
  }

  /** In a void function, {@code return f();} is two statements, so no pass has to keep the call. */
  private Stmt exit(@Nullable Expr value, Position at) {
    return value != null
            && result.isVoid()
            && (Types.of(value).isVoid() || Types.of(value).equals(Type.UNKNOWN))
        ? Stmt.of(List.of(new Stmt.Evaluate(value), new Stmt.Return(null, at)))
        : new Stmt.Return(value, at);
  }

  private Stmt simple() {
    boolean unknownType =
        in.peek().kind() == Token.Kind.WORD
            && in.peek(1).kind() == Token.Kind.WORD
            && scopes.find(in.peek().text()) == null
            && !in.peek().text().contains("asm")
            && !in.peek().is("else")
            && !in.peek().is("sizeof");
    return types.startsType(0) || unknownType
        ? Stmt.of(declaration())
        : ended(new Stmt.Evaluate(expressions.expression()), ";");
  }

  /** Returns the number of tokens in the pragmas and attributes that come next. */
  private int hintsAhead() {
    int ahead = 0;
    while (in.peek(ahead).kind() == Token.Kind.PRAGMA || TypeParser.isAttribute(in.peek(ahead))) {
      Stmt.Pragma next = new Stmt.Pragma(in.peek(ahead).text(), in.peek(ahead).at());
      if (next.text().startsWith("OPENCL") || next.isOnArithmetic() || ahead > Limits.NESTING) {
        break;
      }
      if (in.peek(ahead++).kind() != Token.Kind.PRAGMA) {
        int depth = 0;
        do {
          Token token = in.peek(ahead++);
          depth +=
              token.is("(") ? 1 : token.is(")") ? -1 : token.kind() == Token.Kind.END ? -depth : 0;
        } while (depth > 0);
      }
    }
    return ahead;
  }

  private Stmt hintedLoop() {
    List<String> hints = new ArrayList<>();
    while (hintsAhead() > 0) {
      hints.add(
          in.peek().kind() == Token.Kind.PRAGMA
              ? "#pragma " + LoopPragmas.withNumbers(in.take(), scopes)
              : Printer.attributes(types.attributes()).strip());
    }
    return scopes.inner(this::loop).withHints(hints);
  }

  private Stmt selection() {
    Token keyword = in.take();
    Expr value = parenthesised();
    Stmt.Block body = substatement();
    return keyword.is("switch")
        ? new Stmt.Switch(value, body, keyword.at())
        : new Stmt.If(
            value,
            body,
            in.accept("else") ? substatement() : Stmt.nothing().asBlock(),
            keyword.at());
  }

  private Stmt.Loop loop() {
    Token keyword = in.take();
    if (keyword.is("while")) {
      return new Stmt.Loop(
          List.of(), parenthesised(), null, substatement(), false, List.of(), keyword.at());
    }
    if (keyword.is("do")) {
      Stmt.Block body = substatement();
      in.expect("while");
      return ended(
          new Stmt.Loop(List.of(), parenthesised(), null, body, true, List.of(), keyword.at()),
          ";");
    }
    in.expect("(");
    List<Stmt> start = new ArrayList<>();
    if (!in.accept(";")) {
      simple().addTo(start);
    }
    return new Stmt.Loop(
        start,
        optionalUpTo(";"),
        optionalUpTo(")"),
        substatement(),
        false,
        List.of(),
        keyword.at());
  }

  private @Nullable Expr optionalUpTo(String close) {
    return in.accept(close) ? null : ended(expressions.expression(), close);
  }

  private Expr parenthesised() {
    in.expect("(");
    return ended(expressions.expression(), ")");
  }

  private <T> T ended(T node, String close) {
    in.expect(close);
    return node;
  }
}
