package dev.sluice.internal.compiler.stage;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.GroupCalls;
import dev.sluice.internal.compiler.coroutine.HiddenPointers;
import dev.sluice.internal.compiler.coroutine.Resumable;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.rewrite.Relocation;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns a channel kernel into a resumable function that the scheduler calls. */
final class StageFunction extends ChannelRule {
  private static final int MOST_CACHED = 8;

  final Routine function;
  final Resumable resumable;
  final ChannelGraph channels;
  private final Variable stage;
  private final Variable rings;
  private final Variable arena =
      Variable.parameter("sluice_arena", Type.globalPointer(Type.Scalar.CHAR));
  final Variable turn;
  final Fuel fuel = new Fuel();
  final Variable many = Variable.automatic("sluice_many", Type.Scalar.BOOL);

  /**
   * The fuel below which a channel loop stops after an iteration: any, if other work-items must
   * have their turn.
   */
  final Variable reserve = Variable.automatic("sluice_reserve", Type.Scalar.LONG);

  /**
   * A bit for each poll of the host, which says that an element has moved since it last failed. It
   * need not stop the stage then, as the stage does not go round in circles.
   */
  private final Variable busy = Variable.automatic("sluice_busy", Type.Scalar.UINT);

  private final boolean hasQuietPolls;
  private int quietPolls;

  private final Map<Integer, CachedEnd> cached = new LinkedHashMap<>();
  final boolean single;
  final boolean logs;
  private final boolean polls;

  /** Whether no two calls in the code use one end of a channel or of a channel array. */
  final boolean oneCallEach;

  StageFunction(Unit unit, ChannelGraph channels, Routine kernel, Stages.Tracing tracing) {
    logs = tracing != Stages.Tracing.NONE;
    this.channels = channels;
    stage =
        Variable.parameter("sluice_self", Type.globalPointer(Library.type(unit, "sluice_stage")));
    rings =
        Variable.parameter("sluice_rings", Type.globalPointer(Library.type(unit, "sluice_ring")));
    turn =
        Variable.parameter("sluice_my_turn", new Type.Pointer(Library.type(unit, "sluice_turn")));
    single = Stages.isSingleItem(kernel);
    GroupCalls.requireNoQuestionsOfSpace(unit, kernel);
    polls =
        unit.reaches(
            kernel, node -> isTransfer(node) && !ChannelCall.of((Expr.Call) node).blocking());
    Stmt.Block body = inlined(unit, kernel);
    if (body.contains(this::hidesLoop)) {
      body = Lifting.replace(body, this::hidesLoop, (call, out) -> call);
    }
    List<ChannelCall> calls =
        body.all(Expr.Call.class).stream().filter(this::isTransfer).map(ChannelCall::of).toList();
    hasQuietPolls = calls.stream().anyMatch(this::isQuiet);
    oneCallEach =
        calls.stream().map(call -> List.of(call.channel(), call.writes())).distinct().count()
            == calls.size();
    cache(calls);
    body =
        new StageLoops(this, Jumps.backwardLabels(body))
            .block(
                !polls
                    ? body
                    : new OutsideWrites(unit, channels, kernel.withBody(body)).noted(body, turn));
    body =
        GroupCalls.lower(
            Lifting.replace(body, channels::isCall, this),
            at ->
                single
                    ? Stmt.nothing()
                    : Quote.stmt(at, "if ($0) { $1 }", many, Suspension.BARRIER.at(at)));
    if (ChannelGraph.isAutorun(kernel)) {
      body = restarting(body);
    }
    HiddenPointers.refuseAccesses(unit, kernel.withBody(body));
    Routine helper = GroupCalls.asHelper(withRingNumbers(kernel.withBody(body)));
    resumable =
        new Resumable(
            kernel.name(),
            helper.body(),
            helper.parameters(),
            Relocation.starts(unit, kernel, helper),
            true);
    Position at = Position.GENERATED;
    Stmt whole =
        Quote.stmt(
            at,
            "$0 $1 $2 $3 $4 $5->fuel = $6; return $7;",
            new Stmt.Declare(fuel.left, Quote.expr(at, "$0->fuel", turn)),
            Stmt.of(
                List.of(
                    hasQuietPolls ? new Stmt.Declare(busy, Expr.number(0)) : Stmt.nothing(),
                    new Stmt.Declare(many, Quote.expr(at, "$0->items > 1", stage)),
                    new Stmt.Declare(reserve, Quote.expr(at, "($0->items - 1) << 32", stage)))),
            Stmt.of(cached.values().stream().map(end -> end.load(rings, arena)).toList()),
            resumable.body,
            Stmt.of(cached.values().stream().map(end -> end.store(rings)).toList()),
            turn,
            fuel.left,
            resumable.state);
    whole =
        Rewriter.bottomUp(this::withoutOtherWorkItems)
            .stmt(VirtualItems.from(Quote.expr(at, "&$0->place", stage)).stmt(whole));
    function =
        Routine.helper(
                "sluice_stage_" + kernel.name(),
                Type.Scalar.UINT,
                Generated.concat(
                    helper.parameters(),
                    List.of(
                        resumable.resume,
                        resumable.frameBytes,
                        resumable.groupBytes,
                        stage,
                        rings,
                        arena,
                        turn)),
                whole,
                kernel.at())
            .alwaysInlined();
  }

  /** Returns the kernel's body, with the helpers that need the stage's own variables inlined. */
  private Stmt.Block inlined(Unit unit, Routine kernel) {
    Set<Node> bodies = Collections.newSetFromMap(new IdentityHashMap<>());
    unit.reachableFrom(kernel).stream()
        .map(Routine::body)
        .filter(Fuel::jumpsBack)
        .forEach(bodies::add);
    if (polls) {
      bodies.addAll(new OutsideWrites(unit, channels, kernel).helperBodies());
    }
    Predicate<Node> passesEvents = GroupCalls.passingEvents(unit);
    return Lifting.inline(
        unit,
        kernel.body(),
        node ->
            channels.isCall(node)
                || GroupCalls.needsInlining(node)
                || passesEvents.test(node)
                || VirtualItems.isQuestion(node)
                || node.is(BuiltIn.GET_COMPUTE_ID)
                || Fuel.isLongLoop(node)
                || bodies.contains(node));
  }

  /**
   * Only a loop that stands outside expressions can spend fuel.left, and keep work-items in step.
   */
  private boolean hidesLoop(Node node) {
    return node instanceof Expr.Statements group
        && (group.contains(this::isChannelLoop)
            || (!Types.of(group).equals(Type.UNKNOWN)
                && (group.contains(Fuel::isLongLoop) || Fuel.jumpsBack(group.body()))));
  }

  private boolean isChannelLoop(Node node) {
    return node instanceof Stmt.Loop && node.contains(this::isTransfer);
  }

  boolean isQuiet(ChannelCall call) {
    return !logs && channels.pollsHost(call);
  }

  boolean isTransfer(Node node) {
    return channels.isCall(node) && !Ticks.isTick((Expr.Call) node);
  }

  /** One work-item runs all stages, so a fence has nothing to order. */
  private Expr withoutOtherWorkItems(Expr expr) {
    if (expr.is(BuiltIn.MEM_FENCE)) {
      Expr flags = ((Expr.Call) expr).argument(0);
      return Uses.acts(flags) ? new Expr.Cast(Type.Scalar.VOID, flags, expr.at()) : Lifting.VOID;
    }
    return expr.is(BuiltIn.GET_COMPUTE_ID)
        ? Quote.expr(expr.at(), "(size_t)$0->compute_id[$1]", stage, ((Expr.Call) expr).argument(0))
        : expr;
  }

  /** A pipe parameter holds the number of its ring. */
  private static Routine withRingNumbers(Routine kernel) {
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return ChannelCall.isConduit(variable.type())
            ? variable.asParameter(Type.Scalar.UINT)
            : variable;
      }
    }.routine(kernel);
  }

  /** An autorun kernel starts again when it returns. */
  private Stmt.Block restarting(Stmt.Block body) {
    Stmt once =
        new Rewriter() {
          @Override
          public Stmt stmt(Stmt stmt) {
            return stmt instanceof Stmt.Return
                ? new Stmt.Goto("sluice_again", stmt.at())
                : stmt.map(this);
          }
        }.stmt(body);
    return Quote.stmt(body.at(), "for (;;) { $0 $1 sluice_again:; }", fuel.spend(body), once)
        .asBlock();
  }

  private void cache(List<ChannelCall> calls) {
    for (ChannelCall call : calls) {
      boolean own =
          call.channel().kind() != Variable.Kind.PARAMETER
              && calls.stream()
                  .filter(other -> other.channel() == call.channel())
                  .allMatch(
                      other ->
                          other.flatIndex().isPresent()
                              && (other.writes() == call.writes()
                                  || !other.flatIndex().equals(call.flatIndex())));
      if (own && cached.size() < MOST_CACHED) {
        cached.computeIfAbsent(
            channels.ringsOf(call).findFirst().orElseThrow(), ring -> CachedEnd.of(ring, call));
      }
    }
  }

  @Nullable CachedEnd cached(ChannelCall call) {
    return call.channel().kind() == Variable.Kind.PARAMETER
            || Ticks.isTick(call.call())
            || call.flatIndex().isEmpty()
        ? null
        : cached.get(channels.firstRing(call.channel()) + (int) call.flatIndex().getAsLong());
  }

  @Override
  protected void transfer(ChannelCall call, Expr value, Expr moved, Lifting.Output out) {
    Position at = call.call().at();
    if (Ticks.isTick(call.call())) {
      out.emit(tick(value, at));
      return;
    }
    Expr number = ringNumber(call, out);
    CachedEnd end = cached(call);
    Expr ring = Quote.expr(at, "$0[$1]", rings, number);
    Expr blocked =
        end != null
            ? Quote.expr(at, "$0 >= $1", end.next(), end.limit())
            : Quote.expr(
                at,
                call.writes() ? "$0.tail - $0.head >= $0.capacity" : "$0.tail == $0.head",
                ring);
    Expr slot =
        end != null
            ? end.slot(at)
            : Quote.expr(
                at,
                "(($0)($1 + $2.base))[$2.$3++ & $2.mask]",
                Type.globalPointer(call.element()),
                arena,
                ring,
                call.writes() ? "tail" : "head");
    Stmt move =
        Quote.stmt(
            at,
            !call.writes()
                ? "$1 = $0;"
                : end != null
                    ? "$0 = $1;"
                    : "$0 = $1; $2.highest = max($2.highest, $2.tail - $2.head);",
            slot,
            value,
            ring);
    Stmt wait =
        Quote.stmt(
            at,
            "$0->ring = $1; $2",
            turn,
            number,
            (!call.blocking()
                    ? Suspension.POLL
                    : call.writes() ? Suspension.FULL : Suspension.EMPTY)
                .at(at));
    if (logs) {
      Stmt note =
          Quote.stmt(
              at,
              "sluice_log_call($0, $1, $2 ? $3 : $4);",
              turn,
              number,
              moved,
              CallLog.kind(call.writes(), false),
              CallLog.kind(call.writes(), true));
      Expr full = Quote.expr(at, "$0->logged >= $0->room", turn);
      out.emit(
          call.blocking()
              ? Quote.stmt(at, "if ($0 || $1) { $2 } $3 $4", blocked, full, wait, move, note)
              : Quote.stmt(
                  at,
                  "if ($0) { $1 } $2 = !$3; $4 if ($2) { $5 } else { $6 }",
                  full,
                  Suspension.FUEL.at(at),
                  moved,
                  blocked,
                  note,
                  move,
                  wait));
      return;
    }
    if (isQuiet(call)) {
      int bit = quietPolls++ % Integer.SIZE;
      wait = Quote.stmt(at, "if ($0 >> $1 & 1) { $0 ^= 1u << $1; } else { $2 }", busy, bit, wait);
    } else if (hasQuietPolls && call.blocking()) {
      move = Quote.stmt(at, "$0 $1 = ~0u;", move, busy);
    }
    // The scheduler resumes a waiting stage only when it can go on.
    out.emit(
        call.blocking()
            ? Quote.stmt(at, "if ($0) { $1 } $2", blocked, wait, move)
            : Quote.stmt(at, "$3 = !$0; if ($3) { $2 } else { $1 }", blocked, wait, move, moved));
  }

  /**
   * In lock-step a stage sits out the cycles that it spends. One that has just polled in vain must
   * still be seen as a poller.
   */
  private Stmt tick(Expr cycles, Position at) {
    Stmt pause =
        polls
            ? Quote.stmt(
                at,
                "if ($0->missed) { $1 } else { $2 }",
                turn,
                Suspension.POLL.at(at),
                Suspension.FUEL.at(at))
            : Suspension.FUEL.at(at);
    return Quote.stmt(
        at,
        channels.hasPolls()
            ? "$0->cycles += $1; if ($0->in_step && $1 > 0) { $2->ahead = $1; $3 }"
            : "$0->cycles += $1;",
        turn,
        cycles,
        stage,
        pause);
  }

  private Expr ringNumber(ChannelCall call, Lifting.Output out) {
    Position at = call.call().at();
    if (call.channel().kind() == Variable.Kind.PARAMETER) {
      return call.channel().ref();
    }
    int first = channels.firstRing(call.channel());
    if (call.flatIndex().isPresent()) {
      return Expr.number(first + call.flatIndex().getAsLong());
    }
    List<Long> shape = ChannelGraph.shape(call.channel());
    Expr flat = Expr.number(0);
    for (int i = 0; i < shape.size(); i++) {
      Expr index = out.held("sluice_index", Type.Scalar.ULONG, call.indexes().get(i));
      out.emit(
          Quote.stmt(
              at,
              "if ($0 >= $1) { $2->ring = $3; $4 }",
              index,
              shape.get(i),
              turn,
              first,
              Suspension.BAD_INDEX.at(at)));
      flat = i == 0 ? index : Quote.expr(at, "$0 * $1 + $2", flat, shape.get(i), index);
    }
    return out.held("sluice_ring_number", Type.Scalar.UINT, Quote.expr(at, "$0 + $1", first, flat));
  }
}
