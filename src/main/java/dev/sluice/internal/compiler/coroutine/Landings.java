package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Turns each label through which a jump may enter a loop into a site of {@link Reentry}. A
 * resumption enters a loop at its top, and a loop with two entries crashes PoCL.
 *
 * <pre>
 * goto test;                 next = 2; goto top;
 * body: barrier(...);   =&gt;   body: barrier(...);
 * test: if (a) goto body;    (site 2) if (a) goto body;
 * </pre>
 */
final class Landings extends Rewriter {
  /** The reason of a site at which no work-item waits. */
  static final Suspension LANDING = Suspension.FUEL;

  private final Map<String, Integer> sites = new HashMap<>();
  private final Variable next;
  private final String top;

  /** {@code top} is the label from which a walk to the site in {@code next} starts. */
  Landings(Stmt.Block code, Variable next, String top) {
    this.next = next;
    this.top = top;
    Set<String> entries = entries(code, Stmt.Block.class);
    int site = 0;
    for (Stmt stmt : code.all(Stmt.class)) {
      if (Suspension.isMarker(stmt)) {
        site++;
      } else if (stmt instanceof Stmt.Label label && entries.contains(label.name())) {
        sites.put(label.name(), ++site);
      }
    }
  }

  /**
   * Gives a label to each case that may enter a loop, as in Duff's device.
   *
   * <pre>
   * switch (n) { do { ... case 1: ...    =&gt;    switch (n) { case 1: goto one; do { ... one: ...
   * </pre>
   */
  static Stmt.Block withCasesAsLabels(Stmt.Block code) {
    Set<String> backward = Jumps.backwardLabels(code);
    return new Rewriter() {
      private int labels;

      @Override
      public Stmt stmt(Stmt original) {
        Stmt stmt = original.map(this);
        if (!(stmt instanceof Stmt.Switch choice)
            || !choice.body().contains(node -> mayBeEnteredLoop(node, backward))) {
          return stmt;
        }
        List<Stmt> parts = new ArrayList<>();
        Stmt.Block labelled = Reentry.labelled(choice, () -> "sluice_entry_" + ++labels, parts);
        parts.addAll(labelled.statements());
        return new Stmt.Switch(choice.value(), new Stmt.Block(parts, labelled.at()), choice.at());
      }
    }.block(code);
  }

  private static boolean mayBeEnteredLoop(Node node, Set<String> backward) {
    return (node instanceof Stmt.Label label && backward.contains(label.name()))
        || (node instanceof Stmt.Loop loop && Jumps.isEnteredByCase(loop.body()));
  }

  /** Returns a test for the bodies of the functions in which a jump or a case may enter a loop. */
  static Predicate<Node> enteringLoops(Unit unit) {
    Set<Node> bodies = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Routine routine : unit.routines()) {
      if (entersLoop(routine.body()) || routine.body().contains(Landings::hidesEntry)) {
        bodies.add(routine.body());
      }
    }
    return bodies::contains;
  }

  /** Returns whether a node is an expression in which a jump or a case may enter a loop. */
  static boolean hidesEntry(Node node) {
    return (node instanceof Expr.Statements group && entersLoop(group.body()))
        || (node instanceof Expr.Closure block && entersLoop(block.body()));
  }

  private static boolean entersLoop(Stmt.Block code) {
    if (!code.contains(node -> node instanceof Stmt.Label || node instanceof Stmt.Case)) {
      return false;
    }
    // A jump back into a branch closes a loop that the other arm enters too.
    Class<? extends Stmt> kind =
        Jumps.backwardLabels(code).isEmpty() ? Stmt.Loop.class : Stmt.Block.class;
    return !entries(withCasesAsLabels(code), kind).isEmpty();
  }

  /** Adds a suffix to the labels of some code, which nothing outside it may jump to. */
  static Stmt.Block withOwnLabels(Stmt.Block code, String suffix) {
    Set<String> own = labels(code);
    return new Rewriter() {
      @Override
      public Stmt stmt(Stmt stmt) {
        if (stmt instanceof Stmt.Label label) {
          return new Stmt.Label(label.name() + suffix, label.at());
        }
        return stmt instanceof Stmt.Goto jump && own.contains(jump.label())
            ? new Stmt.Goto(jump.label() + suffix, jump.at())
            : stmt.map(this);
      }
    }.block(code);
  }

  boolean areNeeded() {
    return !sites.isEmpty();
  }

  /** Returns the labels at which a jump may enter a loop of gotos, or a statement of this kind. */
  private static Set<String> entries(Stmt.Block code, Class<? extends Stmt> kind) {
    Set<String> backward = Jumps.backwardLabels(code);
    Map<String, Long> jumps = jumps(code);
    Set<String> entries = new HashSet<>();
    Set<String> ahead = new HashSet<>();
    Set<String> passed = new HashSet<>();
    for (Stmt stmt : code.all(Stmt.class)) {
      if (stmt instanceof Stmt.Goto jump && !passed.contains(jump.label())) {
        ahead.add(jump.label());
      } else if (stmt instanceof Stmt.Label label) {
        passed.add(label.name());
        ahead.remove(label.name());
        if (backward.contains(label.name())) {
          entries.addAll(ahead);
        }
      } else if (kind.isInstance(stmt)) {
        // A jump enters this statement from outside if it lacks some of the jumps to its label.
        Map<String, Long> own = jumps(stmt);
        labels(stmt).stream()
            .filter(label -> own.getOrDefault(label, 0L) < jumps.getOrDefault(label, 0L))
            .forEach(entries::add);
      }
    }
    // A resumption cannot enter an expression.
    code.all(Expr.Statements.class).forEach(group -> entries.removeAll(labels(group)));
    code.all(Expr.Closure.class).forEach(closure -> entries.removeAll(labels(closure)));
    return entries;
  }

  private static Set<String> labels(Node code) {
    return code.all(Stmt.Label.class).stream().map(Stmt.Label::name).collect(Collectors.toSet());
  }

  private static Map<String, Long> jumps(Stmt code) {
    return code.all(Stmt.Goto.class).stream()
        .collect(Collectors.groupingBy(Stmt.Goto::label, Collectors.counting()));
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    if (stmt instanceof Stmt.Label label && sites.containsKey(label.name())) {
      return LANDING.at(label.at());
    }
    Integer site = stmt instanceof Stmt.Goto jump ? sites.get(jump.label()) : null;
    return site == null
        ? stmt.map(this)
        : Stmt.of(
            List.of(Quote.stmt(stmt.at(), "$0 = $1;", next, site), new Stmt.Goto(top, stmt.at())));
  }
}
