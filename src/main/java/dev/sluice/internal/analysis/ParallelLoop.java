package dev.sluice.internal.analysis;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.lang.Builtins;
import dev.sluice.internal.lang.Constants;
import dev.sluice.internal.lang.Expr;
import dev.sluice.internal.lang.Layout;
import dev.sluice.internal.lang.Node;
import dev.sluice.internal.lang.Position;
import dev.sluice.internal.lang.Rewriter;
import dev.sluice.internal.lang.Routine;
import dev.sluice.internal.lang.Space;
import dev.sluice.internal.lang.Stmt;
import dev.sluice.internal.lang.Type;
import dev.sluice.internal.lang.Unit;
import dev.sluice.internal.lang.Variable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A stage that is one nest of counted loops with independent iterations, each of which reads and
 * writes each of its channels a fixed number of times. What depends on arguments is checked at the
 * launch.
 */
public final class ParallelLoop {
  /** Why a stage stays serial. */
  public static final class Obstacle extends Exception {
    public Obstacle(Position at, String why) {
      super(why + " (" + at + ")", null, false, false);
    }
  }

  /** One end of a channel, or of an element of a channel array. */
  public record End(Variable channel, int index, boolean writes) {
    public static End of(ChannelCall call) {
      return new End(call.channel(), (int) call.flatIndex().orElseThrow(), call.writes());
    }
  }

  /** A loop of the nest, and the declarations between it and the next. */
  public record Level(CountedLoop loop, List<Stmt> declarations) {}

  private static final long LARGEST_PROLOGUE = 2_000;
  private static final long LARGEST_VARIABLE = 1_024;
  private static final int MOST_CALLS = 4_096;

  /** An inner loop with more iterations becomes a level of the nest. */
  public static final int MOST_UNROLLED = 64;

  private final Routine kernel;
  private final ChannelGraph channels;
  private final List<Stmt> prologue = new ArrayList<>();
  private final List<Level> levels = new ArrayList<>();
  private final Stmt.Block body;
  private final Map<End, Integer> counts;
  private final Map<End, Position> places = new HashMap<>();
  private final long cost;
  private final Map<Variable, Expr> values = new HashMap<>();
  private final List<Variable> written = new ArrayList<>();

  /**
   * Examines a kernel whose helpers with channel calls are inlined, and whose short channel loops
   * are unrolled.
   */
  public ParallelLoop(Unit unit, ChannelGraph channels, Routine kernel) throws Obstacle {
    this.kernel = kernel;
    this.channels = channels;
    refuseWhatNeedsOrder(unit);
    body = findNest();
    if (Jumps.breaks(body)
        || Jumps.continues(body)
        || Jumps.returns(body)
        || body.contains(node -> node instanceof Stmt.Goto)) {
      throw new Obstacle(body.at(), "a jump can end an iteration early");
    }
    counts = count(body);
    cost = CountedLoop.cost(body) * (body.contains(Stmt.Loop.class::isInstance) ? 64 : 1);
    Set<Variable> modified = Uses.modified(kernel.body());
    for (Stmt.Declare declare : kernel.body().all(Stmt.Declare.class)) {
      if (declare.initial() != null
          && declare.variable().type().isIntegral()
          && !modified.contains(declare.variable())
          && Uses.isArithmetic(declare.initial())
          && Collections.disjoint(declare.initial().variables(), withoutCounters(modified))) {
        Expr value =
            new Expr.Cast(
                declare.variable().type(),
                Rewriter.substituting(values).expr(declare.initial()),
                declare.at());
        if (CountedLoop.cost(value) < LARGEST_PROLOGUE) {
          values.put(declare.variable(), value);
        }
      }
    }
    refuseCarriedState(modified);
    for (Variable variable :
        unit.reachableFrom(kernel).stream()
            .flatMap(routine -> Uses.declared(routine.body()).stream())
            .toList()) {
      if (Layout.of(variable.type())
          .filter(layout -> layout.size() > LARGEST_VARIABLE)
          .isPresent()) {
        throw new Obstacle(
            variable.at(), "'" + variable.name() + "' is too large for each work-item to have one");
      }
    }
    Effects effects = new Effects(unit, kernel);
    for (Variable parameter : kernel.parameters()) {
      if (parameter.type().isPointer() && effects.writes(parameter)) {
        written.add(parameter);
      }
    }
    refuseHiddenAccesses();
  }

  private Set<Variable> withoutCounters(Set<Variable> modified) {
    Set<Variable> rest = new HashSet<>(modified);
    levels.forEach(level -> rest.remove(level.loop.counter()));
    innerLoops().forEach(loop -> rest.remove(loop.counter()));
    return rest;
  }

  /** Returns the counted loops in the body that declare their own counters. */
  private List<CountedLoop> innerLoops() {
    return body.all(Stmt.Loop.class).stream()
        .filter(loop -> loop.start().stream().anyMatch(Stmt.Declare.class::isInstance))
        .flatMap(loop -> CountedLoop.of(loop).stream())
        .toList();
  }

  private void refuseWhatNeedsOrder(Unit unit) throws Obstacle {
    for (Routine routine : unit.reachableFrom(kernel)) {
      for (Expr.Call call : routine.body().all(Expr.Call.class)) {
        String name = call.name();
        if (channels.isCall(call) && !ChannelCall.of(call).blocking()) {
          throw new Obstacle(call.at(), "a channel call does not block");
        }
        if (Builtins.isAtomic(call)
            || name.equals("printf")
            || name.contains("barrier")
            || name.contains("_group")
            || name.equals("get_compute_id")
            || Builtins.WORK_ITEM_FUNCTIONS.contains(name)) {
          throw new Obstacle(call.at(), "it calls " + name);
        }
      }
      for (Stmt.Loop loop : routine.body().all(Stmt.Loop.class)) {
        // A parallel kernel spends no fuel, so each of its iterations must be sure to end.
        if (!loop.contains(channels::isCall) && CountedLoop.of(loop).isEmpty()) {
          throw new Obstacle(loop.at(), "a loop is not a plain counted one");
        }
      }
      for (Variable variable :
          Stream.concat(routine.parameters().stream(), Uses.declared(routine.body()).stream())
              .toList()) {
        Type type = variable.type().isPointer() ? variable.type().pointee() : variable.type();
        if (type.has("volatile") || type.space() == Space.LOCAL) {
          throw new Obstacle(
              variable.at(),
              "'"
                  + variable.name()
                  + "' is "
                  + (type.has("volatile") ? "volatile" : "local memory"));
        }
      }
    }
  }

  private Stmt.Block findNest() throws Obstacle {
    List<Stmt> statements = flattened(kernel.body());
    int first =
        (int) statements.stream().takeWhile(stmt -> !stmt.contains(channels::isCall)).count();
    boolean loops = first == statements.size() - 1 && statements.get(first) instanceof Stmt.Loop;
    if (ChannelGraph.isAutorun(kernel) && !loops && !Jumps.isEndless(new Unit(List.of()), kernel)) {
      return kernel.body();
    }
    if (!loops) {
      throw new Obstacle(
          statements.isEmpty() ? kernel.at() : statements.get(statements.size() - 1).at(),
          "the kernel is not one loop with nothing after it");
    }
    prologue.addAll(statements.subList(0, first));
    Stmt.Block before = Stmt.of(prologue).asBlock();
    if (Jumps.returns(before)
        || before.contains(
            node ->
                node instanceof Stmt.Goto
                    || (node instanceof Stmt.Loop loop
                        && CountedLoop.of(loop)
                            .filter(counted -> counted.trips().isPresent())
                            .isEmpty()))
        || CountedLoop.cost(before) > LARGEST_PROLOGUE) {
      throw new Obstacle(
          prologue.get(0).at(),
          "the code before the loop is too much to repeat for each iteration");
    }
    Stmt.Loop loop = (Stmt.Loop) statements.get(first);
    if (ChannelGraph.isAutorun(kernel)) {
      if (!loop.start().isEmpty()
          || loop.step() != null
          || !Constants.alwaysTrue(loop.condition())) {
        throw new Obstacle(loop.at(), "an autorun kernel counts its iterations");
      }
      return loop.body();
    }
    while (true) {
      Position at = loop.at();
      CountedLoop counted =
          CountedLoop.of(loop)
              .orElseThrow(() -> new Obstacle(at, "the loop is not a plain counted one"));
      List<Stmt> inner = flattened(loop.body());
      List<Stmt> declarations =
          inner.stream()
              .takeWhile(
                  stmt ->
                      stmt instanceof Stmt.Declare declare
                          && (declare.initial() == null || Uses.isArithmetic(declare.initial())))
              .toList();
      if (declarations.size() != inner.size() - 1
          || !(inner.get(inner.size() - 1) instanceof Stmt.Loop next)
          || !next.contains(channels::isCall)) {
        levels.add(new Level(counted, List.of()));
        return loop.body();
      }
      levels.add(new Level(counted, declarations));
      loop = next;
    }
  }

  private static List<Stmt> flattened(Stmt stmt) {
    if (stmt instanceof Stmt.Block block) {
      return block.statements().stream().flatMap(part -> flattened(part).stream()).toList();
    }
    boolean idle =
        stmt instanceof Stmt.Pragma
            || (stmt instanceof Stmt.Evaluate evaluate
                && Uses.calls(evaluate.expr(), name -> name.endsWith("mem_fence")));
    return idle ? List.of() : List.of(stmt);
  }

  private Map<End, Integer> count(Node code) throws Obstacle {
    Map<End, Integer> total = new LinkedHashMap<>();
    List<Node> all = new ArrayList<>();
    code.descend(node -> node == code || !all.add(node));
    List<Node> parts = all.stream().filter(part -> part.contains(channels::isCall)).toList();
    if (code instanceof Stmt.If || code instanceof Expr.Conditional) {
      if (!count(all.get(1)).equals(count(all.get(2)))) {
        throw new Obstacle(code.at(), "a channel is used only under a condition");
      }
      parts = all.subList(0, 2);
    } else if (!parts.isEmpty()
        && (code instanceof Stmt.Switch
            || (code instanceof Expr.Binary lazy
                && (lazy.op().equals("&&") || lazy.op().equals("||"))
                && lazy.right().contains(channels::isCall)))) {
      throw new Obstacle(code.at(), "a channel is used only under a condition");
    } else if (!parts.isEmpty() && code instanceof Stmt.Loop) {
      throw new Obstacle(
          code.at(),
          "an inner loop uses a channel, and is neither short nor alone in the outer one");
    }
    for (Node part : parts) {
      count(part).forEach((end, calls) -> total.merge(end, calls, Integer::sum));
    }
    if (channels.isCall(code)) {
      ChannelCall call = ChannelCall.of((Expr.Call) code);
      if (call.flatIndex().isEmpty()) {
        throw new Obstacle(
            code.at(), "the index of '" + call.channel().name() + "' is no constant");
      }
      total.merge(End.of(call), 1, Integer::sum);
      places.putIfAbsent(End.of(call), code.at());
    }
    if (total.values().stream().mapToInt(Integer::intValue).sum() > MOST_CALLS) {
      throw new Obstacle(code.at(), "an iteration has too many channel calls");
    }
    return total;
  }

  /**
   * A variable from outside the loop may change in it only if each iteration sets it before any
   * use.
   */
  private void refuseCarriedState(Set<Variable> modified) throws Obstacle {
    Set<Variable> changed = Uses.modified(body);
    Uses.declared(body).forEach(changed::remove);
    kernel.parameters().stream().filter(modified::contains).forEach(changed::add);
    Set<Variable> escaping = Uses.escaping(Stmt.of(prologue));
    escaping.stream().filter(modified::contains).forEach(changed::add);
    for (Variable variable : changed) {
      if (!variable.isPerCall()
          || variable.kind() == Variable.Kind.PARAMETER
          || escaping.contains(variable)
          || !isSetFirst(variable, body)) {
        throw new Obstacle(
            variable.at(),
            "'" + variable.name() + "' carries a value from one iteration to the next");
      }
    }
  }

  private boolean isSetFirst(Variable variable, Stmt code) {
    Stmt first =
        flattened(code).stream()
            .filter(stmt -> stmt.variables().contains(variable))
            .findFirst()
            .orElse(code);
    if (first instanceof Stmt.Loop loop) {
      return loop.start().stream().anyMatch(start -> start.variables().contains(variable))
          && isSetFirst(variable, Stmt.of(loop.start()).asBlock());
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
    return evaluate.expr() instanceof Expr.Assign assign
        && assign.op().equals("=")
        && assign.target().refersTo(variable)
        && !assign.value().variables().contains(variable);
  }

  private List<Expr.Index> accesses(Variable buffer) {
    return body.all(Expr.Index.class).stream()
        .filter(index -> index.base().refersTo(buffer))
        .toList();
  }

  /**
   * A written buffer may be used only as {@code buffer[index]}, where the launch can check the
   * index.
   */
  private void refuseHiddenAccesses() throws Obstacle {
    Set<Expr> handedToChannels = Collections.newSetFromMap(new IdentityHashMap<>());
    body.all(Expr.Call.class).stream()
        .filter(channels::isCall)
        .forEach(call -> handedToChannels.addAll(call.arguments()));
    for (Variable buffer : written) {
      boolean addressed =
          body.contains(
              node ->
                  node instanceof Expr.Unary address
                      && address.op().equals("&")
                      && !handedToChannels.contains(address)
                      && address.variables().contains(buffer));
      if (addressed
          || kernel.body().all(Expr.Ref.class).stream()
                  .filter(ref -> ref.variable() == buffer)
                  .count()
              != accesses(buffer).size()) {
        throw new Obstacle(
            buffer.at(),
            "'" + buffer.name() + "' is written, and is used other than by an index in the loop");
      }
    }
  }

  /**
   * Returns the iterations of each level for these arguments, once it is sure that no two
   * iterations meet in memory.
   */
  public List<Long> trips(Map<Variable, Expr> arguments) throws Obstacle {
    UnaryOperator<Expr> known =
        expr -> Rewriter.substituting(arguments).expr(Rewriter.substituting(values).expr(expr));
    List<Long> trips = new ArrayList<>();
    for (Level level : levels) {
      trips.add(
          level
              .loop
              .trips(known)
              .orElseThrow(
                  () ->
                      new Obstacle(
                          level.loop.bound().at(),
                          "the number of iterations does not follow from the arguments")));
    }
    if (trips.stream().mapToDouble(Long::doubleValue).reduce(1, (a, b) -> a * b) > 1e18) {
      throw new Obstacle(kernel.at(), "the iterations are too many to count");
    }
    for (Variable buffer : trips.contains(0L) ? List.<Variable>of() : written) {
      new Footprint(levels.stream().map(Level::loop).toList(), innerLoops(), known)
          .requireDisjoint(buffer, accesses(buffer));
    }
    return trips;
  }

  public Routine kernel() {
    return kernel;
  }

  public List<Stmt> prologue() {
    return prologue;
  }

  /**
   * Returns the loops, the outermost first. An autorun kernel has none, and runs for as long as it
   * has input.
   */
  public List<Level> levels() {
    return levels;
  }

  public Stmt.Block body() {
    return body;
  }

  public Map<End, Integer> counts() {
    return counts;
  }

  /** Returns the place of the first call on an end. */
  public Position placeOf(End end) {
    return requireNonNull(places.get(end));
  }

  /** Returns a guess at the work of one iteration, in nodes. */
  public long cost() {
    return cost;
  }
}
