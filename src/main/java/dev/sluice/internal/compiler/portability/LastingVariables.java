package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Moves the constants and static variables of functions to program scope. A const variable of the
 * function that their initialisers name gets a copy there.
 *
 * <pre>
 * void f() {                          constant float sluice_h_0 = 0.5f;
 *   const float h = 0.5f;       =>    constant float l_sluice0 = sluice_h_0 * 4;
 *   constant float l = h * 4;         void f() { const float h = 0.5f;
 * </pre>
 *
 * <p>Nothing can save or assign a sampler, so those move too, or give way to the sampler that they
 * are set from.
 */
final class LastingVariables extends Rewriter {
  private final List<Unit.Item> items = new ArrayList<>();
  private final Map<Variable, Expr> initials = new HashMap<>();
  private final Map<Variable, Variable> copies = new HashMap<>();
  private final Map<Variable, Expr> samplers = new HashMap<>();

  private LastingVariables() {}

  static Unit outside(Unit unit) {
    LastingVariables pass = new LastingVariables();
    for (Unit.Item item : unit.items()) {
      Unit.Item rewritten = item instanceof Routine routine ? pass.routine(routine) : item;
      pass.items.add(rewritten);
    }
    return new Unit(pass.items);
  }

  private static boolean lasts(Variable variable) {
    return variable.kind() == Variable.Kind.STATIC
        || (variable.kind() == Variable.Kind.AUTOMATIC
            && variable.type().space() == Space.CONSTANT);
  }

  private Variable atProgramScope(Variable variable) {
    return variable.renamed(variable.name() + "_sluice" + items.size(), Variable.Kind.PROGRAM);
  }

  @Override
  protected Variable declared(Variable variable) {
    return lasts(variable) ? atProgramScope(variable) : variable;
  }

  @Override
  public Expr expr(Expr expr) {
    Expr sampler = expr instanceof Expr.Ref ref ? samplers.get(ref.variable()) : null;
    return sampler == null ? expr.map(this) : sampler;
  }

  private Expr lastingSampler(Variable variable, Expr initial) {
    if (Types.of(initial).isSampler()) {
      return initial;
    }
    Type type = variable.type().unqualified().qualified(Space.NONE, Set.of("const"));
    Variable moved = atProgramScope(variable.copy(type, variable.kind()));
    items.add(new Stmt.Declare(moved, new Initialiser().expr(initial), variable.at()));
    return moved.ref();
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    if (!(stmt instanceof Stmt.Declare original)) {
      return stmt.map(this);
    }
    Stmt.Declare declare = original.map(this);
    if (lasts(original.variable())) {
      Stmt.Declare moved = declare.map(new Initialiser());
      items.add(moved);
      return Stmt.nothing();
    }
    Expr initial = declare.initial();
    if (initial != null && declare.variable().type().isSampler() && !Uses.acts(initial)) {
      samplers.put(declare.variable(), lastingSampler(declare.variable(), initial));
      return Stmt.nothing();
    }
    if (initial != null && declare.variable().type().innermost().has("const")) {
      initials.put(declare.variable(), initial);
    }
    return declare;
  }

  /** Frees an initialiser of its function's variables. */
  private final class Initialiser extends Rewriter {
    @Override
    public Expr expr(Expr expr) {
      if (expr instanceof Expr.ValueQuery query
          && query.op() != Operator.ALIGN_OF
          && query.variables().stream().anyMatch(Variable::isPerCall)
          && Layout.of(Types.of(query.operand())).isPresent()) {
        return new Expr.TypeQuery(query.op(), Types.of(query.operand()).unqualified(), query.at());
      }
      return expr instanceof Expr.Ref ref && ref.variable().isPerCall()
          ? ref.variable().constant().orElseGet(() -> copy(ref).ref())
          : expr.map(this);
    }

    private Variable copy(Expr.Ref ref) {
      Variable variable = ref.variable();
      Variable copy = copies.get(variable);
      if (copy == null) {
        Expr initial = initials.remove(variable);
        if (initial == null) {
          throw ref.at()
              .error(
                  "a constant or static variable cannot start from '"
                      + variable.name()
                      + "', which is no constant");
        }
        Expr free = expr(initial);
        copy =
            variable
                .copy(variable.type().unqualified().in(Space.CONSTANT), variable.kind())
                .renamed("sluice_" + variable.name() + "_" + items.size(), Variable.Kind.PROGRAM);
        items.add(new Stmt.Declare(copy, free, variable.at()));
        copies.put(variable, copy);
      }
      return copy;
    }
  }
}
