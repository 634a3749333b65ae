package dev.sluice.internal.lower;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.analysis.ChannelCall;
import dev.sluice.internal.analysis.ChannelGraph;
import dev.sluice.internal.analysis.CountedLoop;
import dev.sluice.internal.analysis.Jumps;
import dev.sluice.internal.analysis.ParallelLoop;
import dev.sluice.internal.analysis.Uses;
import dev.sluice.internal.lang.Constants;
import dev.sluice.internal.lang.Expr;
import dev.sluice.internal.lang.Limits;
import dev.sluice.internal.lang.Position;
import dev.sluice.internal.lang.Printer;
import dev.sluice.internal.lang.Quote;
import dev.sluice.internal.lang.Rewriter;
import dev.sluice.internal.lang.Routine;
import dev.sluice.internal.lang.Stmt;
import dev.sluice.internal.lang.Type;
import dev.sluice.internal.lang.Types;
import dev.sluice.internal.lang.Unit;
import dev.sluice.internal.lang.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the stages that are parallel loops, and makes one NDRange kernel of a run of them. */
public final class ParallelStages {
  /** The name of the kernel that {@link #fuse} makes. */
  public static final String KERNEL = "sluice_parallel";

  private static final int MOST_FLOATS_IN_A_FUSED_ELEMENT = 64;

  /** A stage in a run, with the ring that each of its ends is bound to. */
  public record Member(ParallelLoop loop, Map<ParallelLoop.End, Integer> rings) {}

  private final Unit unit;
  private final ChannelGraph channels;

  /** Takes the unit as it is before {@link Stages}. */
  public ParallelStages(Unit unit) {
    this.unit = unit;
    channels = new ChannelGraph(unit);
  }

  /** Returns the first ring of one of this unit's channels. */
  public int firstRing(Variable channel) {
    return channels.firstRing(channel);
  }

  public ParallelLoop examine(String name) throws ParallelLoop.Obstacle {
    Routine kernel = unit.routine(name).orElseThrow();
    Stmt.Block inlined = Lifting.inline(unit, kernel.body(), channels::isCall);
    return new ParallelLoop(
        unit,
        channels,
        kernel.withBody(new Unrolling(!ChannelGraph.isAutorun(kernel)).block(inlined)));
  }

  /**
   * Unrolls short inner loops that use channels, so that indexes and conditions become constants.
   */
  private final class Unrolling extends Rewriter {
    private boolean outermost;
    private int copies;

    Unrolling(boolean keepsOutermost) {
      outermost = keepsOutermost;
    }

    @Override
    public Expr expr(Expr expr) {
      return expr;
    }

    @Override
    public Stmt stmt(Stmt stmt) {
      if (stmt instanceof Stmt.If branch
          && Constants.value(branch.condition()).isPresent()
          && !branch.contains(node -> node instanceof Stmt.Label || node instanceof Stmt.Case)) {
        return stmt(Constants.is(branch.condition(), 0) ? branch.otherwise() : branch.then());
      }
      if (!(stmt instanceof Stmt.Loop loop)) {
        return stmt.map(this);
      }
      boolean kept = outermost || !loop.contains(channels::isCall);
      outermost &= !loop.contains(channels::isCall);
      CountedLoop counted = CountedLoop.of(loop).orElse(null);
      long trips = counted == null ? -1 : counted.trips().orElse(-1);
      if (kept
          || counted == null
          || trips < 0
          || trips > ParallelLoop.MOST_UNROLLED
          || copies > Limits.NESTING
          || Jumps.breaks(loop.body())
          || Jumps.continues(loop.body())
          || loop.contains(Stmt.Label.class::isInstance)) {
        return loop.map(this).withHints(List.of());
      }
      List<Stmt> parts = new ArrayList<>();
      LongFunction<Expr> value =
          i ->
              new Expr.Cast(
                  counted.counter().type(),
                  Expr.number(
                      counted.first(UnaryOperator.identity()).orElseThrow() + i * counted.stride()),
                  loop.at());
      for (long i = 0; i < trips; i++, copies++) {
        parts.add(
            stmt(
                fresh(
                    Rewriter.substituting(Map.of(counted.counter(), value.apply(i)))
                        .block(loop.body()))));
      }
      if (!(loop.start().get(0) instanceof Stmt.Declare)) {
        parts.add(Quote.stmt(loop.at(), "$0 = $1;", counted.counter(), value.apply(trips)));
      }
      return Stmt.of(parts).asBlock();
    }

    private Stmt fresh(Stmt copy) {
      return new Rewriter() {
        @Override
        protected Variable declared(Variable variable) {
          return variable.copy(variable.type(), variable.kind());
        }
      }.stmt(copy);
    }
  }

  /**
   * Returns whether a channel of this element can vanish, which needs a fence around each
   * floating-point number in it.
   */
  public static boolean canVanish(Type element) {
    return floats(Variable.automatic("", element).ref()).size() <= MOST_FLOATS_IN_A_FUSED_ELEMENT;
  }

  private static List<Expr> floats(Expr object) {
    return Library.leaves(object, Types.of(object), type -> type.scalar().isFloating());
  }

  /**
   * Returns a unit whose kernel runs one iteration of each member per work-item. A ring with both
   * ends among the members vanishes.
   *
   * <p>The parameters are the arena, the first iteration, and a zero. Then come, for each member,
   * its own but for pipes, the iterations of each inner level, and the base, mask and position of
   * each ring that does not vanish.
   */
  public Unit fuse(List<Member> members) {
    Position at = Position.GENERATED;
    List<Variable> parameters =
        new ArrayList<>(
            List.of(
                Variable.parameter("sluice_arena", Type.globalPointer(Type.Scalar.CHAR)),
                Variable.parameter("sluice_first", Type.Scalar.ULONG),
                Variable.parameter("sluice_zero", Type.Scalar.UINT)));
    List<Stmt> body = new ArrayList<>();
    Map<Integer, Variable> vanished = new HashMap<>();
    for (Member member : members) {
      member.rings.forEach(
          (end, ring) -> {
            if (end.writes() && vanishes(members, ring)) {
              Variable link =
                  Variable.automatic(
                      end.channel().name(),
                      Type.array(
                          ChannelCall.element(end.channel()),
                          requireNonNull(member.loop.counts().get(end))));
              vanished.put(ring, link);
              body.add(new Stmt.Declare(link, null));
            }
          });
      body.add(iteration(member, vanished, parameters));
    }
    Routine kernel = Routine.kernel(KERNEL, parameters, Stmt.of(body), at);
    Set<String> called =
        unit.reachableFrom(kernel).stream().map(Routine::name).collect(Collectors.toSet());
    return Stages.withoutChannels(unit, name -> !called.contains(name))
        .with(List.of(), List.of(kernel));
  }

  public static boolean vanishes(List<Member> members, int ring) {
    return members.stream()
            .flatMap(member -> member.rings.values().stream())
            .filter(bound -> bound == ring)
            .count()
        == 2;
  }

  private Stmt iteration(
      Member member, Map<Integer, Variable> vanished, List<Variable> parameters) {
    ParallelLoop loop = member.loop;
    Position at = loop.kernel().at();
    Map<Variable, Expr> own = new HashMap<>();
    for (Variable declared : loop.kernel().parameters()) {
      if (!ChannelCall.isConduit(declared.type())) {
        Variable parameter = declared.asParameter(declared.type());
        parameters.add(parameter);
        own.put(declared, parameter.ref());
      }
    }
    List<Stmt> parts = new ArrayList<>(loop.prologue());
    List<Expr> numbers =
        new ArrayList<>(List.of(Quote.expr(at, "$0 + get_global_id(0)", parameters.get(1))));
    List<Variable> trips =
        IntStream.range(1, loop.levels().size())
            .mapToObj(level -> Variable.parameter("sluice_trips", Type.Scalar.ULONG))
            .toList();
    parameters.addAll(trips);
    for (int level = trips.size() - 1; level >= 0; level--) {
      Expr whole = numbers.remove(0);
      numbers.addAll(
          0,
          List.of(
              Quote.expr(at, "$0 / $1", whole, trips.get(level)),
              Quote.expr(at, "$0 % $1", whole, trips.get(level))));
    }
    for (int i = 0; i < loop.levels().size(); i++) {
      CountedLoop counted = loop.levels().get(i).loop();
      Expr value =
          Quote.expr(
              at,
              "($0)$1 + ($0)$2 * $3",
              counted.counter().type(),
              counted.start(),
              numbers.get(i),
              counted.stride());
      parts.add(
          Uses.declared(Stmt.of(parts)).contains(counted.counter())
              ? Quote.stmt(at, "$0 = $1;", counted.counter(), value)
              : new Stmt.Declare(counted.counter(), value));
      parts.addAll(loop.levels().get(i).declarations());
    }
    Map<ParallelLoop.End, Expr> slots = new HashMap<>();
    loop.counts()
        .forEach(
            (end, count) -> {
              Variable cursor =
                  Variable.automatic(end.channel().name() + "_calls", Type.Scalar.INT);
              parts.add(new Stmt.Declare(cursor, Expr.number(0)));
              Variable link = vanished.get(member.rings.get(end));
              if (link != null) {
                slots.put(end, Quote.expr(at, "$0[$1++]", link, cursor));
              } else {
                List<Variable> ring =
                    Stream.of("_base", "_mask", "_position")
                        .map(
                            part ->
                                Variable.parameter(end.channel().name() + part, Type.Scalar.ULONG))
                        .toList();
                parameters.addAll(ring);
                slots.put(
                    end,
                    Quote.expr(
                        at,
                        "(($0)($1 + $2))[($4 + get_global_id(0) * $5 + $6++) & $3]",
                        Type.globalPointer(ChannelCall.element(end.channel())),
                        parameters.get(0),
                        ring.get(0),
                        ring.get(1),
                        ring.get(2),
                        count,
                        cursor));
              }
            });
    parts.add(
        Lifting.replace(
            loop.body(),
            channels::isCall,
            new ChannelRule() {
              @Override
              void transfer(ChannelCall call, Expr value, Expr moved, Lifting.Output out) {
                ParallelLoop.End end = ParallelLoop.End.of(call);
                if (call.writes() && vanished.containsKey(member.rings.get(end))) {
                  floats(value).forEach(number -> out.emit(fenced(number, parameters.get(2))));
                }
                out.emit(
                    Quote.stmt(
                        call.call().at(),
                        call.writes() ? "$0 = $1;" : "$1 = $0;",
                        requireNonNull(slots.get(end)),
                        value));
              }
            }));
    Stmt whole = Rewriter.substituting(own).stmt(Stmt.of(parts).asBlock());
    return Rewriter.bottomUp(
            expr -> Uses.calls(expr, name -> name.endsWith("mem_fence")) ? Lifting.VOID : expr)
        .stmt(whole);
  }

  /**
   * The compiler cannot know that the zero is one, so it cannot contract a product and a sum across
   * the channel.
   */
  private static Stmt fenced(Expr number, Variable zero) {
    Type type = Type.of(Types.of(number).scalar(), Types.of(number).lanes());
    Type.Scalar word = Type.Scalar.integer(type.scalar().bytes(), true);
    return Quote.stmt(
        number.at(),
        "$0 = $1(($5)($2($0) ^ ($3)$4));",
        number,
        "as_" + Printer.type(type),
        "as_" + Printer.type(Type.of(word, type.lanes())),
        word,
        zero,
        Type.of(word, type.lanes()));
  }
}
