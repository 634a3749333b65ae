package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Warns of a {@code #pragma ivdep} over a loop in which an iteration loads what an earlier one has
 * stored. Intel's compiler believes the pragma, so the design gives wrong values only on a board.
 */
final class IgnoredDependences {
  private static final Pattern PRAGMA = Pattern.compile("#pragma\\s+ivdep\\b(.*)");
  private static final Pattern SAFE_LENGTH = Pattern.compile("safelen\\s*\\(\\s*(\\d{1,9})\\s*\\)");
  private static final Pattern ARRAY = Pattern.compile("array\\s*\\(\\s*(\\w+)");

  private final Stmt.Loop loop;
  private final Variable counter;
  private final long stride;
  private final Set<Variable> changing;

  private IgnoredDependences(Stmt.Loop loop, CountedLoop counted) {
    this.loop = loop;
    counter = counted.counter();
    stride = counted.stride();
    changing = Uses.modified(loop.body());
    changing.addAll(Uses.declared(loop.body()));
  }

  static void check(Stmt.Loop loop, Mistakes out) {
    for (String hint : loop.hints()) {
      Matcher pragma = PRAGMA.matcher(hint);
      if (pragma.find()) {
        CountedLoop.of(loop)
            .ifPresent(
                counted -> new IgnoredDependences(loop, counted).check(pragma.group(1), out));
      }
    }
  }

  /** Looks only at the statements that every iteration runs. */
  private void check(String clauses, Mistakes out) {
    Matcher length = SAFE_LENGTH.matcher(clauses);
    long promised =
        length.find()
            ? Long.parseLong(length.group(1))
            : clauses.contains("safelen") ? 0 : Long.MAX_VALUE;
    Matcher array = ARRAY.matcher(clauses);
    String only = array.find() ? array.group(1) : "";
    List<Expr.Index> stores = new ArrayList<>();
    List<Expr.Index> loads = new ArrayList<>();
    for (Stmt stmt : loop.body().statements()) {
      if (stmt instanceof Stmt.Evaluate || stmt instanceof Stmt.Declare) {
        loads.addAll(stmt.all(Expr.Index.class));
        for (Expr expr : stmt.all(Expr.class)) {
          if (expr.written().orElse(null) instanceof Expr.Index target) {
            stores.add(target);
            if (expr instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN) {
              loads.remove(target);
            }
          }
        }
      }
    }
    for (Expr.Index store : stores) {
      for (Expr.Index load : loads) {
        long distance = distance(store, load);
        if (distance > 0
            && distance < promised
            && (only.isEmpty() || only.equals(Printer.expr(store.base())))) {
          out.warn(
              load.at(),
              "this loads what the loop has stored "
                  + (distance == 1 ? "one iteration" : distance + " iterations")
                  + " before, but its ivdep pragma denies that",
              "a board would give wrong values; remove the pragma"
                  + (distance > 1 ? ", or add safelen(" + distance + ")" : ""));
          return;
        }
      }
    }
  }

  /** Returns how many iterations lie between a store and a load of one element, or 0. */
  private long distance(Expr.Index store, Expr.Index load) {
    if (!(store.base() instanceof Expr.Ref array)
        || !load.base().refersTo(array.variable())
        || (!array.variable().type().isArray() && changing.contains(array.variable()))
        || Uses.declared(loop.body()).contains(array.variable())
        || !Stream.of(store.index(), load.index())
            .allMatch(
                index ->
                    Uses.isArithmetic(index)
                        && Collections.disjoint(index.variables(), changing))) {
      return 0;
    }
    Polynomial stored = Polynomial.of(store.index(), part -> Optional.empty());
    Map<List<String>, Long> apart =
        Polynomial.of(
                new Expr.Binary(Operator.SUBTRACT, store.index(), load.index(), load.at()),
                part -> Optional.empty())
            .terms();
    List<String> own = List.of(counter.name());
    boolean isLinear =
        stored.terms().keySet().stream()
            .allMatch(
                term ->
                    term.equals(own)
                        || stored.parts(term).stream()
                            .noneMatch(part -> part.variables().contains(counter)));
    if (!isLinear || !Set.of(List.<String>of()).containsAll(apart.keySet())) {
      return 0;
    }
    long step = stored.terms().getOrDefault(own, 0L) * stride;
    long ahead = apart.getOrDefault(List.<String>of(), 0L);
    if (step == 0) {
      return ahead == 0 && load.at().line() <= store.at().line() ? 1 : 0;
    }
    return ahead % step == 0 ? ahead / step : 0;
  }
}
