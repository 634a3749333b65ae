package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The lists for {@link PointerLookup} lie in private memory, so they reach neither a kernel that is
 * called nor a block that may be enqueued. Those start lists of their own, which lack what their
 * callers and parents can reach.
 */
final class InnerLists {
  /** The bit of a slot that bounds.cl has under the same name. */
  private static final int LACKS_OUTER = 1 << 30;

  private InnerLists() {}

  /** Tells those kernels and blocks what their lists lack. */
  static Unit marked(Unit unit, Variable slot) {
    Expr lacking = Quote.expr(slot.at(), "$0 | $1", slot, LACKS_OUTER);
    Unit calling =
        withKernelArguments(
            unit, argument -> Stream.of(argument.refersTo(slot) ? lacking : argument));
    return withBlocks(calling, slot, Rewriter.substituting(Map.of(slot, lacking))::expr);
  }

  /** Replaces each argument in the calls of kernels. */
  static Unit withKernelArguments(Unit unit, Function<Expr, Stream<Expr>> rule) {
    return Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call
                        && unit.callees(call).stream().anyMatch(Routine::isKernel)
                    ? call.with(call.name(), call.arguments().stream().flatMap(rule).toList())
                    : expr)
        .unit(unit);
  }

  /** Lets those blocks declare a list instead of capturing it. */
  static Unit declaredInBlocks(Unit unit, Variable list, Supplier<Stmt> declaration) {
    return withBlocks(
        unit,
        list,
        expr -> {
          Expr.Closure block = (Expr.Closure) expr;
          Stmt body =
              Stmt.of(Generated.concat(List.of(declaration.get()), block.body().statements()));
          return owning(list).expr(new Expr.Closure(block.signature(), body.asBlock(), block.at()));
        });
  }

  /** Returns a rewriter that makes a new variable of the declaration of a hidden parameter. */
  static Rewriter owning(Variable parameter) {
    return new Rewriter() {
      @Override
      protected Variable declared(Variable own) {
        return own == parameter ? own.copy(own.type(), Variable.Kind.AUTOMATIC) : own;
      }
    };
  }

  /** Changes the blocks that use a variable. No block can leave the routine that has it. */
  private static Unit withBlocks(Unit unit, Variable used, UnaryOperator<Expr> change) {
    Rewriter blocks =
        Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Closure && expr.variables().contains(used)
                    ? change.apply(expr)
                    : expr);
    return unit.mapRoutines(
        routine ->
            routine.body().contains(node -> node.is(BuiltIn.ENQUEUE_KERNEL))
                ? blocks.routine(routine)
                : routine);
  }
}
