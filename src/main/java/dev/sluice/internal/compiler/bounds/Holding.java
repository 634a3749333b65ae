package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A pass that holds values in temporaries, so that it can test them and evaluate them once. */
abstract class Holding extends Rewriter {
  /**
   * The temporaries of one statement stand just before it, so that none seems to live across a
   * barrier.
   */
  private List<Stmt> ofStatement = new ArrayList<>();

  /** A driver may need the values of these, for the length of an array or for a case. */
  private final Set<Variable> constants = new HashSet<>();

  /** Rewrites a statement, and may ask for temporaries. */
  abstract Stmt rewritten(Stmt stmt);

  @Override
  public final Stmt stmt(Stmt stmt) {
    if (stmt instanceof Stmt.Declare declare && isConstant(declare)) {
      constants.add(declare.variable());
      return stmt;
    }
    if (stmt instanceof Stmt.Case
        || (stmt instanceof Stmt.Declare declare && !declare.variable().isPerCall())) {
      return stmt;
    }
    List<Stmt> outer = ofStatement;
    ofStatement = new ArrayList<>();
    Stmt done = rewritten(stmt);
    List<Stmt> own = ofStatement;
    ofStatement = outer;
    return own.isEmpty() ? done : Stmt.of(Generated.concat(own, List.of(done)));
  }

  private boolean isConstant(Stmt.Declare declare) {
    Type type = declare.variable().type();
    Expr initial = declare.initial();
    return type.has("const")
        && type.bare() instanceof Type.Scalar
        && initial != null
        && Uses.isArithmetic(initial)
        && !initial.contains(Expr.Call.class::isInstance)
        && initial.variables().stream()
            .allMatch(
                own ->
                    constants.contains(own)
                        || own.type().space() == Space.CONSTANT
                        || own.constant().isPresent());
  }

  final Variable temporary(Type type) {
    Variable variable = Variable.automatic("sluice_held", Types.value(type));
    ofStatement.add(new Stmt.Declare(variable, null));
    return variable;
  }

  /** Adds a step that evaluates a value, and returns what stands for it afterwards. */
  Expr held(Expr value, Type type, List<Expr> steps) {
    if (Constants.value(value).isPresent() && !type.isPointer()) {
      return value;
    }
    Variable variable = temporary(type);
    steps.add(new Expr.Assign(Operator.ASSIGN, variable.ref(), value, value.at()));
    return variable.ref();
  }
}
