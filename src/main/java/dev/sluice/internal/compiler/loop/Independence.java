package dev.sluice.internal.compiler.loop;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Refuses what ties a stage to the order of its iterations, whatever its loop looks like. {@code
 * volatile}, with which FPGA designs turn off a cache, does not: nothing else writes a parallel
 * stage's memory while it runs.
 */
final class Independence {
  private static final long LARGEST_VARIABLE = 1_024;

  private Independence() {}

  static void refuseWhatNeedsOrder(Unit unit, ChannelGraph channels, Routine kernel) {
    for (Routine routine : unit.reachableFrom(kernel)) {
      for (Expr.Call call : routine.body().all(Expr.Call.class)) {
        String name = call.name();
        if (channels.isCall(call) && !ChannelCall.of(call).blocking()) {
          throw new Obstacle(call.at(), "a channel call does not block");
        }
        if (call.builtIn().isAtomic()
            || name.equals("printf")
            || name.contains("barrier")
            || name.contains("_group")
            || name.equals("get_compute_id")
            || name.startsWith("write_image")
            || call.is(BuiltIn.Family.WORK_ITEM)) {
          throw new Obstacle(call.at(), "it calls " + name);
        }
      }
      for (Stmt.Loop loop : routine.body().all(Stmt.Loop.class)) {
        // A parallel kernel spends no fuel, so each of its iterations must be sure to end.
        if (!loop.contains(channels::isCall) && CountedLoop.of(loop).isEmpty()) {
          throw new Obstacle(loop.at(), "a loop is not a plain counted one");
        }
      }
    }
  }

  /** Each work-item needs its own copy of every variable that is left. */
  static void refuseWhatCannotBeCopied(Unit unit, Routine kernel) {
    for (Routine routine : unit.reachableFrom(kernel)) {
      for (Variable variable :
          Stream.concat(routine.parameters().stream(), Uses.declared(routine.body()).stream())
              .toList()) {
        if ((variable.type().isPointer() ? variable.type().pointee() : variable.type()).space()
            == Space.LOCAL) {
          throw new Obstacle(variable.at(), "'" + variable.name() + "' is local memory");
        }
        if (Layout.of(variable.type())
            .filter(layout -> layout.size() > LARGEST_VARIABLE)
            .isPresent()) {
          throw new Obstacle(
              variable.at(),
              "'" + variable.name() + "' is too large for each work-item to have one");
        }
      }
    }
  }

  /**
   * Returns the variables from outside the body that it changes, unless each iteration sets them
   * before any use.
   */
  static Set<Variable> carried(LoopNest nest, ChannelGraph channels, Routine kernel) {
    Set<Variable> modified = Uses.modified(nest.repeated());
    Set<Variable> escaping = Uses.escaping(Stmt.of(nest.prologue()));
    Stream.concat(kernel.parameters().stream(), escaping.stream())
        .filter(modified::contains)
        .findFirst()
        .ifPresent(
            variable -> {
              throw Obstacle.carrying(variable, "");
            });
    Set<Variable> changed = Uses.modified(nest.body());
    Uses.declared(nest.body()).forEach(changed::remove);
    Set<Variable> later = new HashSet<>(changed);
    for (int i = nest.levels().size() - 1; i >= 0; i--) {
      LoopNest.Level level = nest.levels().get(i);
      Stmt.of(level.declarations()).variables().stream()
          .filter(later::contains)
          .findFirst()
          .ifPresent(
              variable -> {
                throw Obstacle.carrying(variable, "");
              });
      later.add(level.loop().counter());
    }
    changed.removeIf(
        variable -> variable.isPerCall() && isSetFirst(variable, nest.body(), channels));
    for (Variable variable : changed) {
      if (nest.levels().isEmpty()
          || !Uses.declared(Stmt.of(nest.prologue())).contains(variable)
          || variable.type().innermost().isPointer()) {
        throw Obstacle.carrying(variable, "");
      }
    }
    return changed;
  }

  private static boolean isSetFirst(Variable variable, Stmt code, ChannelGraph channels) {
    Stmt first =
        LoopNest.flattened(code).stream()
            .filter(stmt -> stmt.variables().contains(variable))
            .findFirst()
            .orElse(code);
    if (first instanceof Stmt.Loop loop) {
      return loop.start().stream().anyMatch(start -> start.variables().contains(variable))
          && isSetFirst(variable, Stmt.of(loop.start()).asBlock(), channels);
    }
    if (!(first instanceof Stmt.Evaluate evaluate)) {
      return false;
    }
    if (channels.isCall(evaluate.expr())
        && ChannelCall.of((Expr.Call) evaluate.expr()).byPointer()
        && !ChannelCall.of((Expr.Call) evaluate.expr()).writes()) {
      return ((Expr.Call) evaluate.expr()).argument(1) instanceof Expr.Unary address
          && address.operand().refersTo(variable);
    }
    Expr value = Uses.assigned(first, variable);
    return value != null && !value.variables().contains(variable);
  }

  static List<Expr.Index> accesses(Stmt body, Variable buffer) {
    return body.all(Expr.Index.class).stream()
        .filter(index -> index.base().refersTo(buffer))
        .toList();
  }

  /**
   * A written buffer may be used only as {@code buffer[index]}, where the launch can check the
   * index.
   */
  static void refuseHiddenAccesses(LoopNest nest, ChannelGraph channels, Variable buffer) {
    Set<Expr> handedToChannels = Collections.newSetFromMap(new IdentityHashMap<>());
    nest.body().all(Expr.Call.class).stream()
        .filter(channels::isCall)
        .forEach(call -> handedToChannels.addAll(call.arguments()));
    boolean addressed =
        nest.body()
            .contains(
                node ->
                    node instanceof Expr.Unary address
                        && address.spelling().equals("&")
                        && !handedToChannels.contains(address)
                        && address.variables().contains(buffer));
    if (addressed
        || nest.repeated().all(Expr.Ref.class).stream()
                .filter(ref -> ref.variable() == buffer)
                .count()
            != accesses(nest.body(), buffer).size()) {
      throw new Obstacle(
          buffer.at(),
          "'" + buffer.name() + "' is written, and is used other than by an index in the loop");
    }
  }
}
