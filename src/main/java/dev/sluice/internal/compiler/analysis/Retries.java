package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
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

  private final Set<Position> retried = new HashSet<>();

  /** Returns the places of the calls whose result decides whether a loop ends. */
  public static Set<Position> in(Unit unit) {
    Retries self = new Retries(unit);
    for (Routine routine : unit.routines()) {
      if (self.holders.contains(routine.name())) {
        routine.body().all(Stmt.Loop.class).forEach(self::examine);
        if (!Jumps.backwardLabels(routine.body()).isEmpty()) {
          self.mark(routine.body());
        }
      }
    }
    return self.retried;
  }

  private Retries(Unit unit) {
    this.unit = unit;
    holders = unit.reaching(Retries::canFail);
    stateful = holders.isEmpty() ? Set.of() : unit.reaching(Retries::isState);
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
  private void examine(Stmt.Loop loop) {
    List<Expr> deciding = new ArrayList<>();
    Set<Variable> variables = new HashSet<>();
    int before = -1;
    while (variables.size() > before) {
      before = variables.size();
      deciding.clear();
      Optional.ofNullable(loop.condition()).ifPresent(deciding::add);
      loop.walk(node -> deciding(node, variables).ifPresent(deciding::add));
      deciding.forEach(expr -> variables.addAll(expr.variables()));
    }
    deciding.forEach(this::mark);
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
    if (node instanceof Expr.Assign assign
        && around(assign.target()).anyMatch(variables::contains)) {
      return Optional.of(assign.value());
    }
    if (node instanceof Expr.Call call
        && (holders.contains(call.name()) || call.is(BuiltIn.READ_PIPE))
        && changes.test(call)) {
      return Optional.of(call);
    }
    if (node instanceof Stmt.If branch
        && (steers.test(branch.then()) || steers.test(branch.otherwise()))) {
      return Optional.of(branch.condition());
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

  private static Stream<Variable> pointers(Expr expr) {
    return expr.variables().stream().filter(variable -> Types.holdsPointer(variable.type()));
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
