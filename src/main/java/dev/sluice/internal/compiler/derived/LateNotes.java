package dev.sluice.internal.compiler.derived;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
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
import java.util.stream.Stream;

/**
 * Takes the branches of a checked kernel out of its arithmetic. A CPU's driver can then make
 * vectors of its work-items, and a GPU's can overlap the loads of a loop. A failed test only
 * selects values in private memory, which reach the record at the kernel's end.
 *
 * <pre>{@code
 * kernel void k(...) {                              kernel void k(...) {
 *   v = i < n ? x[i] : (sluice_note(...), 0);   =>    v = sluice_passes(&held, i < n, ...) ? x[i] : 0;
 *   ...                                               ...
 * }                                                   sluice_hand_over(&held, ...);
 *                                                   }
 * }</pre>
 */
public final class LateNotes {
  /**
   * With fewer operations, a CPU's second loop over the work-items costs more than vectors save.
   */
  private static final int FEWEST_OPERATIONS = 12;

  /** With more tests, their selects cost a GPU more than their branches. */
  private static final int MOST_TESTS = 12;

  private LateNotes() {}

  /**
   * Returns whether a kernel gains on a CPU. Drivers make no vectors around a loop, and a barrier
   * makes them keep an array for each work-item.
   */
  public static boolean payOnCpu(Unit unit, Routine kernel) {
    return applies(unit, kernel)
        && !unit.reaches(kernel, node -> node instanceof Stmt.Loop || node instanceof Stmt.Label)
        && expressions(unit, kernel)
                .filter(expr -> expr instanceof Expr.Binary || expr instanceof Expr.Call)
                .filter(expr -> Types.of(expr).scalar().isFloating() && !isSequence(expr))
                .count()
            >= FEWEST_OPERATIONS;
  }

  /** Returns whether a kernel gains on a GPU: it has few tests, and some are in a loop. */
  public static boolean payOnGpu(Unit unit, Routine kernel) {
    return applies(unit, kernel)
        && unit.reaches(
            kernel, node -> node instanceof Stmt.Loop && node.contains(BoundsChecks::isNote))
        && expressions(unit, kernel).filter(BoundsChecks::isNote).count() <= MOST_TESTS;
  }

  private static boolean applies(Unit unit, Routine kernel) {
    return WholeRange.ignoresGroups(unit, kernel)
        && !unit.reaches(
            kernel,
            node ->
                (node instanceof Expr.Call call
                        && (call.name().equals(BoundsChecks.HAS_FAILED)
                            || unit.callees(call).stream().anyMatch(Routine::isKernel)))
                    || (node instanceof Stmt.Declare declare
                        && (!declare.variable().isPerCall()
                            || declare.variable().type().isArray()
                            || declare.variable().type().isStruct())));
  }

  private static Stream<Expr> expressions(Unit unit, Routine kernel) {
    return unit.reachableFrom(kernel).stream()
        .flatMap(routine -> routine.body().all(Expr.class).stream());
  }

  private static boolean isSequence(Expr expr) {
    return expr instanceof Expr.Binary pair && pair.op() == Operator.COMMA;
  }

  private static Expr holds(Variable held, Expr test, Expr.Call note) {
    return new Expr.Call(
        "sluice_passes",
        Generated.concat(List.of(held.ref(), test), note.arguments().subList(2, 7)),
        Type.Scalar.BOOL,
        note.at());
  }

  /** Moves a note into its test, if its operands may be evaluated whatever the test says. */
  private static Expr selected(Expr expr, Variable held) {
    return expr instanceof Expr.Conditional choice
            && choice.otherwise() instanceof Expr.Binary failure
            && isSequence(failure)
            && failure.left() instanceof Expr.Call note
            && BoundsChecks.isNote(note)
            && note.arguments().subList(2, 7).stream()
                .noneMatch(own -> own.contains(LateNotes::acts))
        ? new Expr.Conditional(
            holds(held, choice.condition(), note), choice.then(), failure.right(), choice.at())
        : expr;
  }

  private static boolean acts(Node node) {
    return node instanceof Expr.Call
        || node instanceof Expr.Assign
        || node instanceof Expr.Step
        || node instanceof Expr.Index
        || (node instanceof Expr.Unary unary && unary.op() == Operator.DEREFERENCE);
  }

  /**
   * Takes a unit that has only this kernel.
   *
   * @param behindBarrier makes a CPU's driver write the record in a second loop over the work-items
   */
  public static Unit of(Unit unit, Routine kernel, boolean behindBarrier) {
    Unit library =
        Library.shipped("late_notes.cl", Map.of("BEHIND_BARRIER", behindBarrier ? "1" : "0"));
    Type notes = Library.type(library, "sluice_held_note");
    Variable held = Variable.parameter("sluice_late", new Type.Pointer(notes));
    Unit holding =
        HiddenParameter.pass(
            Rewriter.bottomUp(
                    expr ->
                        BoundsChecks.isNote(expr)
                            ? holds(held, Expr.number(0), (Expr.Call) expr)
                            : expr)
                .unit(Rewriter.bottomUp(expr -> selected(expr, held)).unit(unit)),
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
