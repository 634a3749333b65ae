package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Spells out the initialisers that go back into a part which has already had its braces. NVIDIA's
 * compiler refuses them, or crashes.
 *
 * <pre>
 * int a[2][2] = {[0] = {1, 2}, [0][1] = 3};    =>    int a[2][2] = {[0][0] = 1, [0][1] = 3};
 * </pre>
 */
public final class OverridingInitialisers extends Rewriter {
  private boolean hasChanged;

  private OverridingInitialisers() {}

  /** Returns the same unit if it has none. */
  public static Unit flattened(Unit unit) {
    OverridingInitialisers pass = new OverridingInitialisers();
    List<Unit.Item> items =
        pass.unit(unit).items().stream()
            .map(item -> item instanceof Stmt.Declare global ? pass.flat(global) : item)
            .toList();
    return pass.hasChanged ? new Unit(items) : unit;
  }

  @Override
  public Stmt stmt(Stmt original) {
    Stmt stmt = original.map(this);
    return stmt instanceof Stmt.Declare declare ? flat(declare) : stmt;
  }

  @Override
  public Expr expr(Expr original) {
    Expr expr = original.map(this);
    return expr instanceof Expr.Cast literal && literal.operand() instanceof Expr.Braces braces
        ? new Expr.Cast(literal.type(), flat(literal.type(), braces), literal.at())
        : expr;
  }

  private Stmt.Declare flat(Stmt.Declare declare) {
    return declare.initial() instanceof Expr.Braces braces
        ? new Stmt.Declare(
            declare.variable(), flat(declare.variable().type(), braces), declare.at())
        : declare;
  }

  private Expr flat(Type type, Expr.Braces braces) {
    if (!braces.contains(Expr.Designated.class::isInstance)) {
      return braces;
    }
    Optional<List<Initialisers.Part>> parts =
        Initialisers.partsIfReopened(Variable.automatic("whole", type).ref(), braces);
    hasChanged |= parts.isPresent();
    return parts
        .<Expr>map(all -> new Expr.Braces(all.stream().map(this::item).toList(), braces.at()))
        .orElse(braces);
  }

  private Expr item(Initialisers.Part part) {
    List<Expr> path = new ArrayList<>();
    for (Expr place = part.place(); !(place instanceof Expr.Ref); ) {
      if (place instanceof Expr.Index element) {
        path.add(0, element.index());
        place = element.base();
      } else {
        Expr.Member field = (Expr.Member) place;
        path.add(0, new Expr.Name(field.name(), field.at()));
        place = field.base();
      }
    }
    return new Expr.Designated(path, part.value(), part.value().at());
  }
}
