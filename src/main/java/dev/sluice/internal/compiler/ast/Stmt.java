package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement. Labels and cases are statements of their own, before what they mark. */
public sealed interface Stmt extends Node {
  @Override
  Stmt map(Rewriter r);

  /** Statements in braces. */
  record Block(List<Stmt> statements, Position at) implements Stmt {
    @Override
    public Block map(Rewriter r) {
      List<Stmt> result = new ArrayList<>();
      for (Stmt statement : statements) {
        r.stmt(statement).addTo(result);
      }
      return new Block(result, at);
    }
  }

  /** Statements that take the place of one, with no scope of their own. */
  record Several(List<Stmt> statements, Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return new Several(new Block(statements, at).map(r).statements(), at);
    }
  }

  /** The declaration of one variable. */
  record Declare(Variable variable, @Nullable Expr initial, Position at)
      implements Stmt, Unit.Item {
    public Declare(Variable variable, @Nullable Expr initial) {
      this(variable, initial, variable.at());
    }

    @Override
    public Declare map(Rewriter r) {
      return new Declare(r.declare(variable), r.optional(initial), at);
    }
  }

  /** An expression that is evaluated for its effects. */
  record Evaluate(Expr expr) implements Stmt {
    @Override
    public Position at() {
      return expr.at();
    }

    @Override
    public Stmt map(Rewriter r) {
      return new Evaluate(r.expr(expr));
    }
  }

  /** {@code if}. Without {@code else}, the second block is empty. */
  record If(Expr condition, Block then, Block otherwise, Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return new If(r.expr(condition), r.block(then), r.block(otherwise), at);
    }
  }

  /**
   * {@code for}, {@code while} or {@code do}.
   *
   * @param hints the pragmas and attributes before it, each a line of source
   */
  record Loop(
      List<Stmt> start,
      @Nullable Expr condition,
      @Nullable Expr step,
      Block body,
      boolean bodyFirst,
      List<String> hints,
      Position at)
      implements Stmt {
    @Override
    public Loop map(Rewriter r) {
      return new Loop(
          new Block(start, at).map(r).statements(),
          r.optional(condition),
          r.optional(step),
          r.block(body),
          bodyFirst,
          hints,
          at);
    }

    public Loop withBody(Block newBody) {
      return new Loop(start, condition, step, newBody, bodyFirst, hints, at);
    }

    /** Returns a block of its start, and then the loop without that. */
    public Block withStartOutside() {
      List<Stmt> parts = new ArrayList<>(start);
      parts.add(new Loop(List.of(), condition, step, body, bodyFirst, hints, at));
      return new Block(parts, at);
    }

    public Loop withHints(List<String> newHints) {
      return new Loop(start, condition, step, body, bodyFirst, newHints, at);
    }
  }

  /** {@code switch}. */
  record Switch(Expr value, Block body, Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return new Switch(r.expr(value), r.block(body), at);
    }
  }

  /** {@code case}, or {@code default} where there is no value. */
  record Case(@Nullable Expr value, Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return new Case(r.optional(value), at);
    }
  }

  /** A label. */
  record Label(String name, Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return this;
    }
  }

  /** {@code goto}. */
  record Goto(String label, Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return this;
    }
  }

  /** {@code break}. */
  record Break(Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return this;
    }
  }

  /** {@code continue}. */
  record Continue(Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return this;
    }
  }

  /** {@code return}. */
  record Return(@Nullable Expr value, Position at) implements Stmt {
    @Override
    public Stmt map(Rewriter r) {
      return new Return(r.optional(value), at);
    }
  }

  /** A pragma that belongs to no loop. */
  record Pragma(String text, Position at) implements Stmt, Unit.Item {
    /** Returns whether it rules the floating-point arithmetic of the block that it opens. */
    public boolean isOnArithmetic() {
      return text.matches("(?:.*FP_CONTRACT|STDC|float_control|clang\\s+fp)\\b.*");
    }

    @Override
    public Stmt map(Rewriter r) {
      return this;
    }
  }

  /** Adds this statement to a list, or its parts if it is {@link Several}. */
  default void addTo(List<Stmt> list) {
    if (this instanceof Several several) {
      several.statements().forEach(statement -> statement.addTo(list));
    } else {
      list.add(this);
    }
  }

  default Block asBlock() {
    if (this instanceof Block block) {
      return block;
    }
    List<Stmt> list = new ArrayList<>();
    addTo(list);
    return new Block(list, at());
  }

  static Stmt of(List<? extends Stmt> statements) {
    return new Several(List.copyOf(statements), Position.GENERATED);
  }

  static Stmt nothing() {
    return of(List.of());
  }
}
