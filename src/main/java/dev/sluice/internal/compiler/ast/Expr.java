package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.Optional;

/** An expression. The tree has no parentheses, and {@code p->x} is {@code (*p).x}. */
public sealed interface Expr extends Node {
  @Override
  Expr map(Rewriter r);

  /** A number, a character or adjacent strings, as spelled. */
  record Literal(String text, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return this;
    }
  }

  /** A use of a declared name. */
  record Ref(Variable variable, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Ref(r.variable(variable), at);
    }
  }

  /**
   * A name that the source does not declare: a built-in constant, or a mistake for the driver to
   * report.
   */
  record Name(String text, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return this;
    }
  }

  /** One of {@code + - ! ~ * &} before its operand. */
  record Unary(Operator op, Expr operand, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Unary(op, r.expr(operand), at);
    }
  }

  /** {@code ++}, which adds, or {@code --}. */
  record Step(Operator op, boolean prefix, Expr target, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Step(op, prefix, r.expr(target), at);
    }
  }

  /** An operator between two operands, the comma and the lazy ones included. */
  record Binary(Operator op, Expr left, Expr right, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Binary(op, r.expr(left), r.expr(right), at);
    }
  }

  /** {@code =}, or a compound assignment such as {@code +=}. */
  record Assign(Operator op, Expr target, Expr value, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Assign(op, r.expr(target), r.expr(value), at);
    }
  }

  /** {@code ?:}. */
  record Conditional(Expr condition, Expr then, Expr otherwise, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Conditional(r.expr(condition), r.expr(then), r.expr(otherwise), at);
    }
  }

  /** A cast, or a compound literal where the operand is in braces. */
  record Cast(Type type, Expr operand, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Cast(r.type(type), r.expr(operand), at);
    }
  }

  /** A vector made of parts, as in {@code (float4)(a, b)}. */
  record VectorOf(Type type, List<Expr> parts, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new VectorOf(r.type(type), r.exprs(parts), at);
    }
  }

  /** An initialiser in braces. */
  record Braces(List<Expr> items, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Braces(r.exprs(items), at);
    }
  }

  /**
   * An item in braces that names its place. A {@link Name} in the path is a field; anything else is
   * an index.
   */
  record Designated(List<Expr> path, Expr value, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Designated(r.exprs(path), r.expr(value), at);
    }
  }

  /** A call by name. The result type is UNKNOWN unless the source declares the function. */
  record Call(String name, BuiltIn builtIn, List<Expr> arguments, Type result, Position at)
      implements Expr {
    /** Makes a call of a built-in function, or of one that Sluice adds. */
    public Call(String name, List<Expr> arguments, Type result, Position at) {
      this(name, BuiltIn.named(name), arguments, result, at);
    }

    @Override
    public Expr map(Rewriter r) {
      return new Call(name, builtIn, r.exprs(arguments), r.type(result), at);
    }

    public Call with(String newName, List<Expr> newArguments) {
      return new Call(
          newName,
          builtIn == BuiltIn.NONE ? builtIn : BuiltIn.named(newName),
          List.copyOf(newArguments),
          result,
          at);
    }

    /** Returns an argument that the function must have. */
    public Expr argument(int index) {
      if (index < 0 || index >= arguments.size()) {
        throw at.error("too few arguments to '" + name + "'");
      }
      return arguments.get(index);
    }
  }

  /** A call of a block. */
  record Invoke(Expr block, List<Expr> arguments, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Invoke(r.expr(block), r.exprs(arguments), at);
    }
  }

  /** {@code base[index]}. */
  record Index(Expr base, Expr index, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Index(r.expr(base), r.expr(index), at);
    }
  }

  /** A field of a struct, or components of a vector. */
  record Member(Expr base, String name, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Member(r.expr(base), name, at);
    }
  }

  /** {@code sizeof}, {@code __alignof__} or {@code vec_step} of a type. */
  record TypeQuery(Operator op, Type type, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new TypeQuery(op, r.type(type), at);
    }
  }

  /**
   * The same of an expression whose type only the driver knows. The expression is not evaluated.
   */
  record ValueQuery(Operator op, Expr operand, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new ValueQuery(op, r.expr(operand), at);
    }
  }

  /** A block literal, {@code ^{...}}. */
  record Closure(Type.Signature signature, Stmt.Block body, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      List<Variable> parameters = signature.parameters().stream().map(r::declare).toList();
      return new Closure(
          new Type.Signature(r.type(signature.result()), parameters, false), r.block(body), at);
    }
  }

  /** GNU's statement expression, whose value is that of its last statement. */
  record Statements(Stmt.Block body, Position at) implements Expr {
    @Override
    public Expr map(Rewriter r) {
      return new Statements(r.block(body), at);
    }
  }

  /** Returns what this expression assigns to or steps, if it does. */
  default Optional<Expr> written() {
    return Optional.ofNullable(
        this instanceof Assign assign
            ? assign.target()
            : this instanceof Step step ? step.target() : null);
  }

  default boolean refersTo(Variable variable) {
    return this instanceof Ref ref && ref.variable() == variable;
  }

  static Expr number(long value) {
    if (value == Long.MIN_VALUE) {
      return new Cast(
          Type.Scalar.LONG,
          new Literal("0x8000000000000000UL", Position.GENERATED),
          Position.GENERATED);
    }
    return value < 0
        ? new Unary(Operator.NEGATE, number(-value), Position.GENERATED)
        : new Literal(Long.toString(value), Position.GENERATED);
  }
}
