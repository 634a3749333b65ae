package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.HashMap;
import java.util.Map;

/**
 * Frees the constants in types and attributes of the variables that they name. Types move to the
 * top of the program and variables change their names, so such a name could mean something else.
 *
 * <pre>
 * const int k = 3;
 * int a[k * (int)M_PI_F + sizeof(x + 1)];    =&gt;    int a[(int)3 * (int)M_PI_F + sizeof(float)];
 * </pre>
 */
final class FreeConstants {
  /** A chain of constants that each name the one before twice would double with every link. */
  private static final int MOST_REPLACED = 1_000;

  private final Map<Variable, Expr> initials = new HashMap<>();

  void note(Variable variable, Expr initial) {
    Type type = variable.type();
    if ((type.has("const") || type.space() == Space.CONSTANT) && !type.has("volatile")) {
      initials.put(variable, initial);
    }
  }

  /** Returns the same expression if it needs the value of a variable that is no constant. */
  Expr of(Expr expr) {
    Replacement replacement = new Replacement();
    Expr free = replacement.expr(expr);
    return replacement.varies ? expr : free;
  }

  private final class Replacement extends Rewriter {
    private int replaced;
    private boolean varies;

    @Override
    public Expr expr(Expr expr) {
      if (expr instanceof Expr.ValueQuery query) {
        Type type = Types.whole(query.operand());
        return query.op() != Operator.ALIGN_OF && Layout.of(type).isPresent()
            ? new Expr.TypeQuery(query.op(), type.unqualified(), query.at())
            : bottomUp(part -> part instanceof Expr.Ref ref ? standIn(ref, query) : part)
                .expr(query);
      }
      if (!(expr instanceof Expr.Ref ref)) {
        return expr.map(this);
      }
      Variable variable = ref.variable();
      if (variable.kind() == Variable.Kind.ENUM_CONSTANT) {
        return ref;
      }
      Expr initial = variable.constant().orElse(initials.get(variable));
      varies |= initial == null;
      if (initial == null || varies) {
        return ref;
      }
      if (++replaced > MOST_REPLACED) {
        throw unknown(ref);
      }
      return new Expr.Cast(variable.type().unqualified(), expr(initial), ref.at());
    }
  }

  /** Returns an object of a variable's type, for an expression that is not evaluated. */
  private static Expr standIn(Expr.Ref ref, Expr.ValueQuery query) {
    Variable variable = ref.variable();
    if (variable.kind() == Variable.Kind.ENUM_CONSTANT) {
      return ref;
    }
    if (query.op() == Operator.ALIGN_OF && !variable.attributes().isEmpty()) {
      throw unknown(ref);
    }
    Expr pointer = new Expr.Cast(new Type.Pointer(variable.type()), Expr.number(0), ref.at());
    return new Expr.Unary(Operator.DEREFERENCE, pointer, ref.at());
  }

  private static RuntimeException unknown(Expr.Ref ref) {
    return ref.at()
        .error("Sluice cannot work out this constant from '" + ref.variable().name() + "'");
  }
}
