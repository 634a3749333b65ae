package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts barriers at the entry, the end and the exit of each loop with barriers, in kernels that are
 * ordinary by {@link BarrierPlaces}. Then all work-items run from one barrier to the same next one
 * before any test decides. The optimiser may otherwise copy a loop's test into the arms of a branch
 * near it, and PoCL then sends all work-items the way of the first.
 *
 * <pre>
 * if (me == 0) f();             if (me == 0) f();
 * for (; s; s /= 2) {           barrier(...);
 *   barrier(...);               for (; s; s /= 2) { barrier(...); if (me &lt; s) g(); barrier(...); }
 *   if (me &lt; s) g();            barrier(...);
 * }
 * </pre>
 *
 * <p>PoCL also puts barriers of its own into any other loop that it sees all work-items run alike.
 * Such a loop goes between barriers too if it is sure to be reached, and always runs equally often.
 * Otherwise it goes under a condition that always holds, but seems to depend on the work-item.
 */
public final class LoopBarriers extends Rewriter {
  private final BarrierPlaces places;
  private boolean changed;

  /** The routine's variables that may differ from one round of a loop to the next. */
  private Set<Variable> changing = Set.of();

  private LoopBarriers(BarrierPlaces places) {
    this.places = places;
  }

  /** Returns the same unit if it needs no further barrier. */
  public static Unit apply(Unit source) {
    Unit unit = withoutDeadBarriers(source);
    BarrierPlaces places = new BarrierPlaces(unit);
    Set<String> ordinary =
        unit.kernels().stream()
            .filter(kernel -> places.meets(kernel.body()) && !places.areDoubtful(kernel))
            .flatMap(kernel -> unit.reachableFrom(kernel).stream())
            .map(Routine::name)
            .collect(Collectors.toSet());
    LoopBarriers pass = new LoopBarriers(places);
    Unit result =
        unit.mapRoutines(
            routine -> ordinary.contains(routine.name()) ? pass.routine(routine) : routine);
    return pass.changed ? result : source;
  }

  /** A barrier under a constant condition that fails does not keep work-items together. */
  private static Unit withoutDeadBarriers(Unit unit) {
    BarrierPlaces places = new BarrierPlaces(unit);
    return new Rewriter() {
      @Override
      public Stmt stmt(Stmt stmt) {
        if (stmt instanceof Stmt.If branch && Constants.value(branch.condition()).isPresent()) {
          boolean fails = Constants.is(branch.condition(), 0);
          Stmt dead = fails ? branch.then() : branch.otherwise();
          if (places.meets(dead)
              && !Jumps.isEnteredByCase(dead)
              && !dead.contains(Stmt.Label.class::isInstance)) {
            return block(fails ? branch.otherwise() : branch.then());
          }
        }
        return stmt.map(this);
      }
    }.unit(unit);
  }

  @Override
  public Routine routine(Routine routine) {
    changing = Uses.modified(routine.body());
    routine.body().all(Stmt.Loop.class).forEach(loop -> changing.addAll(Uses.declared(loop)));
    if (!routine.isKernel()) {
      changing.addAll(routine.parameters());
      changing.addAll(Uses.declared(routine.body()));
    }
    changing.removeIf(variable -> variable.constant().isPresent());
    return super.routine(routine);
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    if (stmt instanceof Stmt.Block block && places.meets(block)) {
      return fenced(block, false);
    }
    if (!(stmt instanceof Stmt.Loop loop) || BarrierPlaces.runsOnce(loop)) {
      return stmt.map(this);
    }
    changed = true;
    return Quote.stmt(loop.at(), "if (get_global_id(0) != (size_t)-1) { $0 }", loop);
  }

  /** All work-items run a block up to its last barrier, and a loop's body to its end. */
  private Stmt.Block fenced(Stmt.Block block, boolean toItsEnd) {
    List<Stmt> statements = block.statements();
    int last =
        toItsEnd
            ? statements.size()
            : statements.stream().map(places::meets).toList().lastIndexOf(true);
    List<Stmt> parts = new ArrayList<>();
    for (int i = 0; i < statements.size(); i++) {
      if (i <= last
          && statements.get(i) instanceof Stmt.Loop loop
          && !BarrierPlaces.runsOnce(loop)
          && (places.meets(loop) || (places.isPlain(loop) && isSteady(loop)))) {
        parts.add(entered(loop, parts));
        parts.addAll(barrierAfter(List.of()));
      } else {
        stmt(statements.get(i)).addTo(parts);
      }
    }
    return new Stmt.Block(parts, block.at());
  }

  /** Returns whether a loop runs equally often whenever it is reached. */
  private boolean isSteady(Stmt.Loop loop) {
    return CountedLoop.of(loop)
        .filter(
            counted ->
                Stream.concat(loop.start().stream(), Stream.of(counted.bound()))
                    .flatMap(part -> part.variables().stream())
                    .noneMatch(changing::contains))
        .isPresent();
  }

  private Stmt entered(Stmt.Loop loop, List<Stmt> before) {
    boolean meets = places.meets(loop.body());
    List<Stmt> body = (meets ? fenced(loop.body(), true) : block(loop.body())).statements();
    Stmt rest =
        new Stmt.Loop(
            List.of(),
            loop.condition(),
            loop.step(),
            new Stmt.Block(
                Generated.concat(body, meets ? barrierAfter(body) : List.of()), loop.at()),
            loop.bodyFirst(),
            loop.hints(),
            loop.at());
    return new Stmt.Block(
        Generated.concat(
            loop.start(), barrierAfter(Generated.concat(before, loop.start())), List.of(rest)),
        loop.at());
  }

  /** Returns a barrier, unless the statements end with one and with code that cannot branch. */
  private List<Stmt> barrierAfter(List<Stmt> statements) {
    for (int i = statements.size() - 1; i >= 0 && !places.mayBranch(statements.get(i)); i--) {
      if (statements.get(i) instanceof Stmt.Evaluate last && BarrierPlaces.isBarrier(last.expr())) {
        return List.of();
      }
    }
    changed = true;
    return Quote.stmt(Position.GENERATED, "barrier(CLK_LOCAL_MEM_FENCE);").asBlock().statements();
  }
}
