package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the pipe calls that a loop repeats until they succeed. */
public final class Retries {
  private final Unit unit;
  private final Set<String> holders;

  /** The routines that use a program-scope variable, in themselves or in what they call. */
  private final Set<String> stateful;

  /** The block variables that hold such calls, and the routines that may call one of them. */
  private final List<Stmt.Declare> blocks;

  private final Set<String> invokers;

  private final Set<Position> retried = new HashSet<>();

  /** Returns the places of the calls whose result decides whether a loop ends. */
  public static Set<Position> in(Unit unit) {
    Retries self = new Retries(unit);
    if (!self.holders.isEmpty() || !self.blocks.isEmpty()) {
      unit.routines().stream()
          .filter(routine -> self.holders.contains(routine.name()) || self.invokes(routine.body()))
          .forEach(routine -> self.examine(routine.body()));
    }
    return self.retried;
  }

  private Retries(Unit unit) {
    this.unit = unit;
    holders = unit.reaching(Retries::canFail);
    stateful = holders.isEmpty() ? Set.of() : unit.reaching(Retries::isState);
    blocks =
        unit.routines().stream()
            .flatMap(routine -> routine.body().all(Stmt.Declare.class).stream())
            .filter(
                declare ->
                    declare.initial() instanceof Expr.Closure
                        && declare.contains(
                            node -> canFail(node) || Uses.calls(node, holders::contains)))
            .toList();
    invokers = unit.reaching(Expr.Invoke.class::isInstance);
  }

  private boolean invokes(Node code) {
    return !blocks.isEmpty()
        && code.contains(
            node -> node instanceof Expr.Invoke || Uses.calls(node, invokers::contains));
  }

  private void examine(Stmt body) {
    List<Set<Variable>> aliases = aliases(body);
    body.all(Stmt.Loop.class).forEach(loop -> examine(loop, aliases));
    if (!Jumps.backwardLabels(body).isEmpty()) {
      mark(body);
      markBlocks(body);
    }
  }

  /** Nothing follows a result into a block, so a repeated call of any block counts for all. */
  private void markBlocks(Stmt repeated) {
    if (invokes(repeated)) {
      blocks.forEach(this::mark);
      mark(repeated);
    }
  }

  /** Returns, for each pointer that is set, the variables that may then name the same memory. */
  private static List<Set<Variable>> aliases(Stmt body) {
    return body.all(Node.class).stream()
        .filter(
            node ->
                node instanceof Stmt.Declare declare
                    ? Types.holdsPointer(declare.variable().type())
                    : node instanceof Expr.Assign assign
                        && Types.holdsPointer(Types.of(assign.target())))
        .map(
            node -> {
              Set<Variable> names = Uses.escaping(node);
              pointers(node).forEach(names::add);
              if (node instanceof Stmt.Declare declare) {
                names.add(declare.variable());
              }
              return names;
            })
        .toList();
  }

  private static boolean isState(Node node) {
    return node instanceof Expr.Ref ref
        && Uses.isProgramVariable(ref.variable())
        && !ref.variable().type().has("const");
  }

  /**
   * Returns whether a node is a pipe call that fails when the pipe is full or empty, or that counts
   * its packets.
   */
  public static boolean canFail(Node node) {
    return node.is(BuiltIn.GET_PIPE_NUM_PACKETS)
        || (node instanceof Expr.Call call
            && call.arguments().size() == 2
            && (call.is(BuiltIn.READ_PIPE)
                || call.is(BuiltIn.WRITE_PIPE)
                || call.builtIn().reservesPackets()));
  }

  /**
   * Grows the set of expressions that decide the exit, through assignments and the branches around
   * them.
   */
  private void examine(Stmt.Loop loop, List<Set<Variable>> aliases) {
    List<Expr> deciding = new ArrayList<>();
    Set<Variable> variables = new HashSet<>();
    int before = -1;
    while (variables.size() > before) {
      before = variables.size();
      deciding.clear();
      Optional.ofNullable(loop.condition()).ifPresent(deciding::add);
      loop.walk(node -> deciding(node, variables).ifPresent(deciding::add));
      deciding.forEach(expr -> variables.addAll(expr.variables()));
      for (Set<Variable> names : aliases) {
        if (!Collections.disjoint(names, variables)) {
          variables.addAll(names);
        }
      }
    }
    deciding.forEach(this::mark);
    markBlocks(loop);
    // A helper may report through a program-scope variable, or learn the outcome from one.
    Predicate<Node> callsStateful = node -> Uses.calls(node, stateful::contains);
    if (loop.contains(callsStateful)
        && deciding.stream().anyMatch(expr -> expr.contains(callsStateful.or(Retries::isState)))) {
      mark(loop);
    }
  }

  /**
   * Returns the part of a node that decides whether the loop is left, or what some variables hold.
   */
  private Optional<Expr> deciding(Node node, Set<Variable> variables) {
    Predicate<Node> changes = code -> !Collections.disjoint(changed(code), variables);
    Predicate<Stmt> steers = code -> leaves(code) || changes.test(code);
    if (node instanceof Stmt.Declare declare && variables.contains(declare.variable())) {
      return Optional.ofNullable(declare.initial());
    }
    if (node instanceof Expr change
        && change.written().stream().flatMap(Retries::around).anyMatch(variables::contains)) {
      return Optional.of(change);
    }
    // Of the pipe calls, only a read stores through its pointer.
    if (node instanceof Expr.Call call
        && (!call.is(BuiltIn.Family.PIPE) || call.is(BuiltIn.READ_PIPE))
        && changes.test(call)) {
      return Optional.of(call);
    }
    if (node instanceof Stmt.If branch
        && (steers.test(branch.then()) || steers.test(branch.otherwise()))) {
      return Optional.of(branch.condition());
    }
    if (node instanceof Stmt.Loop inner && steers.test(inner)) {
      return Optional.ofNullable(inner.condition());
    }
    if (node instanceof Stmt.Switch choice && steers.test(choice.body())) {
      return Optional.of(choice.value());
    }
    if (node instanceof Expr.Conditional choice
        && (changes.test(choice.then()) || changes.test(choice.otherwise()))) {
      return Optional.of(choice.condition());
    }
    return node instanceof Expr.Binary pair && pair.op().isLazy() && changes.test(pair.right())
        ? Optional.of(pair.left())
        : Optional.empty();
  }

  /** A pointer stands for the memory that it leads to. */
  private static Set<Variable> changed(Node code) {
    Set<Variable> found = Uses.modified(code);
    for (Expr expr : code.all(Expr.class)) {
      expr.written().ifPresent(target -> around(target).forEach(found::add));
      if (expr instanceof Expr.Call call) {
        call.arguments().stream()
            .filter(argument -> Types.holdsPointer(Types.value(Types.of(argument))))
            .flatMap(Retries::pointers)
            .forEach(found::add);
      }
    }
    return found;
  }

  private static Stream<Variable> around(Expr lvalue) {
    return Uses.root(lvalue).map(Stream::of).orElseGet(() -> pointers(lvalue));
  }

  private static Stream<Variable> pointers(Node code) {
    return code.variables().stream().filter(variable -> Types.holdsPointer(variable.type()));
  }

  private static boolean leaves(Stmt code) {
    return Jumps.breaks(code)
        || Jumps.continues(code)
        || Jumps.returns(code)
        || Jumps.jumpsOut(code);
  }

  private void mark(Node code) {
    for (Expr.Call call : code.all(Expr.Call.class)) {
      if (canFail(call)) {
        retried.add(call.at());
      }
      if (holders.contains(call.name())) {
        unit.callees(call).stream()
            .flatMap(callee -> unit.reachableFrom(callee).stream())
            .flatMap(routine -> routine.body().all(Expr.Call.class).stream())
            .filter(Retries::canFail)
            .forEach(inner -> retried.add(inner.at()));
      }
    }
  }
}
