package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Initialisers;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A kernel's memory accesses, barriers and loops in source order, with helpers expanded and each
 * variable that is set once replaced by its value. It serves warnings, so it may give up on large
 * code.
 */
final class AccessLog {
  /**
   * What a value may depend on. MEMORY is set for any value that is loaded, and SCAN for a place
   * that the group has dealt out.
   */
  enum Source {
    GLOBAL_ID,
    LOCAL_ID,
    GROUP_ID,
    MEMORY,
    SCAN
  }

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
  private static final int LARGEST_VALUE = 100;

  final Routine kernel;
  final List<Touch> touches = new ArrayList<>();
  final List<Barrier> barriers = new ArrayList<>();

  /** The work-group functions, which all must reach, but which order no memory. */
  final List<Barrier> collectives = new ArrayList<>();

  final List<Stmt.Loop> loops = new ArrayList<>();
  final Set<Variable> initialised = new HashSet<>();

  /** The private arrays that code may fill unseen, through a pointer. */
  final Set<Variable> lent = new HashSet<>();

  final Tiles tiles;
  private final Unit unit;

  /** The latest value of each variable that changes, where that is known. */
  private final Map<Variable, Expr> latest = new HashMap<>();

  /** The pointers that the fields of each struct variable hold. */
  private final Map<Variable, Map<String, Expr>> fields = new HashMap<>();

  private final Map<Variable, Expr> values = new HashMap<>();
  private final Map<Variable, Set<Source>> sources = new HashMap<>();
  private final IdentityHashMap<Expr, Set<Source>> guards = new IdentityHashMap<>();
  private final Deque<String> callers = new ArrayDeque<>();
  private Set<Variable> modified = Set.of();
  private int step;

  AccessLog(Unit unit, Routine kernel) {
    this.unit = unit;
    this.kernel = kernel;
    tiles =
        new Tiles(
            kernel,
            part ->
                Optional.ofNullable(
                    part instanceof Expr.Ref ref && !modified.contains(ref.variable())
                        ? latest.get(ref.variable())
                        : returned(part)),
            this::diverges);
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
    note(variable.ref(), value);
    if (!modified.contains(variable)
        && !variable.type().isArray()
        && !isHolder(variable)
        && value.all(Expr.class).size() < LARGEST_VALUE) {
      values.put(variable, value);
    }
    sources.put(variable, sources(value));
  }

  /** Remembers the value of a whole variable, or the pointers that a struct gets. */
  private void note(Expr target, Expr value) {
    Optional<Variable> root = Uses.root(plain(target));
    Type type = Types.of(target);
    if (root.isEmpty()) {
      return;
    }
    if (target instanceof Expr.Ref
        && type.isIntegral()
        && value.all(Expr.class).size() < LARGEST_VALUE) {
      latest.put(root.get(), value);
    } else if (value instanceof Expr.Braces braces && Types.holdsPointer(type)) {
      Initialisers.mapped(
          target,
          braces,
          (part, item) -> {
            note(part, item);
            return item;
          });
    } else if (value instanceof Expr.Cast literal && literal.operand() instanceof Expr.Braces) {
      note(target, literal.operand());
    } else if (target instanceof Expr.Member member && type.isPointer()) {
      fields.computeIfAbsent(root.get(), key -> new HashMap<>()).put(member.name(), value);
    } else if (type.isStruct()) {
      Uses.root(plain(value))
          .map(fields::get)
          .ifPresent(
              held ->
                  fields
                      .computeIfAbsent(root.get(), key -> new HashMap<>())
                      .putAll(Map.copyOf(held)));
    }
  }

  /** Returns an lvalue with each {@code *&x} as x. */
  private static Expr plain(Expr lvalue) {
    return lvalue instanceof Expr.Member member
        ? new Expr.Member(plain(member.base()), member.name(), member.at())
        : lvalue instanceof Expr.Unary star
                && star.op() == Operator.DEREFERENCE
                && star.operand() instanceof Expr.Unary address
                && address.op() == Operator.ADDRESS
            ? plain(address.operand())
            : lvalue;
  }

  /** Returns the value of a call whose helper takes nothing and only returns an id or the like. */
  private @Nullable Expr returned(Expr expr) {
    return expr instanceof Expr.Call call
            && call.arguments().isEmpty()
            && unit.callees(call).size() == 1
            && unit.callees(call).get(0).body().statements().stream().findFirst().orElse(null)
                instanceof Stmt.Return exit
            && exit.value() != null
            && Uses.isArithmetic(exit.value())
        ? exit.value()
        : null;
  }

  Expr resolved(Expr expr) {
    return Rewriter.bottomUp(
            part ->
                part instanceof Expr.Ref ref
                    ? values.getOrDefault(ref.variable(), part)
                    : part instanceof Expr.Member member && !fields.isEmpty()
                        ? Uses.root(plain(member))
                            .map(fields::get)
                            .map(held -> held.get(member.name()))
                            .orElse(part)
                        : part)
        .expr(expr);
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
      Uses.modified(branch).forEach(latest::remove);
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
    changing.forEach(latest::remove);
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
      Expr start = latest.remove(counter);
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
          latest.put(
              counter,
              Quote.expr(loop.at(), "$0 + $1 * $2", start, frozen(resolved(stride)), "trips"));
        }
      }
    }
  }

  /**
   * Records what an expression does, and returns its value in terms of variables as they are now.
   */
  private Expr evaluate(Expr written, Context context) {
    visit(written, context);
    return frozen(resolved(written));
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
    sources.put(copy, sources(ref));
    Optional.ofNullable(latest.get(ref.variable())).ifPresent(value -> latest.put(copy, value));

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
    Set<Source> from = EnumSet.noneOf(Source.class);
    Expr value =
        whole instanceof Expr.Assign assign ? evaluate(assign.value(), context) : Expr.number(1);
    from.addAll(sources(value));
    Uses.root(target).ifPresent(latest::remove);
    boolean replaces = whole instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN;
    if (!replaces) {
      visit(target, context);
    } else {
      note(
          target instanceof Expr.Member member
              ? new Expr.Member(resolved(member.base()), member.name(), member.at())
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
                        && context.guards().stream().noneMatch(this::guardDiverges);
                from.addAll(restarts ? Set.of() : sources(variable.ref()));
                context.guards().stream()
                    .filter(this::guardDiverges)
                    .forEach(guard -> from.addAll(ofGuard(guard)));
              }
              sources.put(variable, from);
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
    Expr base = resolved(lvalue);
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
        && !(array.type().isPointer() && modified.contains(array) && !sources(base).isEmpty())
        && !array.type().isStruct()) {
      touches.add(new Touch(++step, array, frozen(index), writes, atomic, context, lvalue.at()));
    }
  }

  /** Returns whether the work-items of one group may disagree on a value. */
  boolean diverges(Expr value) {
    return hasId(sources(value));
  }

  private static boolean hasId(Set<Source> sources) {
    return sources.contains(Source.GLOBAL_ID) || sources.contains(Source.LOCAL_ID);
  }

  private boolean guardDiverges(Expr guard) {
    return hasId(ofGuard(guard));
  }

  /** Each assignment asks about all guards around it. */
  private Set<Source> ofGuard(Expr guard) {
    return guards.computeIfAbsent(guard, this::sources);
  }

  Set<Source> sources(Expr value) {
    Set<Source> found = EnumSet.noneOf(Source.class);
    value.descend(
        node -> {
          if (node instanceof Expr.Binary binary && binary.op().isComparison()) {
            Set<Source> sides = sources(binary.left());
            sides.addAll(sources(binary.right()));
            if (hasId(sides) && tiles.isUniform(binary)) {
              sides = EnumSet.of(Source.GROUP_ID);
            }
            found.addAll(sides);
            return false;
          }
          if (isDealt(node)) {
            found.addAll(Set.of(Source.SCAN, Source.LOCAL_ID));
          }
          if (node instanceof Expr.Binary binary && isGroupWide(binary)) {
            found.add(Source.GROUP_ID);
            return false;
          }
          if (node instanceof Expr.Ref ref) {
            found.addAll(sources.getOrDefault(ref.variable(), Set.of()));
          }
          if (node instanceof Expr.Index
              || (node instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE)) {
            found.add(Source.MEMORY);
          }
          if (node instanceof Expr.Call call) {
            if (call.builtIn().isCollective()
                && !call.is(BuiltIn.WORK_GROUP_SCAN_INCLUSIVE)
                && !call.is(BuiltIn.WORK_GROUP_SCAN_EXCLUSIVE)) {
              found.add(Source.MEMORY);
              return false;
            }
            Stream<Expr.Call> all =
                Stream.concat(
                    Stream.of(call),
                    unit.callees(call).stream()
                        .filter(callee -> callee.body().statements().size() == 1)
                        .flatMap(callee -> callee.body().all(Expr.Call.class).stream()));
            all.forEach(inner -> source(inner).ifPresent(found::add));
          }
          return true;
        });
    return found;
  }

  /**
   * A scan gives each work-item a place of its own. So does one that the group has computed in
   * local memory, and a local counter.
   */
  private static boolean isDealt(Node node) {
    if (node instanceof Expr.Index index) {
      return Types.of(index).space() == Space.LOCAL
          && index.index().contains(part -> part.is(BuiltIn.GET_LOCAL_ID));
    }
    return node instanceof Expr.Call call
        && switch (call.builtIn()) {
          case WORK_GROUP_SCAN_INCLUSIVE,
              WORK_GROUP_SCAN_EXCLUSIVE,
              SUB_GROUP_SCAN_INCLUSIVE,
              SUB_GROUP_SCAN_EXCLUSIVE ->
              true;
          case ATOMIC_UPDATE, ATOMIC_FETCH_ADD ->
              !call.arguments().isEmpty()
                  && Types.of(call.argument(0)).pointee().space() == Space.LOCAL
                  && !Constants.is(call.argument(call.arguments().size() - 1), 0);
          default -> false;
        };
  }

  private Optional<Source> source(Expr.Call call) {
    boolean alone =
        call.arguments().size() == 1
            && kernel
                .attribute("reqd_work_group_size")
                .filter(
                    size ->
                        size.integer((int) Constants.value(call.argument(0)).orElse(0) & 3, 1) == 1)
                .isPresent();
    return Optional.ofNullable(
        switch (call.builtIn()) {
          case GET_GLOBAL_ID, GET_GLOBAL_LINEAR_ID -> alone ? Source.GROUP_ID : Source.GLOBAL_ID;
          case GET_LOCAL_ID, GET_LOCAL_LINEAR_ID -> alone ? null : Source.LOCAL_ID;
          case GET_GROUP_ID -> Source.GROUP_ID;
          default -> call.builtIn().isAtomic() ? Source.MEMORY : null;
        });
  }

  /**
   * The global id less the local id, or divided by the group's size, is the same for a whole group.
   */
  private static boolean isGroupWide(Expr.Binary binary) {
    return uncast(binary.left()).is(BuiltIn.GET_GLOBAL_ID)
        && (binary.op() == Operator.SUBTRACT
            ? uncast(binary.right()).is(BuiltIn.GET_LOCAL_ID)
            : binary.op() == Operator.DIVIDE && uncast(binary.right()).is(BuiltIn.GET_LOCAL_SIZE));
  }

  private static Expr uncast(Expr expr) {
    return expr instanceof Expr.Cast cast ? uncast(cast.operand()) : expr;
  }
}
