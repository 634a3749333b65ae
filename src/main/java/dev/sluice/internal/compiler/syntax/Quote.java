package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.source.Lexer;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Builds trees from fragments of OpenCL C, so that a pass shows the code that it makes. {@code $0},
 * {@code $1} and so on stand for expressions, variables, numbers, types, statements, or names given
 * as strings.
 */
public final class Quote {
  private Quote() {}

  public static Expr expr(Position at, String code, Object... parts) {
    return parser(at, code, parts).wholeExpression();
  }

  public static Stmt stmt(Position at, String code, Object... parts) {
    Parser parser = parser(at, code, parts);
    return new Stmt.Several(parser.scopes.inner(parser::statements), at);
  }

  static Parser parser(Position at, String code, Object... parts) {
    List<Token> tokens = new ArrayList<>();
    Lexer.tokens(SourceFile.of("<quote>", code))
        .forEach(token -> tokens.add(token.moved(at, true, Set.of())));
    tokens.add(new Token(Token.Kind.END, "", at));
    Parser parser = new Parser(tokens);
    for (int i = 0; i < parts.length; i++) {
      parser.scopes.define(
          "$" + i, parts[i] instanceof Number number ? Expr.number(number.longValue()) : parts[i]);
    }
    return parser;
  }
}
