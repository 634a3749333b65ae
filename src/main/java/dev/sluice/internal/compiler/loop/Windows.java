package dev.sluice.internal.compiler.loop;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Initialisers;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Unrolling;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes shift registers and line buffers out of a loop. What such a cell holds is a value that an
 * earlier iteration has computed, so a work-item can compute it again, as long as that does not go
 * back for ever.
 */
public final class Windows {
  /** Enough for a shift register of about 100,000 cells. */
  private static final long MOST_UNROLLED_NODES = 1_200_000;

  private static final int MOST_STATEMENTS = 8_192;
  private static final long MOST_RECOMPUTATIONS = 4_096;
  private static final int DEEPEST_CASCADE = 128;

  /**
   * A variable that holds a value of an earlier iteration: so many iterations and so many rows ago.
   *
   * @param source is missing if no iteration ever sets it
   * @param initial what it holds until then, where that is not zero
   */
  public record Tap(
      Variable variable,
      @Nullable Source source,
      long iterations,
      long rows,
      @Nullable Expr initial) {}

  /**
   * A value that later iterations use, with the statements that compute it and the taps that those
   * use.
   */
  public static final class Source {
    public final Variable value;
    public final List<Stmt> code;
    public final List<Tap> taps;
    private final long recomputations;

    private Source(Variable value, List<Stmt> code, List<Tap> taps) {
      this.value = value;
      this.code = code;
      this.taps = taps;
      recomputations = recomputations(taps);
    }
  }

  /** The loop without its windows. */
  final LoopNest nest;

  final List<Tap> taps;

  private final ChannelGraph channels;
  private final Set<Variable> untouchable;
  private final Set<Variable> zeroed;
  private final Shifts shifts;
  private final Map<Variable, Source> sources = new LinkedHashMap<>();
  private final Set<Variable> pending = new HashSet<>();

  /**
   * {@code untouchable} are the written buffers and the reductions, which a second computation must
   * not use.
   */
  Windows(
      Unit unit, ChannelGraph channels, LoopNest given, Cells cells, Set<Variable> untouchable) {
    this.channels = channels;
    this.untouchable = untouchable;
    zeroed = new HashSet<>(cells.state);
    zeroed.removeIf(
        variable ->
            !Uses.declared(Stmt.of(given.prologue())).contains(variable)
                || uses(withoutClearing(given.prologue(), Set.of(variable)), variable));
    shifts = new Shifts(unit, channels, cells, zeroed);
    Unrolling unrolling =
        new Unrolling(
            loop -> !Collections.disjoint(loop.variables(), cells.state),
            Long.MAX_VALUE,
            MOST_UNROLLED_NODES);
    Stmt.Block body = cells.state.isEmpty() ? given.body() : unrolling.block(given.body());
    cells.findLines(body);
    for (Stmt stmt : LoopNest.flattened(body)) {
      shifts.add(stmt);
      if (shifts.body.size() > MOST_STATEMENTS && !cells.state.isEmpty()) {
        throw Obstacle.carrying(
            cells.state.iterator().next(), ", and too many of its elements are computed with");
      }
    }
    nest = given.with(withoutClearing(given.prologue(), zeroed).statements(), Stmt.of(shifts.body));
    taps = tapsIn(nest.body());
    if (recomputations(taps) > MOST_RECOMPUTATIONS) {
      throw Obstacle.carrying(taps.get(0).variable, ", and depends on too many earlier ones");
    }
  }

  private static boolean uses(Stmt code, Variable variable) {
    return code.variables().contains(variable) || Uses.declared(code).contains(variable);
  }

  /**
   * Drops what declares these variables or sets them to zero, and the loops that are empty then.
   */
  private static Stmt.Block withoutClearing(List<Stmt> prologue, Set<Variable> variables) {
    return new Rewriter() {
      @Override
      public Stmt stmt(Stmt stmt) {
        if (stmt instanceof Stmt.Declare declare
            ? variables.contains(declare.variable())
                && (declare.initial() == null || Initialisers.isZero(declare.initial()))
            : stmt instanceof Stmt.Evaluate set
                && set.expr() instanceof Expr.Assign assign
                && assign.spelling().equals("=")
                && Initialisers.isZero(assign.value())
                && Uses.root(assign.target()).filter(variables::contains).isPresent()
                && !assign
                    .target()
                    .contains(
                        node ->
                            node instanceof Expr.Call
                                || (node instanceof Expr part && part.written().isPresent()))) {
          return Stmt.nothing();
        }
        Stmt kept = stmt.map(this);
        CountedLoop counted =
            kept instanceof Stmt.Loop loop && LoopNest.flattened(loop.body()).isEmpty()
                ? CountedLoop.of(loop).filter(own -> own.trips().isPresent()).orElse(null)
                : null;
        return counted == null
            ? kept
            : Uses.declared(kept).contains(counted.counter())
                ? Stmt.nothing()
                : Quote.stmt(
                    stmt.at(),
                    "$0 = $1 + $2;",
                    counted.counter(),
                    counted.start(),
                    counted.trips().getAsLong() * counted.stride());
      }
    }.block(Stmt.of(prologue).asBlock());
  }

  private List<Tap> tapsIn(Stmt code) {
    Set<Variable> used = code.variables();
    return shifts.olds.entrySet().stream()
        .filter(old -> used.contains(old.getValue()))
        .map(old -> tap(old.getKey(), old.getValue()))
        .toList();
  }

  /** Follows a cell's content back through the shifts, to the iteration that computed it. */
  private Tap tap(Cells.Cell cell, Variable variable) {
    if (cell.isLine() && !zeroed.contains(cell.variable())) {
      throw Obstacle.carrying(cell.variable(), ", and does not start as zeros");
    }
    Expr initial = zeroed.contains(cell.variable()) ? null : cell.ref();
    Set<Cells.Cell> passed = new HashSet<>();
    long rows = 0;
    for (Cells.Cell at = cell; passed.add(at); at = requireNonNull(shifts.content(at).old())) {
      rows += at.isLine() ? 1 : 0;
      Variable fresh = shifts.content(at).fresh();
      if (fresh != null) {
        return new Tap(variable, source(fresh), passed.size() - rows, rows, initial);
      }
    }
    // It was never set, or only zeros go round in a circle.
    return new Tap(variable, null, 0, 0, initial);
  }

  private Source source(Variable value) {
    Source source = sources.get(value);
    if (source == null) {
      if (!pending.add(value) || pending.size() > DEEPEST_CASCADE) {
        throw Obstacle.carrying(
            value,
            value.type().scalar().isFloating()
                ? "; a floating-point sum keeps its order unless -cl-unsafe-math-optimizations is"
                    + " given"
                : "");
      }
      List<Stmt> code = slice(value);
      source = new Source(value, code, tapsIn(Stmt.of(code)));
      pending.remove(value);
      sources.put(value, source);
    }
    return source;
  }

  /**
   * Returns the statements that a value needs. Earlier reads of a channel are among them, as they
   * say which element a read gets.
   */
  private List<Stmt> slice(Variable value) {
    List<Stmt> earlier = shifts.body.subList(0, requireNonNull(shifts.setAfter.get(value)));
    Set<Variable> escaping = Uses.escaping(Stmt.of(earlier));
    Set<Object> needed = new HashSet<>(List.of(value));
    BitSet kept = new BitSet();
    for (int before = -1; before < kept.cardinality(); ) {
      before = kept.cardinality();
      for (int i = kept.previousClearBit(earlier.size() - 1);
          i >= 0;
          i = kept.previousClearBit(i - 1)) {
        Stmt stmt = earlier.get(i);
        List<End> ends = ends(stmt, channels);
        boolean throughPointer =
            !Collections.disjoint(needed, escaping) && mayWriteThroughPointer(stmt);
        if (throughPointer
            || Stream.of(Uses.modified(stmt), Uses.declared(stmt), ends)
                .anyMatch(touched -> touched.stream().anyMatch(needed::contains))) {
          if (ends.stream().anyMatch(End::writes)
              || !Collections.disjoint(stmt.variables(), untouchable)) {
            throw Obstacle.carrying(
                value,
                ", and the statement that computes it at " + stmt.at() + " has other effects");
          }
          kept.set(i);
          needed.addAll(stmt.variables());
          needed.addAll(ends);
        }
      }
    }
    return kept.stream().mapToObj(earlier::get).toList();
  }

  private boolean mayWriteThroughPointer(Stmt stmt) {
    return stmt.variables().stream()
            .anyMatch(
                used ->
                    used.kind() != Variable.Kind.PARAMETER
                        && (used.type().innermost().isPointer()
                            || used.type().innermost().isStruct()))
        && stmt.contains(
            node ->
                (node instanceof Expr expr && expr.written().isPresent())
                    || (node instanceof Expr.Call call
                        && !(channels.isCall(call) && ChannelCall.of(call).writes())));
  }

  private static List<End> ends(Stmt code, ChannelGraph channels) {
    return code.all(Expr.Call.class).stream()
        .filter(channels::isCall)
        .map(call -> End.of(ChannelCall.of(call)))
        .toList();
  }

  /** Returns the sources, each after those that it uses. */
  List<Source> sources() {
    return List.copyOf(sources.values());
  }

  /** Returns the ends whose earlier elements are read again. */
  Set<End> lookedBack() {
    return sources.values().stream()
        .flatMap(source -> ends(Stmt.of(source.code), channels).stream())
        .collect(Collectors.toSet());
  }

  static long recomputations(List<Tap> taps) {
    return Math.min(
        MOST_RECOMPUTATIONS + 1,
        taps.stream()
            .map(Tap::source)
            .filter(Objects::nonNull)
            .mapToLong(source -> 1 + source.recomputations)
            .sum());
  }

  /** Returns how many iterations back the taps reach, with rows of this length. */
  static long depth(List<Tap> taps, long row) {
    return taps.stream()
        .mapToLong(
            tap ->
                tap.source == null
                    ? 0
                    : tap.iterations + tap.rows * row + depth(tap.source.taps, row))
        .max()
        .orElse(0);
  }
}
