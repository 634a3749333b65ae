package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** An expression or a statement. Nodes are immutable. */
public sealed interface Node permits Expr, Stmt {
  Position at();

  /** Returns a node like this one, whose direct parts went through the rewriter in source order. */
  Node map(Rewriter rewriter);

  /** Visits this node and all below it, parents first. */
  default void walk(Consumer<Node> visitor) {
    descend(
        node -> {
          visitor.accept(node);
          return true;
        });
  }

  /** Visits nodes, parents first, and goes below those for which the visitor returns true. */
  default void descend(Predicate<Node> visitor) {
    if (!visitor.test(this)) {
      return;
    }
    map(
        new Rewriter() {
          @Override
          public Expr expr(Expr expr) {
            if (visitor.test(expr)) {
              expr.map(this);
            }
            return expr;
          }

          @Override
          public Stmt stmt(Stmt stmt) {
            if (visitor.test(stmt)) {
              stmt.map(this);
            }
            return stmt;
          }
        });
  }

  /** Returns this node and those below it that are of a class, in source order. */
  default <T extends Node> List<T> all(Class<T> kind) {
    List<T> found = new ArrayList<>();
    walk(
        node -> {
          if (kind.isInstance(node)) {
            found.add(kind.cast(node));
          }
        });
    return found;
  }

  /** Returns whether this is a call of a built-in function. */
  default boolean is(BuiltIn function) {
    return this instanceof Expr.Call call && call.builtIn() == function;
  }

  default boolean is(BuiltIn.Family family) {
    return this instanceof Expr.Call call && call.builtIn().family() == family;
  }

  default boolean contains(Predicate<Node> wanted) {
    boolean[] found = {false};
    descend(
        node -> {
          found[0] = found[0] || wanted.test(node);
          return !found[0];
        });
    return found[0];
  }

  /** Returns the variables that are used at or below this node, in source order. */
  default Set<Variable> variables() {
    Set<Variable> used = new LinkedHashSet<>();
    all(Expr.Ref.class).forEach(ref -> used.add(ref.variable()));
    return used;
  }
}
