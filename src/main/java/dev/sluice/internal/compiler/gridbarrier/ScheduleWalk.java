package dev.sluice.internal.compiler.gridbarrier;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Limits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;

/**
 * One way through the skeleton of a {@link GridSchedule}, for the arguments of a launch. It throws
 * a {@link NoSuchElementException} where a value is undefined, or the way too long.
 */
final class ScheduleWalk {
  private static final int MOST_STEPS = 2_000_000;
  private final GridSchedule schedule;
  private final Map<Variable, Long> values = new HashMap<>();
  private final List<GridSchedule.Phase> phases = new ArrayList<>();
  private final List<Variable> passed;
  private final IdentityHashMap<Stmt, Boolean> followed = new IdentityHashMap<>();
  private final IntToLongFunction globalSize;
  private final Rewriter known = Rewriter.bottomUp(this::known);
  private int steps;

  ScheduleWalk(GridSchedule schedule, IntToLongFunction globalSize) {
    this.schedule = schedule;
    this.globalSize = globalSize;
    passed = schedule.passed();
  }

  List<GridSchedule.Phase> through(Routine kernel, IntFunction<OptionalLong> arguments) {
    for (int i = 0; i < kernel.parameters().size(); i++) {
      Variable parameter = kernel.parameters().get(i);
      values.put(parameter, parameter.type().isPointer() ? i : arguments.apply(i).orElse(0));
    }
    cut();
    run(kernel.body());
    return phases;
  }

  private Expr known(Expr expr) {
    if (expr instanceof Expr.Ref ref && schedule.tracked.contains(ref.variable())) {
      Type type = ref.variable().type();
      return new Expr.Cast(
          type.isPointer() ? Type.Scalar.INT : type,
          Expr.number(values.getOrDefault(ref.variable(), 0L)),
          ref.at());
    }
    if (expr instanceof Expr.Call size) {
      long dimension = Constants.value(size.argument(0)).orElseThrow() & 0xFFFFFFFFL;
      long items = dimension < 3 ? globalSize.applyAsLong((int) dimension) : 1;
      return new Expr.Cast(Type.Scalar.SIZE_T, Expr.number(items), size.at());
    }
    return expr;
  }

  private void cut() {
    phases.add(
        new GridSchedule.Phase(
            new ArrayList<>(),
            passed.stream().map(variable -> values.getOrDefault(variable, 0L)).toList()));
  }

  private long value(Expr expr) {
    return Constants.value(known.expr(expr)).orElseThrow();
  }

  private void run(Node node) {
    Integer number = schedule.numbers.get(node);
    List<Integer> path = phases.get(phases.size() - 1).leaves();
    if (++steps > MOST_STEPS || path.size() > Limits.NESTING) {
      throw new NoSuchElementException();
    }
    if (number != null) {
      path.add(number);
      Stmt leaf = schedule.leaves.get(number);
      if (followed.computeIfAbsent(leaf, schedule::isTracked)) {
        GridSchedule.assignments(leaf)
            .orElseThrow()
            .forEach(
                assign ->
                    values.put(((Expr.Ref) assign.target()).variable(), value(assign.value())));
      }
    } else if (node instanceof Stmt.Block block) {
      block.statements().forEach(this::run);
    } else if (node instanceof Stmt.If branch) {
      run(value(branch.condition()) != 0 ? branch.then() : branch.otherwise());
    } else if (node instanceof Stmt.Loop loop) {
      loop.start().forEach(this::run);
      for (boolean forced = loop.bodyFirst();
          forced || loop.condition() == null || value(loop.condition()) != 0;
          forced = false) {
        run(loop.body());
        Optional.ofNullable(loop.step()).ifPresent(this::run);
      }
    } else {
      cut();
    }
  }
}
