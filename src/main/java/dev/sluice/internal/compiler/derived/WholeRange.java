package dev.sluice.internal.compiler.derived;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes a kernel see a range that an argument gives, so that a launch may cover a part of that
 * range, or be padded.
 *
 * <pre>{@code
 * kernel void k(global int *y) { y[get_global_id(0)] = get_global_size(0); }
 *
 * kernel void k(global int *y, ulong8 sluice_whole) {
 *   if (sluice_whole_excludes(sluice_whole)) return;
 *   y[get_global_id(0)] = sluice_whole_get_global_size(sluice_whole, 0);
 * }
 * }</pre>
 */
public final class WholeRange {
  /** The functions whose answers differ in a launch of a part. */
  private static final Set<BuiltIn> REPLACED =
      EnumSet.of(
          BuiltIn.GET_GLOBAL_SIZE,
          BuiltIn.GET_GLOBAL_OFFSET,
          BuiltIn.GET_NUM_GROUPS,
          BuiltIn.GET_GROUP_ID,
          BuiltIn.GET_GLOBAL_LINEAR_ID);

  /** The work-item functions whose answers do not depend on the groups. */
  private static final Set<BuiltIn> GLOBAL =
      EnumSet.of(
          BuiltIn.GET_WORK_DIM,
          BuiltIn.GET_GLOBAL_ID,
          BuiltIn.GET_GLOBAL_SIZE,
          BuiltIn.GET_GLOBAL_OFFSET,
          BuiltIn.GET_GLOBAL_LINEAR_ID);

  private WholeRange() {}

  /**
   * Returns whether a kernel cannot tell how its range is cut into groups. Only such a launch may
   * be padded.
   */
  public static boolean ignoresGroups(Unit unit, Routine kernel) {
    return kernel.attribute("reqd_work_group_size").isEmpty()
        && kernel.parameters().stream().noneMatch(Library::isLocalPointer)
        && !unit.reaches(
            kernel,
            node ->
                node instanceof Expr.Call call
                    ? unit.isBuiltIn(call) && showsGroups(call.builtIn())
                    : node instanceof Stmt.Declare declare
                        && declare.variable().type().space() == Space.LOCAL);
  }

  private static boolean showsGroups(BuiltIn function) {
    return switch (function.family()) {
      case WORK_ITEM -> !GLOBAL.contains(function);
      case WORK_GROUP, SUB_GROUP, ASYNC_COPY, PIPE, ENQUEUE -> true;
      default -> function == BuiltIn.NONE || function.isBarrier();
    };
  }

  /**
   * Returns a unit with only this kernel and what it calls. Its last parameter is the range, as
   * whole_range.cl describes it.
   */
  public static Unit of(Unit unit, Routine kernel) {
    Unit library = Library.shipped("whole_range.cl", Map.of());
    Variable whole = Variable.parameter("sluice_whole", Builtins.type("ulong8").orElseThrow());

    // A kernel with barriers must not seem to leave early, and is never padded.
    Stmt first =
        Quote.stmt(
            kernel.at(),
            ignoresGroups(unit, kernel) ? "if (sluice_whole_excludes($0)) return;" : "(void) $0;",
            whole);
    Rewriter asking =
        Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call && REPLACED.contains(call.builtIn())
                    ? new Expr.Call(
                        "sluice_whole_" + call.name(),
                        Generated.concat(List.of(whole.ref()), call.arguments()),
                        Types.of(call),
                        call.at())
                    : expr);
    Unit own =
        KernelForms.alone(unit, kernel, first)
            .mapRoutines(routine -> routine.withBody(asking.block(routine.body())));
    return Library.addFirst(HiddenParameter.pass(own, whole), library.items());
  }
}
