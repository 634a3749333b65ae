package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A kernel's memory accesses, barriers and loops in source order, with helpers expanded and each
 * variable that is set once replaced by its value. It serves warnings, so it may give up on large
 * code.
 */
final class AccessLog {

  /** The conditions under which something happens, and the loops around it. */
  record Context(List<Expr> guards, List<Stmt.Loop> loops) {
    Context guardedBy(Expr condition) {
      return new Context(Stream.concat(guards.stream(), Stream.of(condition)).toList(), loops);
    }
  }

  /** An access to an element of an array or buffer. Larger steps come later. */
  record Touch(
      int step,
      Variable array,
      Expr index,
      boolean writes,
      boolean atomic,
      Context context,
      Position at) {}

  /** A barrier of a work-group or, if {@code wholeRange}, a grid barrier. */
  record Barrier(int step, Expr.Call call, boolean wholeRange, Context context) {}

  private static final int MOST_STEPS = 20_000;

  final Routine kernel;
  final List<Touch> touches = new ArrayList<>();
  final List<Barrier> barriers = new ArrayList<>();

  /** The work-group functions, which all must reach, but which order no memory. */
  final List<Barrier> collectives = new ArrayList<>();

  final List<Stmt.Loop> loops = new ArrayList<>();
  final Set<Variable> initialised = new HashSet<>();

  /** The private arrays that code may fill unseen, through a pointer. */
  final Set<Variable> lent = new HashSet<>();

  final Divergence divergence;
  final KnownValues known;
  private final Unit unit;

  private final Deque<String> callers = new ArrayDeque<>();
  private Set<Variable> modified = Set.of();
  private int step;

  AccessLog(Unit unit, Routine kernel) {
    this.unit = unit;
    this.kernel = kernel;
    known = new KnownValues(unit);
    divergence =
        new Divergence(
            unit,
            kernel,
            part ->
                Optional.ofNullable(
                    part instanceof Expr.Ref ref && !modified.contains(ref.variable())
                        ? known.latest.get(ref.variable())
                        : known.returned(part)));
    enter(kernel, List.of(), new Context(List.of(), List.of()));
  }

  private void enter(Routine routine, List<Expr> arguments, Context context) {
    if (callers.contains(routine.name()) || step > MOST_STEPS) {
      return;
    }
    Set<Variable> outer = modified;
    Routine copy =
        new Rewriter() {
          @Override
          protected Variable declared(Variable variable) {
            return callers.isEmpty() ? variable : variable.copy(variable.type(), variable.kind());
          }
        }.routine(routine);
    callers.push(routine.name());
    modified = Uses.modified(copy.body());
    lent.addAll(Uses.escaping(copy.body()));
    for (int i = 0; i < Math.min(arguments.size(), copy.parameters().size()); i++) {
      define(copy.parameters().get(i), arguments.get(i));
    }
    statement(copy.body(), context);
    modified = outer;
    callers.pop();
  }

  private void define(Variable variable, Expr value) {
    initialised.add(variable);
    known.note(variable.ref(), value);
    if (!modified.contains(variable) && !variable.type().isArray() && !isHolder(variable)) {
      known.fix(variable, value);
    }
    divergence.set(variable, divergence.sources(value));
  }

  /** Returns the context of what follows, which has more guards if some work-items have left. */
  private Context statement(Stmt stmt, Context context) {
    if (++step > MOST_STEPS || context.guards().size() > 200) {
      return context;
    }
    if (stmt instanceof Stmt.Block block) {
      Context current = context;
      for (Stmt part : block.statements()) {
        current = statement(part, current);
      }
    } else if (stmt instanceof Stmt.If branch) {
      Expr condition = evaluate(branch.condition(), context);
      statement(branch.then(), context.guardedBy(condition));
      statement(branch.otherwise(), context.guardedBy(condition));
      Uses.modified(branch).forEach(known.latest::remove);
      boolean leaves =
          Stream.of(branch.then(), branch.otherwise())
              .anyMatch(
                  side ->
                      side.statements().stream()
                          .anyMatch(
                              part ->
                                  part instanceof Stmt.Return
                                      || part instanceof Stmt.Break
                                      || part instanceof Stmt.Continue));
      return leaves ? context.guardedBy(condition) : context;
    } else if (stmt instanceof Stmt.Switch choice) {
      statement(choice.body(), context.guardedBy(evaluate(choice.value(), context)));
    } else if (stmt instanceof Stmt.Loop loop) {
      loop(loop, context);
    } else if (stmt instanceof Stmt.Declare declare && declare.initial() != null) {
      define(declare.variable(), evaluate(declare.initial(), context));
    } else if (stmt instanceof Stmt.Evaluate evaluate) {
      evaluate(evaluate.expr(), context);
    } else if (stmt instanceof Stmt.Return exit && exit.value() != null) {
      evaluate(exit.value(), context);
    }
    return context;
  }

  private void loop(Stmt.Loop loop, Context outer) {
    loops.add(loop);
    loop.start().forEach(start -> statement(start, outer));
    Set<Variable> changing =
        Uses.modified(loop.withStartOutside().statements().get(loop.start().size()));
    count(loop, changing);
    Context inner =
        new Context(
            outer.guards(), Stream.concat(outer.loops().stream(), Stream.of(loop)).toList());
    if (loop.condition() != null && !loop.bodyFirst()) {
      inner = inner.guardedBy(evaluate(loop.condition(), inner));
    }
    statement(loop.body(), inner);
    if (loop.step() != null) {
      evaluate(loop.step(), inner);
    }
    if (loop.condition() != null && loop.bodyFirst()) {
      evaluate(loop.condition(), inner);
    }
    changing.forEach(known.latest::remove);
  }

  /**
   * Gives each variable that a loop only steps the value of its start plus so many strides, and
   * forgets all others that it changes.
   */
  private void count(Stmt.Loop loop, Set<Variable> changing) {
    List<Expr> always = new ArrayList<>();
    loop.body().statements().stream()
        .filter(part -> part instanceof Stmt.Evaluate && !Jumps.continues(loop.body()))
        .forEach(part -> always.add(((Stmt.Evaluate) part).expr()));
    Optional.ofNullable(loop.step()).ifPresent(step -> always.addAll(step.all(Expr.class)));
    List<Expr> writes =
        Stream.concat(
                loop.body().all(Expr.class).stream(),
                Stream.ofNullable(loop.step()).flatMap(step -> step.all(Expr.class).stream()))
            .filter(expr -> expr.written().isPresent())
            .toList();
    for (Variable counter : changing) {
      Expr start = known.latest.remove(counter);
      List<Expr> own =
          start == null
              ? List.of()
              : writes.stream()
                  .filter(write -> write.written().orElseThrow().refersTo(counter))
                  .toList();
      if (start != null && own.size() == 1 && always.contains(own.get(0))) {
        Expr stride =
            own.get(0) instanceof Expr.Assign assign
                ? assign.op() == Operator.ADD || assign.op() == Operator.SUBTRACT
                    ? assign.value()
                    : null
                : Expr.number(1);
        if (stride != null && Collections.disjoint(stride.variables(), changing)) {
          known.latest.put(
              counter,
              Quote.expr(
                  loop.at(), "$0 + $1 * $2", start, frozen(known.resolved(stride)), "trips"));
        }
      }
    }
  }

  /**
   * Records what an expression does, and returns its value in terms of variables as they are now.
   */
  private Expr evaluate(Expr written, Context context) {
    visit(written, context);
    return frozen(known.resolved(written));
  }

  /** A variable that changes later must keep the sources that it has here. */
  private Expr frozen(Expr expr) {
    return Rewriter.bottomUp(
            part ->
                part instanceof Expr.Ref ref
                        && modified.contains(ref.variable())
                        && !Types.isAddress(ref.variable().type())
                        && !isHolder(ref.variable())
                        && isPrivate(ref.variable())
                    ? snapshot(ref)
                    : part)
        .expr(expr);
  }

  private Expr snapshot(Expr.Ref ref) {
    Variable copy = ref.variable().copy(ref.variable().type(), ref.variable().kind());
    divergence.set(copy, divergence.sources(ref));
    Optional.ofNullable(known.latest.get(ref.variable()))
        .ifPresent(value -> known.latest.put(copy, value));

    return new Expr.Ref(copy, ref.at());
  }

  private static boolean isHolder(Variable variable) {
    return variable.type().isStruct() && Types.holdsPointer(variable.type());
  }

  private static boolean isPrivate(Variable variable) {
    return variable.isPerCall() && variable.type().space() != Space.LOCAL;
  }

  private void visit(Expr expr, Context context) {
    expr.descend(
        node -> {
          if (node instanceof Expr part && part.written().isPresent()) {
            assignment(part, part.written().get(), context);
            return false;
          }
          if (node instanceof Expr.Call call) {
            call(call, context);
            return false;
          }
          if (node instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
            return false;
          }
          if (node instanceof Expr.Index
              || (node instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE)) {
            touch((Expr) node, false, false, context);
          }
          return !(node instanceof Expr.Closure);
        });
  }

  private void assignment(Expr whole, Expr target, Context context) {
    Set<Divergence.Source> from = EnumSet.noneOf(Divergence.Source.class);
    Expr value =
        whole instanceof Expr.Assign assign ? evaluate(assign.value(), context) : Expr.number(1);
    from.addAll(divergence.sources(value));
    Uses.root(target).ifPresent(known.latest::remove);
    boolean replaces = whole instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN;
    if (!replaces) {
      visit(target, context);
    } else {
      known.note(
          target instanceof Expr.Member member
              ? new Expr.Member(known.resolved(member.base()), member.name(), member.at())
              : target,
          value);
    }
    touch(target, true, false, context);
    Uses.root(target)
        .filter(AccessLog::isPrivate)
        .ifPresent(
            variable -> {
              if (!replaces || !(target instanceof Expr.Ref) || !context.guards().isEmpty()) {
                boolean restarts =
                    replaces
                        && target instanceof Expr.Ref
                        && context.guards().stream().noneMatch(divergence::guardDiverges);
                from.addAll(restarts ? Set.of() : divergence.sources(variable.ref()));
                context.guards().stream()
                    .filter(divergence::guardDiverges)
                    .forEach(guard -> from.addAll(divergence.ofGuard(guard)));
              }
              divergence.set(variable, from);
            });
  }

  private void call(Expr.Call call, Context context) {
    List<Expr> arguments =
        call.arguments().stream().map(argument -> evaluate(argument, context)).toList();
    if (!unit.isBuiltIn(call)) {
      unit.callees(call).stream().limit(1).forEach(callee -> enter(callee, arguments, context));
    } else if (call.builtIn().isBarrier() || call.is(BuiltIn.GRID_BARRIER)) {
      barriers.add(
          new Barrier(
              ++step, call.with(call.name(), arguments), !call.builtIn().isBarrier(), context));
    } else if (call.builtIn().isCollective()) {
      collectives.add(new Barrier(++step, call, false, context));
    } else if (call.builtIn().isAtomic() && !arguments.isEmpty()) {
      touch(
          new Expr.Unary(Operator.DEREFERENCE, call.argument(0), call.at()),
          !call.is(BuiltIn.ATOMIC_LOAD),
          true,
          context);
    }
  }

  private void touch(Expr lvalue, boolean writes, boolean atomic, Context context) {
    Expr index = Expr.number(0);
    Expr base = known.resolved(lvalue);
    boolean element = false;
    while (!(base instanceof Expr.Ref)) {
      if (base instanceof Expr.Index part) {
        index =
            Constants.is(index, 0)
                ? part.index()
                : new Expr.Binary(Operator.ADD, part.index(), index, part.at());
        base = part.base();
        element = true;
      } else if (base instanceof Expr.Binary sum
          && (sum.op() == Operator.ADD || sum.op() == Operator.SUBTRACT)
          && Types.isAddress(Types.of(sum.left()))) {
        index = new Expr.Binary(sum.op(), index, sum.right(), sum.at());
        base = sum.left();
      } else if (base instanceof Expr.Unary unary) {
        base = unary.operand();
        element = true;
      } else if (base instanceof Expr.Member || base instanceof Expr.Cast) {
        base = base instanceof Expr.Member member ? member.base() : ((Expr.Cast) base).operand();
      } else {
        return;
      }
    }
    Variable array = ((Expr.Ref) base).variable();
    if (element
        && !Types.of(lvalue).isArray()
        && !(array.type().isPointer()
            && modified.contains(array)
            && !divergence.sources(base).isEmpty())
        && !array.type().isStruct()) {
      touches.add(new Touch(++step, array, frozen(index), writes, atomic, context, lvalue.at()));
    }
  }
}
