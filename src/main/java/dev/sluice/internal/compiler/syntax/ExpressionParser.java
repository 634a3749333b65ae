package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/** Parses expressions and initialisers. */
final class ExpressionParser {

  private static final Set<String> KEYWORDS =
      Builtins.words(
          "if else for while do switch case default break continue return goto asm __asm __asm__"
              + " _Generic");

  private final Parser parser;
  private final Cursor in;

  ExpressionParser(Parser parser) {
    this.parser = parser;
    in = parser.in;
  }

  Expr expression() {
    return in.nested(
        () -> {
          Expr left = assignment();
          while (in.peek().is(",")) {
            in.deepen(1);
            Position at = in.take().at();
            left = new Expr.Binary(Operator.COMMA, left, assignment(), at);
          }
          return left;
        });
  }

  Expr assignment() {
    Expr left = conditional();
    Operator op = Operator.assignment(in.peek().text());
    if (op == null) {
      return left;
    }
    Position at = in.take().at();
    return new Expr.Assign(op, left, in.nested(this::assignment), at);
  }

  Expr conditional() {
    Expr condition = in.nested(() -> binary(1));
    if (!in.peek().is("?")) {
      return condition;
    }
    Position at = in.take().at();
    if (in.accept(":")) {
      return orElse(condition, in.nested(this::conditional), at);
    }
    Expr then = expression();
    in.expect(":");
    return new Expr.Conditional(condition, then, in.nested(this::conditional), at);
  }

  /** GNU's {@code a ?: b} evaluates {@code a} once. A constant must stay one. */
  private Expr orElse(Expr first, Expr otherwise, Position at) {
    if (parser.scopes.atTop() || Constants.value(first).isPresent()) {
      return new Expr.Conditional(first, first, otherwise, at);
    }
    Type type = Types.value(Types.asWritten(first));
    Variable held =
        Variable.automatic("sluice_first", type.equals(Type.UNKNOWN) ? Type.DEDUCED : type);
    Expr choice = new Expr.Conditional(held.ref(), held.ref(), otherwise, at);
    return new Expr.Statements(
        new Stmt.Block(List.of(new Stmt.Declare(held, first, at), new Stmt.Evaluate(choice)), at),
        at);
  }

  /** Parses an expression that a {@code >} ends. */
  Expr beforeAngle() {
    return in.nested(() -> binary(Operator.SHIFT_LEFT.precedence()));
  }

  private Expr binary(int least) {
    Expr left = in.nested(this::unary);
    while (true) {
      Operator op = Operator.infix(in.peek().text());
      if (op == null || op.precedence() < least) {
        return left;
      }
      in.deepen(1);
      Position at = in.take().at();
      left = new Expr.Binary(op, left, in.nested(() -> binary(op.precedence() + 1)), at);
    }
  }

  private Expr unary() {
    Token token = in.peek();
    Position at = token.at();
    if (token.is("++") || token.is("--")) {
      return new Expr.Step(step(), true, in.nested(this::unary), at);
    }
    Operator prefix = Operator.prefix(token.text());
    if (prefix != null) {
      in.take();
      return new Expr.Unary(prefix, in.nested(this::unary), at);
    }
    if (in.accept("__extension__")) {
      return in.nested(this::unary);
    }
    Operator query = Operator.query(token.text());
    if (query != null) {
      return query(query, in.take().at());
    }
    if (!startsCast()) {
      return postfix(primary());
    }
    Type type = parenthesisedType();
    if (in.peek().is("{")) {
      return compoundLiteral(type, at);
    }
    if (type.lanes() > 1 && in.peek().is("(") && !startsCast() && !in.peek(1).is("{")) {
      in.take();
      List<Expr> parts = in.list(")", this::assignment);
      return parts.size() == 1
          ? ofOnePart(type, parts.get(0), at)
          : postfix(new Expr.VectorOf(type, parts, at));
    }
    return new Expr.Cast(type, in.nested(this::unary), at);
  }

  /**
   * Clang takes {@code (float4)(v).x} for a component of a vector literal. Where the part cannot
   * make such a vector, as in {@code (float4)(p)[0]}, what follows belongs to the operand of a
   * cast.
   */
  private Expr ofOnePart(Type vector, Expr part, Position at) {
    Type own = Types.of(part);
    if (own.isStruct() || Types.isAddress(own) || (own.lanes() > 1 && !Types.same(own, vector))) {
      return new Expr.Cast(vector, postfix(part), at);
    }
    // A part of an unknown type may be a bool, which a cast would turn into -1.
    boolean repeats = own.lanes() == 1;
    return postfix(
        repeats ? new Expr.VectorOf(vector, List.of(part), at) : new Expr.Cast(vector, part, at));
  }

  private Expr compoundLiteral(Type type, Position at) {
    Expr braces = initialiser();
    return postfix(new Expr.Cast(Initialisers.completed(type, braces), braces, at));
  }

  private Operator step() {
    return in.take().is("++") ? Operator.ADD : Operator.SUBTRACT;
  }

  private boolean startsCast() {
    return in.peek().is("(") && parser.types.startsType(1);
  }

  private Type parenthesisedType() {
    in.expect("(");
    Type type = parser.types.typeName();
    in.expect(")");
    return type;
  }

  /**
   * The query of an object becomes one of its type, so that it holds wherever a pass moves the
   * object.
   */
  private Expr query(Operator op, Position at) {
    if (startsCast()) {
      Type type = parenthesisedType();
      return in.peek().is("{")
          ? new Expr.ValueQuery(op, compoundLiteral(type, at), at)
          : new Expr.TypeQuery(op, type, at);
    }
    Expr operand = in.nested(this::unary);
    boolean object =
        operand instanceof Expr.Ref
            || operand instanceof Expr.Index
            || operand instanceof Expr.Member
            || (operand instanceof Expr.Unary unary && unary.op() == Operator.DEREFERENCE);
    Type type = Types.asWritten(operand);
    if (!object && !Types.same(type, Types.of(operand))) {
      return new Expr.TypeQuery(op, type, at);
    }
    // The alignment of an object may differ from that of its type.
    return object && op != Operator.ALIGN_OF && Layout.of(type).isPresent()
        ? new Expr.TypeQuery(op, type.unqualified(), at)
        : new Expr.ValueQuery(op, operand, at);
  }

  /** C lets {@code p[i]} be written {@code i[p]}. In the tree, the address is always the base. */
  private static Expr element(Expr outside, Expr inside) {
    return Types.isAddress(Types.of(inside))
        ? new Expr.Index(inside, outside, outside.at())
        : new Expr.Index(outside, inside, outside.at());
  }

  private Expr postfix(Expr start) {
    Expr expr = start;
    while (true) {
      Position at = in.peek().at();
      if (in.accept("[")) {
        expr = element(expr, expression());
        in.expect("]");
      } else if (in.accept("(")) {
        List<Expr> arguments = in.list(")", this::assignment);
        expr =
            expr instanceof Expr.Name name
                ? parser.overloads.call(name.text(), arguments, expr.at())
                : new Expr.Invoke(expr, arguments, at);
      } else if (in.accept(".")) {
        expr = new Expr.Member(expr, parser.name(), expr.at());
      } else if (in.accept("->")) {
        expr =
            new Expr.Member(
                new Expr.Unary(Operator.DEREFERENCE, expr, at), parser.name(), expr.at());
      } else if (in.peek().is("++") || in.peek().is("--")) {
        expr = new Expr.Step(step(), false, expr, at);
      } else {
        return expr;
      }
      in.deepen(1);
    }
  }

  private Expr primary() {
    Token token = in.peek();
    Position at = token.at();
    if (token.kind() == Token.Kind.NUMBER || token.kind() == Token.Kind.CHARACTER) {
      return new Expr.Literal(in.take().text(), at);
    }
    if (token.kind() == Token.Kind.STRING) {
      StringJoiner text = new StringJoiner(" ");
      while (in.peek().kind() == Token.Kind.STRING) {
        text.add(in.take().text());
      }
      return new Expr.Literal(text.toString(), at);
    }
    if (in.accept("(")) {
      Expr inner = in.peek().is("{") ? new Expr.Statements(parser.block(), at) : expression();
      in.expect(")");
      return inner;
    }
    if (in.accept("^")) {
      return closure(at);
    }
    if (token.kind() != Token.Kind.WORD
        || KEYWORDS.contains(token.text())
        || parser.types.startsType(0)) {
      throw in.expected("an expression");
    }
    Object meaning = parser.scopes.find(in.take().text());
    if (meaning instanceof Variable variable) {
      return new Expr.Ref(variable, at);
    }
    return meaning instanceof Expr spliced
        ? spliced
        : new Expr.Name(meaning instanceof String spliced ? spliced : token.text(), at);
  }

  private Expr closure(Position at) {
    Type written =
        parser.types.startsType(0)
            ? parser.types.typeName()
            : in.peek().is("(")
                ? parser.types.declarators.parameters().apply(Type.UNKNOWN)
                : Type.UNKNOWN;
    Type.Signature signature =
        written instanceof Type.Signature given
            ? given
            : new Type.Signature(written, List.of(), false);
    Stmt.Block body = parser.body(signature.parameters(), signature.result());
    Type result = signature.result();
    if (result.equals(Type.UNKNOWN)) {
      List<Expr> values = new ArrayList<>();
      body.descend(
          node -> {
            if (node instanceof Stmt.Return exit && exit.value() != null) {
              values.add(exit.value());
            }
            return node instanceof Stmt;
          });
      result = values.isEmpty() ? Type.Scalar.VOID : Types.value(Types.asWritten(values.get(0)));
    }
    return new Expr.Closure(new Type.Signature(result, signature.parameters(), false), body, at);
  }

  Expr initialiser() {
    Position at = in.peek().at();
    return in.accept("{")
        ? new Expr.Braces(in.nested(() -> in.list("}", this::item)), at)
        : assignment();
  }

  private Expr item() {
    Position at = in.peek().at();
    List<Expr> path = new ArrayList<>();
    while (in.peek().is(".") || in.peek().is("[")) {
      if (in.take().is(".")) {
        path.add(new Expr.Name(parser.name(), at));
      } else {
        Expr index = conditional();
        path.add(index instanceof Expr.Name ? new Expr.Unary(Operator.PLUS, index, at) : index);
        in.expect("]");
      }
    }
    if (path.isEmpty()) {
      return initialiser();
    }
    in.expect("=");
    return new Expr.Designated(path, initialiser(), at);
  }
}
