package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.analysis.Convergence;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.Hints;
import dev.sluice.internal.compiler.bounds.report.Finding;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.portability.Portability;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Leaves a kernel one barrier, at the end of one loop. PoCL turns the code between barriers into
 * loops over the work-items, and goes wrong where barriers stand under conditions. Here each old
 * barrier is a jump to the new one, and a place to come back to by {@link Reentry}. All variables
 * stay private, and the host has no part in it.
 *
 * <pre>
 * if (a) {          do {
 *   f();              if (next || a) {
 *   barrier(...);       if (!next) { f(); next = 1; goto meet; }
 *   g();                next = 0; g();
 * }                   }
 *                     next = -1;
 *                     meet: barrier(...);
 *                   } while (next &gt;= 0);
 * </pre>
 */
public final class SingleBarrier extends Rewriter {
  /**
   * The site to come back to, 0 while the work-item runs, and -1 once it has ended. It is volatile,
   * or the optimiser would turn its tests into jumps into loops, and those crash PoCL.
   */
  private final Variable next =
      Variable.automatic("sluice_next", Type.Scalar.INT.qualified(Space.NONE, Set.of("volatile")));

  /** The variables that a jump would take out of their scope, and their declarations. */
  private final Set<Variable> lasting = new HashSet<>();

  private final List<Stmt> declarations = new ArrayList<>();

  /** The places of the old barriers, from the site 1 on. */
  private final List<Position> sites = new ArrayList<>();

  private final String meeting;
  private final Predicate<Node> isBarrier;
  private final boolean leavesHints;

  /** Whether the code is all of a kernel, and not the body of an expression. */
  private final boolean isKernel;

  private SingleBarrier(
      String meeting, Predicate<Node> isBarrier, boolean leavesHints, boolean isKernel) {
    this.isKernel = isKernel;
    this.leavesHints = leavesHints;
    this.meeting = meeting;
    this.isBarrier = isBarrier;
  }

  /**
   * Rewrites the kernels that {@link BarrierPlaces} doubts, and those that have barriers and a loop
   * with two entries. Returns the same unit if there are none.
   */
  public static Unit apply(Unit written) {
    Unit source = withOneEntryInExpressions(written);
    // The barriers inside a driver's own functions cannot be moved.
    return rewritten(
        source,
        isNeeded(source).and(kernel -> !source.reaches(kernel, BarrierPlaces::isCollective)),
        (unit, kernel) ->
            new SingleBarrier("sluice_meet", BarrierPlaces::isBarrier, false, true)
                .kernel(unit, kernel, SingleBarrier::plainLoop));
  }

  /** Returns a test for the kernels that PoCL may get wrong unless they are rewritten. */
  public static Predicate<Routine> isNeeded(Unit unit) {
    BarrierPlaces places = new BarrierPlaces(unit);
    Predicate<Node> entersLoop = Landings.enteringLoops(unit);
    return kernel ->
        places.areDoubtful(kernel)
            || (places.meets(kernel.body()) && unit.reaches(kernel, entersLoop));
  }

  /**
   * A jump cannot enter a statement expression or a block literal from the top of its kernel. So
   * each of those reaches the labels inside its loops from a top of its own.
   */
  private static Unit withOneEntryInExpressions(Unit unit) {
    if (unit.routines().stream().noneMatch(routine -> routine.body().contains(Landings::hidesEntry))
        || unit.kernels().stream().map(Routine::body).noneMatch(new BarrierPlaces(unit)::meets)) {
      return unit;
    }
    return new Rewriter() {
      private int bodies;

      @Override
      public Expr expr(Expr original) {
        Expr expr = original.map(this);
        if (expr instanceof Expr.Statements group && Landings.hidesEntry(group)) {
          return new Expr.Statements(withOneEntry(group.body()), group.at());
        }
        return expr instanceof Expr.Closure block && Landings.hidesEntry(block)
            ? new Expr.Closure(block.signature(), withOneEntry(block.body()), block.at())
            : expr;
      }

      private Stmt.Block withOneEntry(Stmt.Block code) {
        SingleBarrier pass = new SingleBarrier("sluice_inner", node -> false, false, false);
        Stmt body = pass.reentered(Landings.withCasesAsLabels(CompoundLiterals.named(code)));
        return Landings.withOwnLabels(pass.afterDeclarations(body).asBlock(), "_sluice" + ++bodies);
      }
    }.unit(Portability.withLastingVariablesOutside(unit));
  }

  /**
   * Makes the kernels whose work-items may part report a barrier that not all of them reach. They
   * all leave the loop when the first work-item has ended, so no driver sees them part. Sluice's
   * own forms of channels, pipes and grid barriers check that themselves.
   */
  public static Unit checked(Unit source, Set<String> resumed) {
    Predicate<Node> isBarrier =
        node -> node instanceof Expr.Call call && call.builtIn().isBarrier();
    Predicate<Node> isOtherwiseRun =
        node ->
            BarrierPlaces.isCollective(node)
                || node instanceof Expr.Closure
                || Stream.of(BuiltIn.Family.CHANNEL, BuiltIn.Family.PIPE, BuiltIn.Family.SUB_GROUP)
                    .anyMatch(node::is);
    return rewritten(
        source,
        kernel ->
            !resumed.contains(kernel.name())
                && source.reaches(kernel, isBarrier)
                && !source.reaches(kernel, isOtherwiseRun)
                && !Convergence.holds(source, kernel, isBarrier),
        (unit, kernel) ->
            new SingleBarrier("sluice_compare", isBarrier, true, true)
                .kernel(unit, kernel, SingleBarrier::checkedLoop));
  }

  private static Unit rewritten(
      Unit source, Predicate<Routine> wanted, BiFunction<Unit, Routine, Routine> rewrite) {
    Set<String> doubtful =
        source.kernels().stream().filter(wanted).map(Routine::name).collect(Collectors.toSet());
    if (doubtful.isEmpty()) {
      return source;
    }

    Unit unit = Portability.forInlining(source);
    return unit.mapRoutines(
        routine ->
            doubtful.contains(routine.name()) && routine.definition() != null
                ? rewrite.apply(unit, routine)
                : routine);
  }

  private Routine kernel(Unit unit, Routine kernel, BiFunction<SingleBarrier, Stmt, Stmt> around) {
    Routine whole =
        kernel.withBody(
            Lifting.inline(unit, kernel.body(), isBarrier.or(Landings.enteringLoops(unit))));
    Stmt.Block inlined =
        Lifting.replace(
            Landings.withCasesAsLabels(CompoundLiterals.named(whole).body()),
            isBarrier,
            (call, out) -> {
              call.arguments().stream()
                  .filter(argument -> !Uses.isArithmetic(argument))
                  .forEach(argument -> out.emit(Quote.stmt(call.at(), "(void)$0;", argument)));
              if (leavesHints) {
                out.emit(Hints.barrier(call));
              }
              out.emit(Suspension.BARRIER.at(call.at()));
              return Lifting.VOID;
            });
    Stmt body = reentered(inlined);
    return Portability.withLocalsOutermost(
        kernel.withBody(afterDeclarations(around.apply(this, body))));
  }

  private Stmt afterDeclarations(Stmt code) {
    return Stmt.of(
        Generated.concat(declarations, List.of(new Stmt.Declare(next, Expr.number(0)), code)));
  }

  /** Returns code that goes from its top to the site in {@link #next}. */
  private Stmt reentered(Stmt.Block code) {
    String top = meeting + "_top";
    Landings landings = new Landings(code, next, top);
    Stmt.Block marked = landings.areNeeded() ? landings.block(code) : code;
    marked.walk(
        node -> {
          List<Stmt> parts =
              node instanceof Stmt.Block block
                  ? block.statements()
                  : node instanceof Stmt.Loop loop ? loop.start() : List.of();
          if (!parts.isEmpty() && node.contains(Suspension::isMarker)) {
            parts.stream()
                .filter(Stmt.Declare.class::isInstance)
                .map(part -> ((Stmt.Declare) part).variable())
                .forEach(lasting::add);
          }
        });
    Stmt.Block body = new Reentry(next, this::site, declare -> declare).block(block(marked));
    return landings.areNeeded()
        ? Stmt.of(
            List.of(
                new Stmt.Label(top, Position.GENERATED),
                isKernel ? body : Stmt.of(body.statements())))
        : body;
  }

  private Stmt plainLoop(Stmt body) {
    return Quote.stmt(
        Position.GENERATED,
        """
        do {
          if ($0 >= 0) { $1 $0 = -1; }
          sluice_meet: barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        } while ($0 >= 0);
        """,
        next,
        body);
  }

  /** The first work-item says where it stands, in two cells that take turns. */
  private Stmt checkedLoop(Stmt body) {
    Variable lone = Variable.automatic("sluice_lone", Type.Scalar.INT);
    List<Stmt> reports = new ArrayList<>();
    for (int i = 0; i < sites.size(); i++) {
      Position at = sites.get(i);
      reports.add(
          new Stmt.Evaluate(
              Finding.LONE_BARRIER.reportedIf(
                  Quote.expr(at, "$0 == $1", lone, i + 1), Finding.site(at))));
    }
    return Quote.stmt(
        Position.GENERATED,
        """
        __local int sluice_first[2];
        int sluice_turn = 0, sluice_led;
        $2
        do {
          if ($0 >= 0) { $1 $0 = -1; }
          sluice_compare:
          if (!(get_local_id(0) | get_local_id(1) | get_local_id(2))) sluice_first[sluice_turn & 1] = $0;
          barrier($5);
          sluice_led = sluice_first[sluice_turn & 1];
          sluice_turn ^= 1;
          if ($0 != sluice_led && !$3) { $3 = $0 > 0 ? $0 : sluice_led; $0 = -1; }
        } while (sluice_led >= 0);
        $4
        """,
        next,
        body,
        new Stmt.Declare(lone, Expr.number(0)),
        lone,
        Stmt.of(reports),
        Hints.addedFences(Position.GENERATED));
  }

  private Stmt site(Stmt marker) {
    sites.add(marker.at());
    if (Suspension.site(marker).reason() == Landings.LANDING) {
      return Quote.stmt(marker.at(), "$0 = 0;", next);
    }
    return Quote.stmt(
        marker.at(), "if (!$0) { $0 = $1; goto " + meeting + "; } $0 = 0;", next, sites.size());
  }

  @Override
  protected Variable declared(Variable variable) {
    return lasting.contains(variable)
            && variable.type().has("const")
            && variable.constant().isEmpty()
        ? variable.copy(variable.type().unqualified(), variable.kind())
        : variable;
  }

  @Override
  public Stmt stmt(Stmt original) {
    if (original instanceof Stmt.Loop loop && loop.contains(Suspension::isMarker)) {
      return loop.start().isEmpty()
          ? loop.withHints(List.of()).map(this)
          : loop.withStartOutside().map(this);
    }
    Stmt stmt = original.map(this);
    if (isKernel && stmt instanceof Stmt.Return exit) {
      return Stmt.of(
          List.of(
              exit.value() == null ? Stmt.nothing() : new Stmt.Evaluate(exit.value()),
              Quote.stmt(exit.at(), "$0 = -1; goto " + meeting + ";", next)));
    }
    if (!(original instanceof Stmt.Declare before) || !lasting.contains(before.variable())) {
      return stmt;
    }
    Stmt.Declare declare = (Stmt.Declare) stmt;
    Variable variable = declare.variable();
    Expr initial = declare.initial();
    // A sampler cannot be assigned, nor an event be given a number.
    boolean isFixed =
        variable.constant().isPresent()
            || (variable.type().bare() instanceof Type.Opaque
                && !variable.type().isLongLong()
                && initial != null
                && initial.variables().stream().noneMatch(Variable::isPerCall));
    declarations.add(
        new Stmt.Declare(
            variable, isFixed ? variable.constant().orElse(initial) : null, declare.at()));
    if (initial == null || isFixed) {
      return initial == null && leavesHints
          ? Hints.declaration(variable, declare.at())
          : Stmt.nothing();
    }
    return Residents.privateInitialisation(variable, initial, declare.at());
  }
}
