package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.List;

/**
 * Clears the bits of a shuffle's mask that OpenCL ignores. Intel's compiler uses all bits of a mask
 * that it can work out, and then gives any value.
 *
 * <pre>
 * shuffle(eight, mask)    =>    shuffle(eight, mask &amp; (uint)7)
 * </pre>
 */
public final class ShuffleMasks {
  private ShuffleMasks() {}

  /** Returns the same unit if it has no shuffle. */
  public static Unit trimmed(Unit unit) {
    return unit.reaching(ShuffleMasks::isShuffle).isEmpty()
        ? unit
        : Rewriter.bottomUp(expr -> isShuffle(expr) ? trimmed((Expr.Call) expr) : expr).unit(unit);
  }

  private static boolean isShuffle(Node node) {
    return node instanceof Expr.Call call
        && call.is(BuiltIn.SHUFFLE)
        && call.arguments().size() > 1
        && call.arguments().stream().allMatch(argument -> Types.of(argument).lanes() > 1);
  }

  private static Expr trimmed(Expr.Call call) {
    List<Expr> arguments = new ArrayList<>(call.arguments());
    Expr mask = arguments.remove(arguments.size() - 1);
    int choices = arguments.size() * Types.of(call.argument(0)).lanes();
    arguments.add(Quote.expr(mask.at(), "$0 & ($1)$2", mask, Types.of(mask).scalar(), choices - 1));
    return call.with(call.name(), arguments);
  }
}
