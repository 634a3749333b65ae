package dev.sluice.internal.compiler.loop;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Effects;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stage whose iterations can run in any order, once its counters, reductions and windows are
 * taken out. All read and write each channel the same number of times, or not at all outside a
 * range. What depends on arguments is checked at the launch. Immutable.
 */
public final class ParallelLoop {
  private static final long LARGEST_PROLOGUE = 2_000;

  /** A ring must hold what two iterations move. */
  private static final long MOST_BYTES_OF_AN_ITERATION = 1 << 20;

  private static final long LONGEST_LONE_ROW = 1_024;

  /** An inner loop with more iterations stays a loop. */
  public static final int MOST_UNROLLED = 64;

  /**
   * The loop for the arguments of one launch.
   *
   * @param row the iterations after which a line buffer's column comes round
   * @param depth how many iterations back its windows reach
   * @param active the iterations that use each end
   * @param calls how often each of those uses it
   */
  public record Bounds(
      Iterations all, long row, long depth, Map<End, Iterations> active, Map<End, Long> calls) {}

  /** The number of the iteration in the whole nest, which the body may use. */
  public final Variable iteration = Variable.automatic("sluice_iteration", Type.Scalar.ULONG);

  private final Routine kernel;
  private final @Nullable CountedLoop flat;
  private final LoopNest nest;
  private final Counters counters;
  private final Column column;
  private final Windows windows;
  private final List<Reduction> reductions = new ArrayList<>();
  private final Map<End, Rate> rates;
  private final Map<End, Rate> lastWrites;
  private final Set<End> lookedBack;
  private final long cost;
  private final Map<Variable, Expr> values = new HashMap<>();
  private final List<Variable> written;

  /**
   * Examines a kernel whose helpers with channel calls are inlined, and whose short channel loops
   * are unrolled.
   *
   * @param reorders whether floating-point sums may change their order
   */
  public ParallelLoop(Unit unit, ChannelGraph channels, Reading reading, boolean reorders) {
    kernel = reading.kernel();
    flat = reading.flat();
    Independence.refuseWhatNeedsOrder(unit, channels, kernel);
    LoopNest given = LoopNest.of(kernel, channels, reading.levels());
    refuseJumps(given);
    Effects effects = new Effects(unit, kernel.withBody(given.repeated()));
    written =
        kernel.parameters().stream()
            .filter(parameter -> parameter.type().isPointer() && effects.writes(parameter))
            .toList();
    Set<Variable> state = Independence.carried(given, channels, kernel);
    Set<Variable> modified = Uses.modified(kernel.body());
    modified.addAll(Uses.declared(given.body()));
    findValues(given);

    for (Variable variable : state) {
      Reduction.of(variable, given.body(), reorders).ifPresent(reductions::add);
    }
    reductions.forEach(reduction -> state.remove(reduction.variable()));
    counters = new Counters(given, state, modified, iteration);
    state.removeAll(counters.formulas.keySet());
    column = new Column(given, this::spelledOut, steadyColumns(given, state), modified);
    Set<Variable> untouchable = new HashSet<>(written);
    reductions.forEach(reduction -> untouchable.add(reduction.variable()));
    windows =
        new Windows(
            unit,
            channels,
            given.with(
                given.prologue(),
                Quote.stmt(kernel.at(), "$0 $1", counters.settings(), given.body())),
            new Cells(state, column),
            untouchable);
    nest = windows.nest;
    lookedBack = windows.lookedBack();
    findValues(nest);

    rates = Rate.in(nest.body(), channels, this::inCountersAndArguments);
    lastWrites = Rate.in(nest.epilogue(), channels, condition -> Optional.empty());
    checkPrologueAndEpilogue(given);
    checkCalls(channels);
    Independence.refuseWhatCannotBeCopied(unit, kernel.withBody(nest.repeated()));
    Independence.refuseWhatCannotBeCopied(unit, kernel.withBody(nest.epilogue()));
    written.forEach(buffer -> Independence.refuseHiddenAccesses(nest, channels, buffer));
    cost =
        CountedLoop.cost(nest.body()) * (nest.body().contains(Stmt.Loop.class::isInstance) ? 64 : 1)
            + recomputations()
                * sources().stream()
                    .mapToLong(source -> CountedLoop.cost(Stmt.of(source.code)))
                    .max()
                    .orElse(0);
  }

  private static void refuseJumps(LoopNest given) {
    Stmt.Block body = given.body();
    if (Jumps.breaks(body)
        || Jumps.continues(body)
        || Jumps.returns(body)
        || body.contains(Stmt.Goto.class::isInstance)) {
      throw new Obstacle(body.at(), "a jump can end an iteration early");
    }
  }

  private void checkCalls(ChannelGraph channels) {
    rates.forEach(
        (end, rate) -> {
          if (!rate.isFixed() && looksBack(end)) {
            throw new Obstacle(rate.at(), "a long inner loop reads a channel that feeds a window");
          }
        });
    // A reader that is fused with an autorun kernel would wait for input that it does not need.
    List<Expr.Call> calls =
        nest.body().all(Expr.Call.class).stream().filter(channels::isCall).toList();
    Expr.Call last =
        calls.stream()
            .filter(call -> ChannelCall.of(call).writes())
            .reduce((a, b) -> b)
            .orElse(null);
    if (nest.levels().isEmpty()
        && last != null
        && !last.contains(node -> node == calls.get(calls.size() - 1))) {
      throw new Obstacle(last.at(), "an autorun kernel reads after its last write");
    }
  }

  private void checkPrologueAndEpilogue(LoopNest given) {
    Stmt before = Stmt.of(nest.prologue());
    if (!runsThrough(before) || CountedLoop.cost(before) > LARGEST_PROLOGUE) {
      throw new Obstacle(
          nest.prologue().get(0).at(),
          "the code before the loop is too much to repeat for each iteration");
    }
    Stmt.Block after = nest.epilogue();
    Set<Variable> lost = Uses.modified(given.body());
    given.loops().forEach(loop -> lost.add(loop.counter()));
    reductions.forEach(reduction -> lost.remove(reduction.variable()));
    lost.retainAll(after.variables());
    if (!lost.isEmpty()) {
      throw new Obstacle(
          lost.iterator().next().at(),
          "the code after the loop needs the last value of '"
              + lost.iterator().next().name()
              + "'");
    }
    if (!runsThrough(after)
        || !lastWrites.values().stream().allMatch(Rate::isFixed)
        || lastWrites.keySet().stream().anyMatch(end -> !end.writes() || rates.containsKey(end))) {
      throw new Obstacle(
          after.statements().get(0).at(),
          "the code after the loop does more than store or send its results");
    }
  }

  /** Returns whether code has no jump out of it, and no loop whose length is not known. */
  private static boolean runsThrough(Stmt code) {
    return !Jumps.returns(code)
        && !code.contains(
            node ->
                node instanceof Stmt.Goto
                    || (node instanceof Stmt.Loop loop
                        && CountedLoop.of(loop)
                            .filter(counted -> counted.trips().isPresent())
                            .isEmpty()));
  }

  /** Notes the integer variables that are a formula of counters and of what never changes. */
  private void findValues(LoopNest code) {
    Set<Variable> modified = Uses.modified(code.repeated());
    modified.addAll(Uses.modified(kernel.body()));
    Set<Variable> varying = new HashSet<>(modified);
    Stream.concat(code.loops().stream(), innerLoops(code).stream())
        .forEach(loop -> varying.remove(loop.counter()));
    Set<Variable> counted =
        code.loops().stream().map(CountedLoop::counter).collect(Collectors.toSet());
    Set<Variable> early = Set.copyOf(Uses.declared(Stmt.of(code.prologue())));
    for (Stmt.Declare declare : code.repeated().all(Stmt.Declare.class)) {
      Expr initial = declare.initial();
      if (initial != null
          && declare.variable().type().isIntegral()
          && !modified.contains(declare.variable())
          && Uses.isArithmetic(initial)
          && Collections.disjoint(initial.variables(), varying)
          && (!early.contains(declare.variable())
              || Collections.disjoint(initial.variables(), counted))) {
        Expr value = new Expr.Cast(declare.variable().type(), spelledOut(initial), declare.at());
        if (CountedLoop.cost(value) < LARGEST_PROLOGUE) {
          values.put(declare.variable(), value);
        }
      }
    }
  }

  private Expr spelledOut(Expr expr) {
    return Rewriter.substituting(values).expr(expr);
  }

  private Optional<Expr> inCountersAndArguments(Expr condition) {
    Set<Variable> allowed = new HashSet<>(kernel.parameters());
    nest.loops().forEach(loop -> allowed.add(loop.counter()));
    return Optional.of(spelledOut(condition))
        .filter(
            plain ->
                !nest.levels().isEmpty()
                    && Uses.isArithmetic(plain)
                    && plain.variables().stream()
                        .allMatch(
                            variable ->
                                allowed.contains(variable) || variable.constant().isPresent()));
  }

  /** Returns the wrapping counters that have one value in all statements that use the state. */
  private Map<Variable, Expr> steadyColumns(LoopNest given, Set<Variable> state) {
    List<Stmt> body = LoopNest.flattened(given.body());
    Map<Variable, Expr> steady = new HashMap<>(counters.periods);
    steady
        .keySet()
        .removeIf(
            counter ->
                body.stream()
                    .dropWhile(stmt -> !Uses.modified(stmt).contains(counter))
                    .anyMatch(
                        stmt ->
                            stmt.variables().contains(counter)
                                && !Collections.disjoint(stmt.variables(), state)));
    return steady;
  }

  /** Returns the counted loops in the body that declare their own counters. */
  private static List<CountedLoop> innerLoops(LoopNest code) {
    return code.body().all(Stmt.Loop.class).stream()
        .filter(loop -> loop.start().stream().anyMatch(Stmt.Declare.class::isInstance))
        .flatMap(loop -> CountedLoop.of(loop).stream())
        .toList();
  }

  /**
   * Returns the bounds for these arguments, once it is sure that no two iterations meet in memory.
   */
  public Bounds bounds(Map<Variable, Expr> arguments) {
    UnaryOperator<Expr> known = expr -> Rewriter.substituting(arguments).expr(spelledOut(expr));
    List<Long> trips = nest.loops().stream().map(loop -> loop.requiredTrips(known)).toList();
    Map<End, Long> calls = new HashMap<>();
    lastWrites.forEach((end, rate) -> calls.put(end, (long) rate.count()));
    rates.forEach(
        (end, rate) ->
            calls.put(
                end,
                rate.calls(
                    known,
                    MOST_BYTES_OF_AN_ITERATION
                        / Math.max(
                            1,
                            Layout.required(ChannelCall.element(end.channel()), rate.at())
                                .size()))));
    if (trips.stream().mapToDouble(Long::doubleValue).reduce(1, (a, b) -> a * b)
            * (double) calls.values().stream().reduce(1L, Math::max)
        > 1e18) {
      throw new Obstacle(kernel.at(), "the iterations are too many to count");
    }
    Iterations all = Iterations.all(trips);
    if (flat != null && flat.requiredTrips(known) != all.count()) {
      throw new Obstacle(flat.bound().at(), "the loop ends in the middle of a row");
    }
    // Its readers would wait for all of it, and their other inputs pile up meanwhile.
    if (!trips.isEmpty()
        && all.count() == 1
        && calls.values().stream().anyMatch(count -> count > LONGEST_LONE_ROW)) {
      throw new Obstacle(kernel.at(), "it has only one row");
    }
    Map<End, Iterations> active = new HashMap<>();
    rates.keySet().forEach(end -> active.put(end, all));
    if (all.count() == 0) {
      return new Bounds(all, 1, 0, active, calls);
    }
    counters.periods.forEach(
        (counter, period) -> {
          long length = Constants.value(known.apply(period)).orElse(0);
          if (length < 1
              || !Constants.is(
                  new Expr.Cast(counter.type(), Expr.number(length), counter.at()), length)) {
            throw Obstacle.carrying(counter, ", and does not wrap round with these arguments");
          }
        });
    long row = column.length(known).orElse(0);
    if (row < 1 || row > Integer.MAX_VALUE) {
      throw new Obstacle(kernel.at(), "the length of a row does not follow from the arguments");
    }
    Footprint footprint = new Footprint(nest.loops(), innerLoops(nest), known);
    for (Variable buffer : written) {
      List<Expr.Index> accesses = Independence.accesses(nest.body(), buffer);
      if (accesses.size() != 1 || !neverRepeats(accesses.get(0).index(), all.count())) {
        footprint.requireDisjoint(buffer, accesses);
      }
    }
    rates.forEach(
        (end, rate) ->
            rate.guard()
                .forEach(
                    test ->
                        active.put(end, footprint.where(requireNonNull(active.get(end)), test))));
    return new Bounds(all, row, Windows.depth(taps(), row), active, calls);
  }

  /**
   * Returns whether an index is a counter such as {@code k++}, that does not come round in so many
   * iterations.
   */
  private boolean neverRepeats(Expr index, long iterations) {
    return (index instanceof Expr.Step step ? step.target() : index) instanceof Expr.Ref ref
        && counters.strides.getOrDefault(ref.variable(), 0L) != 0
        && Math.abs((double) requireNonNull(counters.strides.get(ref.variable())))
                * (double) iterations
            < Math.scalb(1.0, 8 * ref.variable().type().scalar().bytes() - 1);
  }

  public Routine kernel() {
    return kernel;
  }

  public LoopNest nest() {
    return nest;
  }

  /** Returns the ends that the loop uses. */
  public Map<End, Rate> rates() {
    return rates;
  }

  /** Returns the ends that the code after the loop writes. */
  public Map<End, Rate> lastWrites() {
    return lastWrites;
  }

  /** Returns the rate of an end, in the loop or after it. */
  public Rate rate(End end) {
    return requireNonNull(rates.getOrDefault(end, lastWrites.get(end)));
  }

  public List<Reduction> reductions() {
    return reductions;
  }

  /** Returns the values of earlier iterations that the body uses, and does not declare. */
  public List<Windows.Tap> taps() {
    return windows.taps;
  }

  /** Returns what the taps come from, each after those that it uses. */
  public List<Windows.Source> sources() {
    return windows.sources();
  }

  /** Returns whether an iteration reads earlier elements of an end again. */
  public boolean looksBack(End end) {
    return lookedBack.contains(end);
  }

  /** Returns how many values of earlier iterations each one computes again. */
  public long recomputations() {
    return Windows.recomputations(taps());
  }

  /** Returns the iterations of a line buffer's row, if they are the same for all arguments. */
  public OptionalLong constantRow() {
    return column.length(this::spelledOut);
  }

  public boolean hasEpilogue() {
    return !nest.epilogue().statements().isEmpty();
  }

  /**
   * Returns whether an iteration has no effect but on its channels, needs no other, and uses each
   * of its ends.
   */
  public boolean isMap() {
    return written.isEmpty()
        && !hasEpilogue()
        && reductions.isEmpty()
        && taps().isEmpty()
        && rates.values().stream().allMatch(rate -> rate.isFixed() && !rate.isGuarded());
  }

  /** Returns a guess at the work of one iteration, in nodes. */
  public long cost() {
    return cost;
  }
}
