package dev.sluice.internal.compiler.fuse;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.loop.End;
import dev.sluice.internal.compiler.loop.LoopNest;
import dev.sluice.internal.compiler.loop.ParallelLoop;
import dev.sluice.internal.compiler.loop.Rate;
import dev.sluice.internal.compiler.loop.Windows;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The parameters of one member of a fused kernel, and the code that places an iteration in its
 * loops and rings.
 */
final class MemberCode {
  final Member member;
  final ParallelLoop loop;

  /**
   * Its own parameters but for pipes; the iterations of each level, and of a row; and for each end,
   * the first and the number of its iterations on each level if it is guarded, its calls in an
   * iteration unless they are fixed, and its ring's base, mask and first position unless that
   * vanishes.
   */
  final List<Variable> parameters = new ArrayList<>();

  /** What takes the place of the kernel's own parameters. */
  final Map<Variable, Expr> own = new HashMap<>();

  /** The type in which iterations are counted. */
  private final Type word;

  private final Position at;
  private final List<Expr> trips = new ArrayList<>();
  private final Expr row;
  private final Map<End, List<Expr>> boxes = new HashMap<>();
  private final Map<End, Expr> calls = new HashMap<>();
  private final Map<End, List<Variable>> rings = new HashMap<>();

  MemberCode(Member member, Type word, IntPredicate vanishes) {
    this.word = word;
    this.member = member;
    loop = member.loop();
    at = loop.kernel().at();
    for (Variable declared : loop.kernel().parameters()) {
      if (!ChannelCall.isConduit(declared.type())) {
        // No two parameters of a parallel run share memory that is written.
        parameters.add(
            declared.asParameter(
                declared.type().isPointer()
                    ? FusedKernels.restricted(declared.type())
                    : declared.type()));
        own.put(declared, parameters.get(parameters.size() - 1).ref());
      }
    }
    // A division by a constant is much the faster.
    loop.nest()
        .levels()
        .forEach(level -> trips.add(orConstant(count("sluice_trips"), level.loop().trips())));
    row = orConstant(count("sluice_row"), loop.constantRow());
    for (End end : member.rings().keySet()) {
      String name = end.channel().name();
      Rate rate = loop.rate(end);
      if (rate.isGuarded()) {
        boxes.put(
            end,
            IntStream.range(0, 2 * trips.size())
                .mapToObj(i -> count(name + (i % 2 == 0 ? "_first" : "_extent")))
                .toList());
      }
      calls.put(end, rate.isFixed() ? Expr.number(rate.count()) : count(name + "_each"));
      if (!vanishes.test(member.ring(end))) {
        rings.put(
            end, Stream.of("_base", "_mask", "_start").map(part -> number(name + part)).toList());
      }
    }
  }

  private Expr count(String name) {
    return new Expr.Cast(word, number(name).ref(), at);
  }

  private Variable number(String name) {
    parameters.add(Variable.parameter(name, Type.Scalar.ULONG));
    return parameters.get(parameters.size() - 1);
  }

  private static Expr orConstant(Expr parameter, OptionalLong constant) {
    return constant.orElse(0) > 0 ? Expr.number(constant.getAsLong()) : parameter;
  }

  /** Returns the iteration of each level, for one of the whole nest. */
  private List<Expr> digits(Expr iteration) {
    List<Expr> digits = new ArrayList<>(List.of(iteration));
    for (int level = trips.size() - 1; level > 0; level--) {
      Expr whole = digits.remove(0);
      digits.addAll(
          0,
          List.of(
              Quote.expr(at, "$0 / $1", whole, trips.get(level)),
              Quote.expr(at, "$0 % $1", whole, trips.get(level))));
    }
    return digits;
  }

  /** Returns how many earlier iterations have used an end, for an iteration that uses it. */
  Expr rank(End end, Expr iteration) {
    List<Expr> box = boxes.get(end);
    if (box == null) {
      return iteration;
    }
    List<Expr> digits = digits(iteration);
    Expr rank = Expr.number(0);
    for (int level = 0; level < trips.size(); level++) {
      rank =
          Quote.expr(
              at,
              "$0 * $1 + ($2 - $3)",
              rank,
              box.get(2 * level + 1),
              digits.get(level),
              box.get(2 * level));
    }
    return rank;
  }

  /** Returns how often an iteration uses an end, if it does. */
  Expr calls(End end) {
    return requireNonNull(calls.get(end));
  }

  /** Returns whether an iteration uses a guarded end. */
  Expr uses(End end, Expr iteration) {
    List<Expr> box = requireNonNull(boxes.get(end));
    List<Expr> digits = digits(iteration);
    return IntStream.range(0, trips.size())
        .mapToObj(
            level ->
                Quote.expr(
                    at,
                    "$0 >= $1 && $0 < $1 + $2",
                    digits.get(level),
                    box.get(2 * level),
                    box.get(2 * level + 1)))
        .reduce((a, b) -> Quote.expr(at, "$0 && $1", a, b))
        .orElseThrow();
  }

  /** Returns the element of a ring at a position, which counts from the launch's start. */
  Expr slot(End end, Variable arena, Expr position) {
    List<Variable> ring = requireNonNull(rings.get(end));
    return Quote.expr(
        at,
        "(($0)($1 + $2))[($4 + $5) & $3]",
        Type.globalPointer(ChannelCall.element(end.channel())),
        arena,
        ring.get(0),
        ring.get(1),
        ring.get(2),
        position);
  }

  Expr delay(Windows.Tap tap) {
    return Quote.expr(at, "$0 + $1 * ($3)$2", tap.iterations(), tap.rows(), row, word);
  }

  /**
   * Returns the code before the loop, and what gives the counters their values for an iteration.
   */
  List<Stmt> entry(Expr iteration) {
    List<Stmt> parts = new ArrayList<>(loop.nest().prologue());
    parts.add(new Stmt.Declare(loop.iteration, iteration));
    List<Expr> digits = digits(iteration);
    for (int i = 0; i < trips.size(); i++) {
      LoopNest.Level level = loop.nest().levels().get(i);
      CountedLoop counted = level.loop();
      Expr value =
          Quote.expr(
              at,
              "($0)$1 + ($0)$2 * $3",
              counted.counter().type(),
              counted.start(),
              digits.get(i),
              counted.stride());
      parts.add(
          Uses.declared(Stmt.of(parts)).contains(counted.counter())
              ? Quote.stmt(at, "$0 = $1;", counted.counter(), value)
              : new Stmt.Declare(counted.counter(), value));
      parts.addAll(level.declarations());
    }
    return parts;
  }
}
