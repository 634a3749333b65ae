package dev.sluice.internal.compiler.gridbarrier;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.Liveness;
import dev.sluice.internal.compiler.coroutine.Residents;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.opencl2.WorkGroupFunctions;
import dev.sluice.internal.compiler.rewrite.Contraction;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A kernel whose way through its grid barriers the host can work out from the arguments. It needs
 * no saved state: each phase becomes a kernel of its own, as if split by hand.
 *
 * <p>The skeleton is the blocks, branches and loops around the barriers; all else is leaves. The
 * host follows the skeleton, and tracks the integers and buffer pointers that only it assigns.
 */
public final class GridSchedule {
  private static final int MOST_KERNELS = 32;

  /**
   * The leaves between two barriers, by number, and the values of {@link #passed} before them. A
   * pointer's value is the number of a parameter.
   */
  public record Phase(List<Integer> leaves, List<Long> values) {}

  private final Unit unit;
  private final Routine kernel;
  final List<Stmt> leaves = new ArrayList<>();
  final IdentityHashMap<Object, Integer> numbers = new IdentityHashMap<>();
  private final List<Expr> conditions = new ArrayList<>();
  final Set<Variable> tracked = new LinkedHashSet<>();

  /** Declarations and early returns that every phase repeats. */
  private final List<Stmt> repeated = new ArrayList<>();

  private GridSchedule(Unit unit, Routine kernel) {
    this.unit = unit;
    this.kernel = kernel;
  }

  /**
   * Returns the schedule of a kernel, if its work-items keep nothing across a barrier that cannot
   * be had again.
   */
  public static Optional<GridSchedule> of(Unit program, Routine kernel) {
    Unit unit = Contraction.offEverywhereOrNowhere(program);
    Routine source = unit.routine(kernel.name()).orElseThrow();
    Stmt.Block marked =
        Lifting.replace(
            Lifting.inline(unit, source.body(), Suspension::needsHost),
            GridSchedule::isBarrier,
            (call, out) -> {
              out.emit(Suspension.GRID_BARRIER.at(call.at()));
              return Lifting.VOID;
            });
    GridSchedule schedule = new GridSchedule(unit, source.withBody(marked));
    boolean plain =
        !marked.contains(
                node ->
                    Suspension.needsHost(node)
                        || node instanceof Stmt.Goto
                        || (node instanceof Stmt.Switch && node.contains(Suspension::isMarker)))
            && unit.reachableFrom(source).stream()
                .flatMap(routine -> Uses.declared(routine.body()).stream())
                .noneMatch(
                    variable ->
                        variable.type().space() == Space.LOCAL || Residents.isLarge(variable))
            && source.parameters().stream()
                .noneMatch(
                    parameter ->
                        (Library.isLocalPointer(parameter)
                                && !parameter.name().equals(WorkGroupFunctions.SCRATCH))
                            || parameter.name().equals(DeviceEnqueue.QUEUE));
    return plain && schedule.analyse() ? Optional.of(schedule) : Optional.empty();
  }

  private static boolean isBarrier(Node node) {
    return node.is(BuiltIn.GRID_BARRIER);
  }

  private void split(Stmt stmt) {
    if (!stmt.contains(Suspension::isMarker) && !(stmt instanceof Stmt.Block)) {
      leaf(stmt, stmt);
    } else if (stmt instanceof Stmt.Block block) {
      block.statements().forEach(this::split);
    } else if (stmt instanceof Stmt.If branch) {
      conditions.add(branch.condition());
      Stream.of(branch.then(), branch.otherwise()).forEach(this::split);
    } else if (stmt instanceof Stmt.Loop loop) {
      loop.start().forEach(this::split);
      Optional.ofNullable(loop.condition()).ifPresent(conditions::add);
      split(loop.body());
      Optional.ofNullable(loop.step()).ifPresent(step -> leaf(step, new Stmt.Evaluate(step)));
    }
  }

  private void leaf(Object key, Stmt leaf) {
    numbers.put(key, leaves.size());
    leaves.add(leaf);
  }

  private boolean analyse() {
    split(kernel.body());
    Generated.concat(
            kernel.parameters(),
            leaves.stream()
                .filter(Stmt.Declare.class::isInstance)
                .map(leaf -> ((Stmt.Declare) leaf).variable())
                .toList())
        .stream()
        .filter(
            variable ->
                (variable.type().isIntegral()
                        && variable.type().lanes() == 1
                        && variable.type().scalar() != Type.Scalar.BOOL)
                    || (variable.type().isPointer()
                        && variable.type().pointee().space() == Space.GLOBAL))
        .forEach(tracked::add);
    tracked.removeAll(Uses.escaping(kernel.body()));
    for (int before = -1; before != tracked.size(); ) {
      before = tracked.size();
      leaves.stream()
          .filter(leaf -> !isTracked(leaf))
          .forEach(
              leaf ->
                  tracked.removeAll(
                      leaf instanceof Stmt.Declare declare
                          ? Generated.concat(Uses.modified(leaf), List.of(declare.variable()))
                          : Uses.modified(leaf)));
    }
    Set<Variable> modified = Uses.modified(kernel.body());
    Set<Variable> steady =
        kernel.parameters().stream()
            .filter(parameter -> !modified.contains(parameter))
            .collect(Collectors.toCollection(HashSet::new));
    // A compound literal that is made again has lost what was stored in it.
    Predicate<Expr> isSteady =
        expr ->
            Uses.isArithmetic(expr)
                && !expr.contains(node -> Uses.addressedPart(node) != null)
                && expr.variables().stream()
                    .allMatch(variable -> steady.contains(variable) || !variable.isPerCall());
    List<Stmt> opening =
        kernel.body().statements().stream()
            .takeWhile(stmt -> !stmt.contains(Suspension::isMarker))
            .toList();
    boolean sound =
        conditions.stream().allMatch(this::isDecided)
            && kernel.parameters().stream()
                .allMatch(parameter -> steady.contains(parameter) || tracked.contains(parameter));
    for (Stmt leaf : leaves) {
      if (leaf instanceof Stmt.Declare declare
          && declare.initial() != null
          && !modified.contains(declare.variable())
          && isSteady.test(declare.initial())) {
        steady.add(declare.variable());
        repeated.add(leaf);
      } else if (leaf instanceof Stmt.If guard
          && opening.contains(leaf)
          && isSteady.test(guard.condition())
          && guard.otherwise().statements().isEmpty()
          && guard.then().statements().stream().allMatch(Stmt.Return.class::isInstance)) {
        repeated.add(leaf);
      } else {
        sound &= !Jumps.breaks(leaf) && !Jumps.continues(leaf) && !Jumps.returns(leaf);
      }
    }
    List<Variable> live = new ArrayList<>();
    new Liveness(kernel.body()).forEach((site, variables) -> live.addAll(variables));
    // A guard that is repeated first must not overtake an earlier statement's effects.
    int lastGuard =
        IntStream.range(0, opening.size())
            .filter(i -> opening.get(i) instanceof Stmt.If && repeated.contains(opening.get(i)))
            .max()
            .orElse(0);
    return sound
        && opening.subList(0, lastGuard).stream()
            .allMatch(stmt -> repeated.contains(stmt) || isTracked(stmt))
        && live.stream()
            .allMatch(variable -> steady.contains(variable) || tracked.contains(variable));
  }

  /** The host knows which parameter a pointer is, but not whether that is null. */
  private boolean isDecided(Expr condition) {
    return !Types.isAddress(Types.of(condition)) && isKnown(condition);
  }

  /** Returns whether the host can compute an expression. */
  private boolean isKnown(Expr expr) {
    if (Types.isAddress(Types.of(expr))) {
      return expr instanceof Expr.Conditional choice
          ? isDecided(choice.condition()) && isKnown(choice.then()) && isKnown(choice.otherwise())
          : expr instanceof Expr.Ref ref && tracked.contains(ref.variable());
    }
    return Uses.isArithmetic(expr)
        && !expr.contains(
            node ->
                (node instanceof Expr.Call call && !call.is(BuiltIn.GET_GLOBAL_SIZE))
                    || !Types.of((Expr) node).isIntegral()
                    || (node instanceof Expr.Ref ref
                        && !tracked.contains(ref.variable())
                        && ref.variable().constant().isEmpty()));
  }

  /** Returns the assignments that a leaf consists of, if it has nothing else. */
  static Optional<List<Expr.Assign>> assignments(Node leaf) {
    if (leaf instanceof Stmt.Declare declare) {
      return Optional.of(
          declare.initial() == null
              ? List.of()
              : List.of(
                  new Expr.Assign(
                      Operator.ASSIGN, declare.variable().ref(), declare.initial(), leaf.at())));
    }
    if (leaf instanceof Stmt.Evaluate evaluate) {
      return assignments(evaluate.expr());
    }
    if (leaf instanceof Expr.Binary both && both.op() == Operator.COMMA) {
      return assignments(both.left())
          .flatMap(left -> assignments(both.right()).map(right -> Generated.concat(left, right)));
    }
    if (leaf instanceof Expr.Step step) {
      return assignments(new Expr.Assign(step.op(), step.target(), Expr.number(1), leaf.at()));
    }
    if (!(leaf instanceof Expr.Assign assign)) {
      return Optional.empty();
    }
    return Optional.of(
        List.of(
            assign.op() == Operator.ASSIGN
                ? assign
                : new Expr.Assign(
                    Operator.ASSIGN,
                    assign.target(),
                    new Expr.Binary(assign.op(), assign.target(), assign.value(), leaf.at()),
                    leaf.at())));
  }

  boolean isTracked(Stmt leaf) {
    return assignments(leaf)
        .filter(
            all ->
                all.stream()
                    .allMatch(
                        assign ->
                            assign.target() instanceof Expr.Ref ref
                                && tracked.contains(ref.variable())
                                && ref.variable().type().isPointer()
                                    == Types.of(assign.value()).isPointer()
                                && isKnown(assign.value())))
        .isPresent();
  }

  /**
   * Returns the variables whose values each phase gets, in the order of its parameters after the
   * kernel's own.
   */
  public List<Variable> passed() {
    Set<Variable> modified = Uses.modified(kernel.body());
    return tracked.stream()
        .filter(
            variable ->
                modified.contains(variable)
                    || (!kernel.parameters().contains(variable)
                        && !Uses.declared(Stmt.of(repeated)).contains(variable)))
        .toList();
  }

  /**
   * Follows the skeleton for the values of the integer parameters and a range. Gives nothing if
   * that takes too long.
   */
  public Optional<List<Phase>> phases(
      IntFunction<OptionalLong> arguments, IntToLongFunction globalSize) {
    try {
      return Optional.of(new ScheduleWalk(this, globalSize).through(kernel, arguments))
          .filter(phases -> phases.stream().map(Phase::leaves).distinct().count() <= MOST_KERNELS);
    } catch (NoSuchElementException e) {
      return Optional.empty();
    }
  }

  /** Returns whether a phase does anything that the host does not do for it. */
  public boolean hasWork(Phase phase) {
    return phase.leaves.stream()
        .map(leaves::get)
        .anyMatch(leaf -> !repeated.contains(leaf) && !isTracked(leaf));
  }

  /** Returns a unit with the kernel for these leaves, under the original's name. */
  public Unit unit(List<Integer> path) {
    Map<Variable, Expr> inside = new HashMap<>();
    List<Variable> parameters = new ArrayList<>();
    for (Variable variable : Generated.concat(kernel.parameters(), passed())) {
      Variable parameter =
          variable.asParameter(
              variable.type().isPointer()
                  ? new Type.Pointer(variable.type().pointee())
                  : variable.type().isIntegral() && parameters.size() >= kernel.parameters().size()
                      ? Type.Scalar.integer(
                          variable.type().scalar().bytes(), variable.type().scalar().isUnsigned())
                      : variable.type());
      parameters.add(parameter);
      inside.put(variable, parameter.ref());
    }
    List<Stmt> body = new ArrayList<>(repeated);
    for (Stmt leaf : leaves) {
      if (leaf instanceof Stmt.Declare declare
          && !repeated.contains(leaf)
          && !inside.containsKey(declare.variable())) {
        Variable writable =
            declare
                .variable()
                .copy(declare.variable().type().unqualified(), Variable.Kind.AUTOMATIC);
        inside.put(declare.variable(), writable.ref());
        body.add(new Stmt.Declare(writable, null));
      }
    }
    for (Stmt leaf :
        path.stream().map(leaves::get).filter(leaf -> !repeated.contains(leaf)).toList()) {
      body.add(
          !(leaf instanceof Stmt.Declare declare)
              ? leaf
              : declare.initial() == null
                  ? Stmt.nothing()
                  : Residents.initialisation(
                      declare.variable().ref(),
                      Space.PRIVATE,
                      declare.variable(),
                      declare.initial(),
                      leaf.at()));
    }
    Routine phase =
        Routine.kernel(
            kernel.name(),
            parameters,
            Rewriter.substituting(inside).stmt(Stmt.of(body)),
            kernel.at());
    Set<String> called =
        unit.reachableFrom(phase).stream().skip(1).map(Routine::name).collect(Collectors.toSet());
    return Library.withoutChannels(unit, name -> !called.contains(name))
        .with(List.of(), List.of(phase));
  }
}
