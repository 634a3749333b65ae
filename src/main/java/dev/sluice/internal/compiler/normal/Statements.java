package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Pace;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs statements on symbolic values. A jump parks its way until the run arrives at the target. */
final class Statements {
  private static final int FEW_TRIPS = 32;
  private static final int MOST_TRIPS = 256;

  /** The operations that an unrolled loop may have, without and with a pragma that asks for it. */
  private static final int SMALL = 2_000;

  private static final int LARGE = 16_000;

  /**
   * Says that a channel's index is not known at the launch. Unrolling a loop around it may mend
   * that.
   */
  static final class VaryingChannel extends RuntimeException {
    final transient Position at;

    VaryingChannel(Position at) {
      super(null, null, false, false);
      this.at = at;
    }
  }

  /** The targets of the jumps in a call, a loop or a switch. */
  private record Targets(
      Object function, @Nullable Variable result, Object broken, Object continued) {}

  private final SymbolicRun run;
  private final Paths paths;
  private final Set<Stmt> rolled = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Set<Stmt> checked = Collections.newSetFromMap(new IdentityHashMap<>());
  private Targets targets = new Targets("", null, "", "");

  Statements(SymbolicRun run) {
    this.run = run;
    paths = run.paths;
  }

  private void within(Targets inner, Runnable code) {
    Targets outer = targets;
    targets = inner;
    try {
      code.run();
    } finally {
      targets = outer;
    }
  }

  void function(Stmt.Block body, @Nullable Variable result) {
    Object function = new Object();
    if (checked.add(body)) {
      requireForwardJumps(body, Set.of());
    }
    paths.region(
        () ->
            within(
                new Targets(function, result, "", ""),
                () -> {
                  execute(body);
                  paths.arrive(function);
                }));
  }

  /** Each goto must lead to a later statement of a block around it. */
  private static void requireForwardJumps(Node code, Set<String> ahead) {
    code.descend(
        node -> {
          if (node instanceof Stmt.Goto jump && !ahead.contains(jump.label())) {
            throw new Obstacle(jump.at(), "it has a goto that leads back, or into a block");
          }
          if (!(node instanceof Stmt.Block block)) {
            return true;
          }
          List<Stmt> statements = new ArrayList<>();
          block.statements().forEach(statement -> statement.addTo(statements));
          Set<String> later = new HashSet<>(ahead);
          for (int i = statements.size() - 1; i >= 0; i--) {
            requireForwardJumps(statements.get(i), later);
            if (statements.get(i) instanceof Stmt.Label label) {
              later.add(label.name());
            }
          }
          return false;
        });
  }

  /** Runs GNU's statement expression. */
  Operand value(Stmt.Block body) {
    Operand last = Operand.UNKNOWN;
    if (body.contains(node -> node instanceof Stmt.Goto || node instanceof Stmt.Return)
        || Jumps.breaks(body)
        || Jumps.continues(body)) {
      throw new Obstacle(body.at(), "it jumps out of an expression");
    }
    for (Stmt stmt : body.statements()) {
      if (stmt instanceof Stmt.Evaluate evaluate) {
        last = run.expressions.evaluate(evaluate.expr());
      } else {
        execute(stmt);
      }
    }
    return last;
  }

  private void execute(Stmt stmt) {
    if (stmt instanceof Stmt.Label label) {
      paths.arrive(List.of(targets.function, label.name()));
    } else if (stmt instanceof Stmt.Case label) {
      paths.arrive(List.of(targets.broken, label));
    } else if (stmt instanceof Stmt.Several several) {
      several.statements().forEach(this::execute);
    } else if (paths.current != null) {
      executeReached(stmt);
    }
  }

  private void executeReached(Stmt stmt) {
    if (stmt instanceof Stmt.Block block) {
      scope(block.statements(), () -> {});
    } else if (stmt instanceof Stmt.Declare declare) {
      if (!run.isShared(declare.variable())) {
        run.expressions.declare(declare.variable(), declare.initial());
      }
    } else if (stmt instanceof Stmt.Evaluate evaluate) {
      run.expressions.evaluate(evaluate.expr());
    } else if (stmt instanceof Stmt.If branch) {
      paths.branch(
          run.expressions.condition(branch.condition()),
          () -> execute(branch.then()),
          () -> execute(branch.otherwise()));
    } else if (stmt instanceof Stmt.Loop loop) {
      scope(loop.start(), () -> paths.region(() -> loop(loop)));
    } else if (stmt instanceof Stmt.Switch choice) {
      paths.region(() -> choose(choice));
    } else if (stmt instanceof Stmt.Goto jump) {
      paths.jump(List.of(targets.function, jump.label()));
    } else if (stmt instanceof Stmt.Break) {
      paths.jump(targets.broken);
    } else if (stmt instanceof Stmt.Continue) {
      paths.jump(targets.continued);
    } else if (stmt instanceof Stmt.Return exit) {
      Operand value =
          exit.value() == null ? Operand.UNKNOWN : run.expressions.evaluate(exit.value());
      if (targets.result != null) {
        run.expressions.assign(run.variables.address(targets.result), value, exit.at());
      }
      paths.jump(targets.function);
    } else if (!(stmt instanceof Stmt.Pragma)) {
      throw new Obstacle(stmt.at(), "Sluice cannot follow this statement");
    }
  }

  private void scope(List<Stmt> statements, Runnable last) {
    if (paths.current != null) {
      declarePassed(statements);
    }
    statements.forEach(this::execute);
    if (paths.current != null) {
      last.run();
    }
    run.variables.forget(
        statements.stream()
            .filter(Stmt.Declare.class::isInstance)
            .map(stmt -> ((Stmt.Declare) stmt).variable())
            .toList());
  }

  /** A variable exists also where a jump has passed its declaration. */
  private void declarePassed(List<Stmt> statements) {
    List<Stmt> all = new ArrayList<>();
    statements.forEach(statement -> statement.addTo(all));
    boolean isPassed = false;
    for (int i = all.size() - 1; i >= 0; i--) {
      Stmt stmt = all.get(i);
      isPassed |= stmt instanceof Stmt.Label || stmt instanceof Stmt.Case;
      if (isPassed && stmt instanceof Stmt.Declare declare && !run.isShared(declare.variable())) {
        run.variables.declare(declare.variable(), false);
      }
    }
  }

  private void choose(Stmt.Switch choice) {
    Value value = run.arithmetic.unary(Operator.PLUS, run.expressions.number(choice.value()));
    Object broken = new Object();
    Object otherwise = broken;
    declarePassed(choice.body().statements());
    Paths.Way rest = paths.current;
    List<Stmt.Case> cases = new ArrayList<>();
    choice
        .body()
        .descend(
            node ->
                !(node instanceof Stmt.Switch)
                    && (!(node instanceof Stmt.Case label) || cases.add(label)));
    for (Stmt.Case label : cases) {
      if (!choice.body().statements().contains(label)) {
        throw new Obstacle(label.at(), "it has a case inside a block");
      }
      if (label.value() == null) {
        otherwise = List.of(broken, label);
        continue;
      }
      Value matches =
          value.equalTo(
              Constants.value(label.value())
                  .orElseThrow(
                      () -> new Obstacle(label.at(), "Sluice does not know this case's value")));
      paths.send(paths.where(rest, matches), List.of(broken, label));
      rest = paths.where(rest, matches.not());
    }
    paths.send(rest, otherwise);
    paths.current = null;
    within(
        new Targets(targets.function, targets.result, broken, targets.continued),
        () -> scope(choice.body().statements(), () -> {}));
    paths.arrive(broken);
  }

  private void loop(Stmt.Loop loop) {
    boolean hasOrder = run.shape.mode() == Shape.Mode.GROUP && run.usesChannels(loop);
    boolean inStep = hasOrder && Pace.staysALoop(loop);
    if (inStep && run.usesChannels(loop.withBody(Stmt.nothing().asBlock()))) {
      throw new Obstacle(loop.at(), "its work-items use a channel in the head of a loop");
    }
    Object broken = new Object();
    Runnable test =
        () -> {
          Value goesOn = run.expressions.condition(loop.condition());
          paths.branch(goesOn, () -> {}, () -> paths.jump(broken));
        };
    Runnable iteration =
        () -> {
          Object continued = new Object();
          paths.region(
              () ->
                  within(
                      new Targets(targets.function, targets.result, broken, continued),
                      () -> {
                        execute(loop.body());
                        paths.arrive(continued);
                      }));
          if (paths.current != null) {
            if (inStep) {
              run.meet(false, loop.at());
            }
            Optional.ofNullable(loop.step()).ifPresent(run.expressions::evaluate);
            test.run();
          }
        };
    if (inStep) {
      run.meet(false, loop.at());
    }
    int trips = trips(loop);
    if (!loop.bodyFirst()) {
      test.run();
    }
    boolean asked =
        loop.hints().stream().anyMatch(hint -> hint.contains("unroll"))
            && (!copiesWithin(loop.body()) || trips <= run.device.registerCells());
    boolean tried = trips <= (asked ? MOST_TRIPS : FEW_TRIPS) && !rolled.contains(loop);
    if (paths.current != null
        && !(tried && unroll(iteration, trips, asked ? LARGE : SMALL, trips > 1))) {
      if (tried) {
        rolled.add(loop);
      }
      Runnable undo = mark();
      try {
        run.loops.build(loop, loop.at(), iteration);
        if (hasOrder && !inStep) {
          throw new Obstacle(loop.at(), "this loop uses a channel, and Sluice cannot unroll it");
        }
      } catch (VaryingChannel e) {
        undo.run();
        if (trips > MOST_TRIPS || !unroll(iteration, trips, 4 * LARGE, false)) {
          throw e;
        }
      }
    }
    paths.arrive(broken);
  }

  /** Returns what takes the run back to where it is now. */
  private Runnable mark() {
    Paths.Way way = paths.where(paths.current, Value.TRUE);
    Map<Object, Paths.Way> waiting = new LinkedHashMap<>(paths.waiting);
    List<Effect> effects = paths.effects;
    int count = effects.size();
    return () -> {
      paths.current = way;
      paths.waiting = waiting;
      paths.effects = effects;
      effects.subList(count, effects.size()).clear();
    };
  }

  /** Guesses a loop's trips from its head alone. */
  private int trips(Stmt.Loop loop) {
    Runnable undo = mark();
    int trips = loop.bodyFirst() ? 1 : 0;
    Value goesOn = run.expressions.condition(loop.condition());
    for (; loop.step() != null && goesOn.is(1) && trips <= MOST_TRIPS; trips++) {
      run.expressions.evaluate(loop.step());
      goesOn = run.expressions.condition(loop.condition());
    }
    undo.run();
    return goesOn.is(0) ? trips : Integer.MAX_VALUE;
  }

  /**
   * Runs a loop iteration by iteration. Takes that back and returns false if it does not end in
   * time, or its code grows too large.
   */
  private boolean unroll(Runnable iteration, int trips, long size, boolean innermost) {
    Runnable undo = mark();
    long start = size();
    int effects = paths.effects.size();
    for (int done = 1; paths.current != null; done++) {
      iteration.run();
      boolean nested =
          innermost
              && paths.effects.subList(effects, paths.effects.size()).stream()
                  .anyMatch(Effect.Loop.class::isInstance);
      if (done > trips
          || (trips > 1 && (size() - start) * trips / done > size)
          || (nested && !hasOnlyCopyLoops(effects))) {
        undo.run();
        return false;
      }
    }
    return true;
  }

  private long size() {
    return run.arithmetic.operations + run.variables.operations;
  }

  private boolean hasOnlyCopyLoops(int from) {
    return Effects.all(paths.effects.subList(from, paths.effects.size()), Effect.Loop.class)
        .stream()
        .allMatch(
            loop ->
                loop.body().stream()
                    .allMatch(
                        effect ->
                            effect instanceof Effect.Check
                                || (effect instanceof MemoryAccess access
                                    && access.storage().isOwn())));
  }

  /**
   * Returns whether code only copies elements of arrays to other places in the same arrays, as a
   * shift register's loop does.
   */
  private static boolean copiesWithin(Stmt.Block body) {
    List<Expr.Assign> copies = body.all(Expr.Assign.class);
    return !copies.isEmpty()
        && copies.stream()
            .allMatch(
                copy ->
                    copy.op() == Operator.ASSIGN
                        && array(copy.target()) != null
                        && array(copy.target()) == array(copy.value()));
  }

  private static @Nullable Variable array(Expr element) {
    return element instanceof Expr.Index index
        ? array(index.base())
        : element instanceof Expr.Member member
            ? array(member.base())
            : element instanceof Expr.Unary unary
                ? array(unary.operand())
                : element instanceof Expr.Ref ref ? ref.variable() : null;
  }
}
