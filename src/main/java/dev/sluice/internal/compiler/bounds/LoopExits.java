package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Leaves a loop that does not count to a bound once its launch has failed. On the zeros of bad
 * reads, such a loop might never end, and the host would never see the failure.
 *
 * <pre>{@code
 * while (x[i] != 7) {        while (x[i] != 7) {
 *                       =>     if (++turns % 256 == 0 && sluice_has_failed(slot)) return;
 *   i++;                       i++;
 * }                          }
 * }</pre>
 *
 * <p>Kernels whose work-items must stay together keep their loops. So do helpers that hand a
 * pointer back, as no check stops an access through the null or unset one that they would leave.
 */
final class LoopExits extends Rewriter {
  private static final int TURNS_BETWEEN_LOOKS = 256;

  private final Variable turns = Variable.automatic("sluice_turns", Type.Scalar.UINT);
  private final Variable slot;
  private final Type result;

  private LoopExits(Variable slot, Type result) {
    this.slot = slot;
    this.result = result;
  }

  /** Takes a unit that has its tests, and the names of the kernels that the host resumes. */
  static Unit added(Unit unit, Variable slot, Set<String> resumed) {
    Set<String> noting = unit.reaching(BoundsChecks::isNote);
    Set<String> bound = unit.reaching(LoopExits::binds);
    Set<String> wanted = new HashSet<>();
    Set<String> barred = new HashSet<>();
    for (Routine kernel : unit.kernels()) {
      if (bound.contains(kernel.name()) || resumed.contains(kernel.name())) {
        unit.reachableFrom(kernel).forEach(routine -> barred.add(routine.name()));
      } else if (noting.contains(kernel.name())) {
        unit.reachableFrom(kernel).forEach(routine -> wanted.add(routine.name()));
      }
    }
    wanted.removeAll(barred);
    return unit.mapRoutines(
        routine ->
            wanted.contains(routine.name())
                    && BoundsChecks.isUsers(routine)
                    && !handsBackPointer(routine)
                    && routine.body().contains(LoopExits::isOpenLoop)
                ? new LoopExits(slot, routine.result()).withExits(routine)
                : routine);
  }

  private static boolean binds(Node node) {
    return (node instanceof Expr.Call call && call.builtIn().isBarrier())
        || BarrierPlaces.isCollective(node)
        || node instanceof Expr.Closure
        || Stream.of(BuiltIn.Family.CHANNEL, BuiltIn.Family.PIPE).anyMatch(node::is);
  }

  private static boolean handsBackPointer(Routine routine) {
    return !routine.isKernel()
        && (Types.holdsPointer(routine.result())
            || routine.parameters().stream()
                .filter(parameter -> !parameter.name().startsWith("sluice_"))
                .map(parameter -> parameter.type().pointee())
                .anyMatch(target -> Types.holdsPointer(target) && !target.has("const")));
  }

  private static boolean isOpenLoop(Node node) {
    return node instanceof Stmt.Loop loop
        && !CountedLoop.stepsTowardsABound(loop)
        && (loop.condition() == null || !Constants.is(loop.condition(), 0));
  }

  private Routine withExits(Routine routine) {
    return routine.withBody(
        Stmt.of(
            Generated.concat(
                List.of(new Stmt.Declare(turns, Expr.number(0))),
                block(routine.body()).statements())));
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    Stmt done = stmt.map(this);
    if (!(done instanceof Stmt.Loop loop) || !isOpenLoop(stmt)) {
      return done;
    }
    Stmt exit =
        Quote.stmt(
            loop.at(),
            "if (++$0 % $1 == 0 && sluice_has_failed($2)) $3",
            turns,
            TURNS_BETWEEN_LOOKS,
            slot,
            new Stmt.Return(result.isVoid() ? null : Generated.zero(result, loop.at()), loop.at()));
    return loop.withBody(
        Stmt.of(Generated.concat(List.of(exit), loop.body().statements())).asBlock());
  }
}
