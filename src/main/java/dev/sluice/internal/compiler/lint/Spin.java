package dev.sluice.internal.compiler.lint;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Warns of a loop that only a change of shared memory can end, where it does not make that change
 * itself.
 */
final class Spin {
  private final Stmt.Loop loop;
  private final AccessLog trace;
  private final Set<Variable> changing;

  Spin(Stmt.Loop loop, AccessLog trace) {
    this.loop = loop;
    this.trace = trace;
    changing = Uses.modified(loop);
    changing.addAll(Uses.declared(loop.body()));
  }

  void check(Mistakes out) {
    if (!loop.body().all(Expr.Call.class).stream()
            .allMatch(
                call ->
                    onlyLooks(call)
                        || call.is(BuiltIn.MEM_FENCE)
                        || call.is(BuiltIn.ATOMIC_WORK_ITEM_FENCE))
        || loop.body().statements().stream()
            .anyMatch(part -> !(part instanceof Stmt.If) && leaves(part))) {
      return;
    }
    List<Expr> polled = polled();
    Optional<Variable> flag =
        polled.stream()
            .flatMap(exit -> exit.all(Expr.class).stream())
            .flatMap(part -> watched(part).stream())
            .findFirst();
    if (flag.isEmpty() || !polled.stream().allMatch(this::isIdle)) {
      return;
    }
    String name = "'" + flag.get().name() + "'";
    List<AccessLog.Touch> own =
        trace.touches.stream().filter(touch -> touch.context().loops().contains(loop)).toList();
    if (own.stream()
        .anyMatch(
            touch ->
                touch.writes()
                    && !touch.atomic()
                    && touch.array().name().equals(flag.get().name()))) {
      return;
    }
    Optional<AccessLog.Touch> taking = own.stream().filter(AccessLog.Touch::atomic).findFirst();
    boolean locks = polled.stream().anyMatch(exit -> exit.contains(Spin::takesLock));
    if (locks && taking.stream().noneMatch(this::isAlone)) {
      out.warn(
          loop.at(),
          "this loop spins on the lock "
              + name
              + ", which can hang where work-items run in step, as on a GPU",
          "the work-item that holds the lock cannot go on to release it while others of its group"
              + " still run the loop",
          "update the data with atomic functions, or put the guarded code and the release inside"
              + " the loop");
    } else if (!(locks && taking.stream().anyMatch(this::isReleased))
        && flag.get().type().pointee().space() != Space.LOCAL
        && flag.get().type().space() != Space.LOCAL) {
      out.warn(
          loop.at(),
          "this loop spins until another work-group changes " + name,
          "OpenCL does not promise that work-groups run at the same time, so it can hang for ever",
          "wait with grid_barrier(), or split the kernel in two");
    }
  }

  private boolean leaves(Stmt part) {
    Set<String> labels =
        loop.all(Stmt.Label.class).stream().map(Stmt.Label::name).collect(Collectors.toSet());
    return Jumps.breaks(part)
        || Jumps.returns(part)
        || part.contains(node -> node instanceof Stmt.Goto jump && !labels.contains(jump.label()));
  }

  /**
   * Returns the conditions that end the loop. A variable that it sets in one place stands there as
   * its value.
   */
  private List<Expr> polled() {
    List<Expr> exits = new ArrayList<>();
    if (!Constants.alwaysTrue(loop.condition())) {
      exits.add(requireNonNull(loop.condition()));
    }
    loop.body().all(Stmt.If.class).stream()
        .filter(this::leaves)
        .forEach(branch -> exits.add(branch.condition()));
    Map<Variable, List<Expr>> reloads = new HashMap<>();
    loop.body()
        .walk(
            node -> {
              if (node instanceof Expr expr && expr.written().isPresent()) {
                Uses.root(expr.written().get())
                    .ifPresent(
                        variable ->
                            reloads
                                .computeIfAbsent(variable, key -> new ArrayList<>())
                                .add(
                                    expr instanceof Expr.Assign assign
                                            && assign.op() == Operator.ASSIGN
                                        ? assign.value()
                                        : expr));
              } else if (node instanceof Stmt.Declare declare && declare.initial() != null) {
                reloads
                    .computeIfAbsent(declare.variable(), key -> new ArrayList<>())
                    .add(declare.initial());
              }
            });
    List<Expr> polled = new ArrayList<>();
    for (Expr exit : exits) {
      Map<Variable, Expr> latest = new HashMap<>();
      exit.variables().stream()
          .filter(variable -> reloads.getOrDefault(variable, List.of()).size() == 1)
          .filter(variable -> !Uses.escaping(exit).contains(variable))
          .forEach(variable -> latest.put(variable, requireNonNull(reloads.get(variable)).get(0)));
      polled.add(Rewriter.substituting(latest).expr(exit));
    }
    return polled;
  }

  /**
   * Returns the variable through which an expression reads shared memory. A pointer that is only
   * compared reads none.
   */
  private static Optional<Variable> watched(Expr part) {
    Expr read =
        part instanceof Expr.Call call && call.builtIn().isAtomic() && !call.arguments().isEmpty()
            ? new Expr.Unary(Operator.DEREFERENCE, call.argument(0), call.at())
            : part;
    Space space =
        Uses.isObject(read) && !Types.of(read).isArray() ? Types.of(read).space() : Space.NONE;
    return read.variables().stream()
        .findFirst()
        .filter(
            variable ->
                space == Space.GLOBAL || space == Space.LOCAL || Uses.isProgramVariable(variable));
  }

  /**
   * A compare-and-swap that expects what it has just read is a retry: it fails only where another
   * has succeeded.
   */
  private boolean isIdle(Expr exit) {
    Set<Variable> used = exit.variables();
    for (Expr.Call call : exit.all(Expr.Call.class)) {
      if (call.is(BuiltIn.ATOMIC_COMPARE_EXCHANGE) && call.arguments().size() > 1) {
        used.removeIf(
            expected ->
                call.argument(1).variables().contains(expected)
                    && loop.body().all(Stmt.class).stream()
                        .map(part -> Uses.assigned(part, expected))
                        .anyMatch(value -> value != null && Constants.value(value).isPresent()));
      }
      if (!onlyLooks(call)
          || (call.is(BuiltIn.ATOMIC_CMPXCHG)
              && call.arguments().size() > 1
              && !Uses.isArithmetic(call.argument(1)))) {
        return false;
      }
    }
    return Collections.disjoint(used, changing)
        && !exit.contains(node -> node instanceof Expr part && part.written().isPresent());
  }

  private static boolean takesLock(Node node) {
    return node instanceof Expr.Call call
        && switch (call.builtIn()) {
          case ATOMIC_XCHG, ATOMIC_EXCHANGE, ATOMIC_FLAG_TEST_AND_SET, ATOMIC_COMPARE_EXCHANGE ->
              true;
          case ATOMIC_CMPXCHG ->
              call.arguments().size() == 3
                  && !Printer.expr(call.argument(1)).equals(Printer.expr(call.argument(2)));
          default -> false;
        };
  }

  /**
   * Returns whether one work-item of each group takes the lock, so that its holder runs in step
   * with no rival.
   */
  private boolean isAlone(AccessLog.Touch taking) {
    return taking.context().guards().stream()
        .filter(trace.divergence::diverges)
        .anyMatch(
            guard ->
                !trace.divergence.sources(guard).contains(Divergence.Source.MEMORY)
                    && (!(guard instanceof Expr.Binary test)
                        || test.op() == Operator.EQUAL
                        || test.op() == Operator.NOT_EQUAL
                        || test.op() == Operator.BOTH));
  }

  private boolean isReleased(AccessLog.Touch taking) {
    return trace.touches.stream()
        .anyMatch(
            later ->
                later.step() > taking.step()
                    && later.writes()
                    && later.array() == taking.array()
                    && !later.context().loops().contains(loop)
                    && Printer.expr(later.index()).equals(Printer.expr(taking.index())));
  }

  private static boolean onlyLooks(Expr.Call call) {
    if (!call.builtIn().isAtomic()) {
      return Builtins.isPure(call) || call.is(BuiltIn.Family.WORK_ITEM);
    }
    return Set.of(
                BuiltIn.ATOMIC_LOAD,
                BuiltIn.ATOMIC_XCHG,
                BuiltIn.ATOMIC_CMPXCHG,
                BuiltIn.ATOMIC_EXCHANGE,
                BuiltIn.ATOMIC_COMPARE_EXCHANGE,
                BuiltIn.ATOMIC_FLAG_TEST_AND_SET)
            .contains(call.builtIn())
        || (call.arguments().size() > 1 && Constants.is(call.argument(1), 0));
  }
}
