package dev.sluice.internal.compiler.fuse;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.loop.ParallelLoop;
import dev.sluice.internal.compiler.loop.Reading;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.rewrite.Unrolling;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the stages that are parallel loops, and makes a unit of NDRange kernels for a run of them.
 */
public final class ParallelStages {
  private static final Logger LOG = LoggerFactory.getLogger(ParallelStages.class);
  private static final long MOST_UNROLLED_NODES = 200_000;

  private final Unit unit;
  private final ChannelGraph channels;
  private final boolean reorders;
  private final boolean onCpu;

  /**
   * Takes the unit as it is before {@link Stages}.
   *
   * @param reorders whether floating-point sums may change their order
   */
  public ParallelStages(Unit unit, boolean reorders, boolean onCpu) {
    this.unit = unit;
    this.reorders = reorders;
    this.onCpu = onCpu;
    channels = new ChannelGraph(unit);
  }

  /** Returns the first ring of one of this unit's channels. */
  public int firstRing(Variable channel) {
    return channels.firstRing(channel);
  }

  /** Returns the ways to take a stage as loops. Throws an {@link Obstacle} if there is none. */
  public List<Reading> readings(String name) {
    Routine kernel = unit.routine(name).orElseThrow();
    List<Reading> all = new ArrayList<>(readings(kernel, channels::isCall));
    if (unit.reaches(kernel, ParallelStages::writesCallersVariable)) {
      try {
        all.addAll(readings(kernel, node -> channels.isCall(node) || writesCallersVariable(node)));
      } catch (BuildException | Obstacle e) {
        LOG.debug("the helpers that may shift a window of '{}' cannot be inlined", name, e);
      }
    }
    return all;
  }

  private List<Reading> readings(Routine kernel, Predicate<Node> inlined) {
    Stmt.Block body = withoutIdleLabels(Lifting.inline(unit, kernel.body(), inlined));
    CountedLoop.refuseHiddenSteps(body);
    AtomicBoolean mainLoopSeen = new AtomicBoolean(ChannelGraph.isAutorun(kernel));
    Unrolling shortLoops =
        new Unrolling(
            loop -> loop.contains(channels::isCall) && mainLoopSeen.getAndSet(true),
            ParallelLoop.MOST_UNROLLED,
            MOST_UNROLLED_NODES);
    return Reading.all(kernel.withBody(shortLoops.block(body)), channels);
  }

  private static boolean writesCallersVariable(Node node) {
    return node instanceof Expr expr
        && expr.written().stream()
            .flatMap(target -> target.variables().stream())
            .anyMatch(
                variable ->
                    variable.kind() == Variable.Kind.PARAMETER
                        && variable.type().isPointer()
                        && Set.of(Space.NONE, Space.PRIVATE)
                            .contains(variable.type().pointee().space()));
  }

  /** Throws an {@link Obstacle} if the stage's iterations depend on each other in this reading. */
  public ParallelLoop examine(Reading reading) {
    return new ParallelLoop(unit, channels, reading, reorders);
  }

  /** HLS code names its loops by labels, which copies of it would declare twice. */
  private static Stmt.Block withoutIdleLabels(Stmt.Block body) {
    Set<String> targets =
        body.all(Stmt.Goto.class).stream().map(Stmt.Goto::label).collect(Collectors.toSet());
    return new Rewriter() {
      @Override
      public Stmt stmt(Stmt stmt) {
        return stmt instanceof Stmt.Label label && !targets.contains(label.name())
            ? Stmt.nothing()
            : stmt.map(this);
      }
    }.block(body);
  }

  /** Returns a unit with the kernels that {@link FusedKernels} describes. */
  public Unit fuse(List<Member> members, boolean narrow) {
    List<Routine> made = new FusedKernels(channels, members, narrow, onCpu).routines();
    Set<String> called =
        made.stream()
            .flatMap(routine -> unit.reachableFrom(routine).stream())
            .map(Routine::name)
            .collect(Collectors.toSet());
    return Library.withoutChannels(unit, name -> !called.contains(name)).with(List.of(), made);
  }

  /** Returns the source of the parallel forms that need no launch to be made. */
  public String text() {
    return Printer.unit(unit);
  }
}
