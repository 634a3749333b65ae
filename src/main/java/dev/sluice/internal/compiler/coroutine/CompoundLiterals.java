package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Gives a variable to each compound literal that a pointer may lead to, so that it can move into a
 * frame like any other.
 *
 * <pre>
 * f(&amp;(P){1, 2});    =&gt;    P literal; ... f(&amp;*({ literal = (P){1, 2}; &amp;literal; }));
 * </pre>
 */
public final class CompoundLiterals extends Rewriter {
  private final Set<Expr> addressed = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<Stmt> declarations = new ArrayList<>();

  private CompoundLiterals() {}

  public static Routine named(Routine routine) {
    return routine.definition() == null ? routine : routine.withBody(named(routine.body()));
  }

  static Stmt.Block named(Stmt.Block code) {
    CompoundLiterals pass = new CompoundLiterals();
    Stmt.Block body = pass.block(code);
    return pass.declarations.isEmpty()
        ? code
        : Stmt.of(Generated.concat(pass.declarations, body.statements())).asBlock();
  }

  @Override
  public Expr expr(Expr original) {
    // A block literal cannot change a variable outside it.
    if (original instanceof Expr.ValueQuery || original instanceof Expr.Closure) {
      return original;
    }
    if (original instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
      addressed.add(whole(address.operand()));
    } else if ((original instanceof Expr.Member || original instanceof Expr.Cast)
        && Types.of(original).isArray()) {
      addressed.add(whole(original));
    }
    Expr expr = original.map(this);
    if (!(expr instanceof Expr.Cast literal
        && literal.operand() instanceof Expr.Braces braces
        && addressed.contains(original))) {
      return expr;
    }
    Position at = literal.at();
    Variable variable = Variable.automatic("sluice_literal", literal.type().unqualified());
    declarations.add(new Stmt.Declare(variable, null, at));
    return Quote.expr(
        at, "*({ $0 &$1; })", Residents.privateInitialisation(variable, braces, at), variable);
  }

  private static Expr whole(Expr part) {
    return part instanceof Expr.Member member ? whole(member.base()) : part;
  }
}
