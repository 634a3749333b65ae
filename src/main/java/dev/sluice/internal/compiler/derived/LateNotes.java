package dev.sluice.internal.compiler.derived;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.List;
import java.util.Map;

/**
 * Takes the branches of a checked kernel out of its arithmetic, so that a CPU's driver can make
 * vectors of its work-items. A failed test only selects values in private memory. They reach the
 * record behind a barrier, where the driver starts a second loop over the work-items.
 *
 * <pre>{@code
 * kernel void k(...) {                              kernel void k(...) {
 *   v = i < n ? x[i] : (sluice_note(...), 0);   =>    v = i < n ? x[i] : (sluice_hold(&held, ...), 0);
 *   ...                                               ...
 * }                                                   sluice_hand_over(&held, ...);
 *                                                   }
 * }</pre>
 */
public final class LateNotes {
  /** With fewer operations, the second loop costs more than vectors save. */
  private static final int FEWEST_OPERATIONS = 12;

  private LateNotes() {}

  /**
   * Returns whether a kernel gains. Drivers make no vectors around a loop, and a barrier makes them
   * keep an array for each work-item.
   */
  public static boolean pay(Unit unit, Routine kernel) {
    return WholeRange.ignoresGroups(unit, kernel)
        && !unit.reaches(
            kernel,
            node ->
                node instanceof Stmt.Loop
                    || node instanceof Stmt.Label
                    || (node instanceof Expr.Call call
                        && unit.callees(call).stream().anyMatch(Routine::isKernel))
                    || (node instanceof Stmt.Declare declare
                        && (declare.variable().type().isArray()
                            || declare.variable().type().isStruct())))
        && unit.reachableFrom(kernel).stream()
                .flatMap(routine -> routine.body().all(Expr.class).stream())
                .filter(expr -> expr instanceof Expr.Binary || expr instanceof Expr.Call)
                .filter(expr -> Types.of(expr).scalar().isFloating() && !isSequence(expr))
                .count()
            >= FEWEST_OPERATIONS;
  }

  private static boolean isSequence(Expr expr) {
    return expr instanceof Expr.Binary pair && pair.op() == Operator.COMMA;
  }

  /** Takes a unit that has only this kernel. */
  public static Unit of(Unit unit, Routine kernel) {
    Unit library = Library.shipped("late_notes.cl", Map.of());
    Type notes = Library.type(library, "sluice_held_note");
    Variable held = Variable.parameter("sluice_late", new Type.Pointer(notes));
    Unit holding =
        HiddenParameter.pass(
            Rewriter.bottomUp(
                    expr ->
                        expr instanceof Expr.Call call && call.name().equals("sluice_note")
                            ? call.with(
                                "sluice_hold",
                                Generated.concat(
                                    List.of(held.ref()), call.arguments().subList(2, 7)))
                            : expr)
                .unit(unit),
            held);
    Routine body = holding.routine(kernel.name()).orElseThrow();
    Routine helper =
        Routine.helper("sluice_body", body.result(), body.parameters(), body.body(), body.at())
            .alwaysInlined();
    Variable own = Variable.automatic("sluice_notes", notes);
    List<Expr> arguments =
        body.parameters().stream()
            .map(
                parameter ->
                    parameter == held ? Quote.expr(kernel.at(), "&$0", own) : parameter.ref())
            .toList();
    Stmt outer =
        Stmt.of(
            List.of(
                new Stmt.Declare(own, new Expr.Braces(List.of(Expr.number(0)), kernel.at())),
                new Stmt.Evaluate(
                    new Expr.Call(helper.name(), arguments, Type.Scalar.VOID, kernel.at())),
                Quote.stmt(
                    kernel.at(),
                    "sluice_hand_over(&$0, $1, $2);",
                    own,
                    named(kernel, BoundsChecks.RECORDS),
                    named(kernel, BoundsChecks.SLOT))));
    return Library.addFirst(
            holding.without(item -> item instanceof Routine routine && routine.isKernel()),
            library
                .without(
                    item ->
                        item instanceof Routine routine
                            && routine.name().equals("sluice_hand_over"))
                .items())
        .with(
            List.of(),
            List.of(
                helper, library.routine("sluice_hand_over").orElseThrow(), kernel.withBody(outer)));
  }

  private static Variable named(Routine kernel, String name) {
    return kernel.parameters().stream()
        .filter(own -> own.name().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
