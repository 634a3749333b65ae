package dev.sluice.internal.compiler.ast;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The walker that all passes share. By default it copies a tree; a pass overrides what it changes.
 */
public class Rewriter {
  private final Map<Variable, Variable> replaced = new HashMap<>();

  public Expr expr(Expr expr) {
    return expr.map(this);
  }

  public Stmt stmt(Stmt stmt) {
    return stmt.map(this);
  }

  /** Rewrites a type that stands in an expression or is a routine's result. */
  public Type type(Type type) {
    return type;
  }

  /** Returns what takes the place of a variable, from its declaration on. */
  protected Variable declared(Variable variable) {
    return variable;
  }

  public final Variable declare(Variable variable) {
    Variable result = replaced.containsKey(variable) ? variable(variable) : declared(variable);
    if (result != variable) {
      replaced.put(variable, result);
    }
    return result;
  }

  public final Variable variable(Variable variable) {
    return replaced.getOrDefault(variable, variable);
  }

  public Routine routine(Routine routine) {
    List<Variable> parameters = routine.parameters().stream().map(this::declare).toList();
    return routine
        .withSignature(routine.name(), type(routine.result()), parameters)
        .withBody(block(routine.body()));
  }

  public final Unit unit(Unit unit) {
    List<Unit.Item> items = new ArrayList<>();
    for (Unit.Item item : unit.items()) {
      items.add(
          item instanceof Routine routine
              ? routine(routine)
              : item instanceof Stmt.Declare global ? global.map(this) : item);
    }
    return new Unit(items);
  }

  public final Stmt.Block block(Stmt.Block block) {
    return stmt(block).asBlock();
  }

  public final List<Expr> exprs(List<Expr> exprs) {
    List<Expr> result = new ArrayList<>(exprs.size());
    for (Expr expr : exprs) {
      result.add(expr(expr));
    }
    return result;
  }

  public final @Nullable Expr optional(@Nullable Expr expr) {
    return expr == null ? null : expr(expr);
  }

  /** Returns a rewriter that offers each expression to a rule, operands first. */
  public static Rewriter bottomUp(UnaryOperator<Expr> rule) {
    return new Rewriter() {
      @Override
      public Expr expr(Expr expr) {
        return rule.apply(expr.map(this));
      }
    };
  }

  /** Returns a rewriter whose copies declare variables of their own. */
  public static Rewriter withFreshVariables() {
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return variable.copy(variable.type(), variable.kind());
      }
    };
  }

  /** Returns a rewriter that puts expressions in the place of variables. */
  public static Rewriter substituting(Map<Variable, ? extends Expr> values) {
    return bottomUp(
        expr ->
            expr instanceof Expr.Ref ref && values.containsKey(ref.variable())
                ? requireNonNull(values.get(ref.variable()))
                : expr);
  }
}
