package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells ordinary kernels, such as reductions and tiles, from those that PoCL may get wrong. In an
 * ordinary one, nothing but the tests of a few loops in a row decides which barriers are reached.
 * All else is doubtful: a barrier in a branch, a switch or a nest of loops, and a jump past one.
 */
public final class BarrierPlaces {
  /** PoCL's time to compile doubles with each further loop that holds a barrier. */
  private static final int MOST_LOOPS = 4;

  private static final int DOUBTFUL = MOST_LOOPS + 1;

  private final Unit unit;
  private final Set<String> meeting;
  private final Map<String, Integer> loopsOfRoutines = new HashMap<>();

  public BarrierPlaces(Unit unit) {
    this.unit = unit;
    meeting = unit.reaching(node -> isBarrier(node) || isCollective(node));
  }

  /**
   * Returns whether a call only makes the group wait. PoCL's asynchronous copies are done at once.
   */
  public static boolean isBarrier(Node node) {
    return node instanceof Expr.Call call
        && (call.builtIn().isBarrier() || call.is(BuiltIn.WAIT_GROUP_EVENTS));
  }

  /** Returns whether a call has barriers inside it on PoCL. */
  public static boolean isCollective(Node node) {
    return node instanceof Expr.Call call
        && !isBarrier(call)
        && (call.builtIn().isCollective()
            || (call.is(BuiltIn.Family.SUB_GROUP) && !call.name().startsWith("get_")));
  }

  /** Returns whether code holds a barrier, in itself or in what it calls. */
  public boolean meets(@Nullable Node code) {
    return code != null
        && code.contains(
            node -> isBarrier(node) || isCollective(node) || Uses.calls(node, meeting::contains));
  }

  public boolean areDoubtful(Routine kernel) {
    return loops(kernel.body()) >= DOUBTFUL;
  }

  public boolean standInLoops(Routine kernel) {
    return loops(kernel.body()) > 0;
  }

  /** Returns whether a loop is the {@code do ... while (0)} of a macro. */
  public static boolean runsOnce(Stmt.Loop loop) {
    return loop.bodyFirst() && loop.condition() != null && Constants.is(loop.condition(), 0);
  }

  /** Returns whether only a simple test decides how often a loop's whole body runs. */
  public boolean isPlain(Stmt.Loop loop) {
    return !Jumps.breaks(loop.body())
        && !Jumps.continues(loop.body())
        && loop.start().stream().noneMatch(this::meets)
        && Stream.of(loop.condition(), loop.step())
            .noneMatch(part -> part != null && (meets(part) || mayBranch(part)));
  }

  /** Counts the loops with barriers in a function's body, as they are once all is inlined. */
  private int loops(Stmt.Block body) {
    List<Stmt> statements = body.statements();
    int count = 0;
    boolean jumps = false;
    for (Stmt stmt : statements) {
      boolean leaves =
          stmt.contains(node -> node instanceof Stmt.Goto || node instanceof Stmt.Label)
              || (Jumps.returns(stmt) && !(stmt instanceof Stmt.Return));
      if (meets(stmt)) {
        count = jumps || leaves ? DOUBTFUL : Math.min(DOUBTFUL, count + loopsIn(stmt));
      }
      jumps |= leaves || stmt instanceof Stmt.Return;
    }
    return count;
  }

  private int loopsIn(Node code) {
    int[] count = {0};
    code.walk(node -> count[0] = Math.min(DOUBTFUL, count[0] + own(node)));
    return count[0];
  }

  private int own(Node node) {
    if (node instanceof Expr.Call call && Uses.calls(call, meeting::contains)) {
      if (loopsOfRoutines.putIfAbsent(call.name(), DOUBTFUL) == null) {
        loopsOfRoutines.put(
            call.name(),
            unit.callees(call).stream().mapToInt(callee -> loops(callee.body())).sum());
      }
      return loopsOfRoutines.getOrDefault(call.name(), DOUBTFUL);
    }
    if (node instanceof Stmt.Loop loop && meets(loop)) {
      return !isPlain(loop)
          ? DOUBTFUL
          : runsOnce(loop) ? 0 : loopsIn(loop.body()) > 0 ? DOUBTFUL : 1;
    }
    if (node instanceof Expr.ValueQuery && meets(node)) {
      // The operand of sizeof never runs, so its barrier keeps no work-items together.
      return DOUBTFUL;
    }
    boolean decides =
        node instanceof Stmt.If branch
            ? Constants.value(branch.condition()).isEmpty()
                && (meets(branch.then()) || meets(branch.otherwise()))
            : node instanceof Stmt.Switch choice
                ? meets(choice.body())
                : node instanceof Expr.Conditional choice
                    ? meets(choice.then()) || meets(choice.otherwise())
                    : node instanceof Expr.Binary pair && pair.op().isLazy() && meets(pair.right());
    return decides ? DOUBTFUL : 0;
  }

  /** Returns whether the work-items may take different ways through some code. */
  public boolean mayBranch(Node code) {
    return code.contains(
        node ->
            node instanceof Expr.Conditional
                || node instanceof Stmt.If
                || node instanceof Stmt.Loop
                || node instanceof Stmt.Switch
                || (node instanceof Expr.Binary pair && pair.op().isLazy())
                || (node instanceof Expr.Call call
                    && !call.builtIn().isBarrier()
                    && !call.is(BuiltIn.Family.WORK_ITEM)
                    && !call.is(BuiltIn.Family.PURE)));
  }
}
