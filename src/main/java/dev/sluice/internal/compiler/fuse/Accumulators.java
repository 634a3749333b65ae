package dev.sluice.internal.compiler.fuse;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.loop.Reduction;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The reductions of a fused kernel. Each work-item keeps its own total in a buffer of partial
 * results, which has so many entries for each reduction in turn. {@link FusedKernels#FOLD} combines
 * them.
 */
final class Accumulators {
  private static final Position AT = Position.GENERATED;

  private final List<Reduction> reductions;
  private final Map<Variable, Expr> totals = new HashMap<>();
  private final List<Stmt> declarations = new ArrayList<>();
  private final Variable partials;
  private final Variable entries;

  Accumulators(List<Reduction> reductions, Variable partials, Variable entries) {
    this.reductions = reductions;
    this.partials = partials;
    this.entries = entries;
    for (Reduction reduction : reductions) {
      Variable total =
          Variable.automatic(
              reduction.variable().name() + "_total", reduction.variable().type().unqualified());
      totals.put(reduction.variable(), total.ref());
      declarations.add(new Stmt.Declare(total, reduction.identity()));
    }
  }

  Stmt declarations() {
    return Stmt.of(declarations);
  }

  /** Makes a loop's body add to the work-item's totals. */
  Stmt redirected(Stmt body) {
    return Rewriter.substituting(totals).stmt(body);
  }

  private Expr entry(Reduction reduction, Object index) {
    Type type = reduction.variable().type().unqualified();
    return Quote.expr(
        AT,
        "(($0)($1 + $2 * $3))[$4]",
        Type.globalPointer(type),
        partials,
        FusedKernels.partialBytes(reductions.subList(0, reductions.indexOf(reduction))),
        entries,
        index);
  }

  private Stmt each(Function<Reduction, Stmt> code) {
    return Stmt.of(reductions.stream().map(code).toList());
  }

  /** Stores the totals, and adds those of earlier batches if there were any. */
  Stmt store(Expr resumed) {
    return each(
        reduction -> {
          Expr entry = entry(reduction, Quote.expr(AT, "get_global_id(0)"));
          Expr total = requireNonNull(totals.get(reduction.variable()));
          return Quote.stmt(
              AT,
              "if ($0) $1 = $2; $3 = $1;",
              resumed,
              total,
              reduction.combine(total, entry),
              entry);
        });
  }

  /** Makes each work-item combine every entry up to a count that is its own, modulo the range. */
  Stmt fold(Variable count) {
    Variable index = Variable.automatic("sluice_i", Type.Scalar.ULONG);
    Stmt step =
        each(
            reduction -> {
              Expr total = requireNonNull(totals.get(reduction.variable()));
              return Quote.stmt(
                  AT, "$0 = $1;", total, reduction.combine(total, entry(reduction, index)));
            });
    return Quote.stmt(
        AT,
        "$0 $1 for (; $2 < $3; $2 += get_global_size(0)) { $4 }",
        declarations(),
        new Stmt.Declare(index, Quote.expr(AT, "get_global_id(0)")),
        index,
        count,
        step);
  }

  /** Adds the totals to what a stage's variables held before its loop. */
  Stmt results(List<Reduction> own) {
    return Stmt.of(
        own.stream()
            .map(
                reduction ->
                    Quote.stmt(
                        AT,
                        "$0 = $1;",
                        reduction.variable(),
                        reduction.combine(
                            reduction.variable().ref(),
                            requireNonNull(totals.get(reduction.variable())))))
            .toList());
  }
}
