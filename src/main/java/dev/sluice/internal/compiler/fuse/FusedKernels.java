package dev.sluice.internal.compiler.fuse;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.loop.End;
import dev.sluice.internal.compiler.loop.Rate;
import dev.sluice.internal.compiler.loop.Reduction;
import dev.sluice.internal.compiler.loop.Windows;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.rewrite.Unrolling;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.stage.ChannelRule;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Makes the kernels of a run of parallel stages. A ring with both ends among the members vanishes.
 *
 * <p>All three kernels take the arena, the partial results, the entries that each reduction has
 * there, a zero, two numbers, the first iteration of the steady part and the first after it, and
 * then each member's {@link MemberCode#parameters}.
 */
public final class FusedKernels {
  /** Runs the iterations from the first number to before the second. */
  public static final String LOOP = "sluice_parallel";

  /** Combines as many partial results as the first number says, into one for each work-item. */
  public static final String FOLD = "sluice_fold";

  /** Folds as one work-item, and then runs the code after the loops. */
  public static final String FINISH = "sluice_finish";

  private static final Position AT = Position.GENERATED;
  private static final int MOST_FLOATS_IN_A_FUSED_ELEMENT = 64;

  private final ChannelGraph channels;
  private final List<Member> members;
  private final Map<String, MemberCode> codes = new LinkedHashMap<>();
  private final Variable arena =
      Variable.parameter("sluice_arena", restricted(Type.globalPointer(Type.Scalar.CHAR)));
  private final Variable partials =
      Variable.parameter("sluice_partials", Type.globalPointer(Type.Scalar.CHAR));
  private final Variable entries = Variable.parameter("sluice_entries", Type.Scalar.ULONG);
  private final Variable zero = Variable.parameter("sluice_zero", Type.Scalar.UINT);
  private final Variable from = Variable.parameter("sluice_from", Type.Scalar.ULONG);
  private final Variable to = Variable.parameter("sluice_to", Type.Scalar.ULONG);
  private final Variable warm = Variable.parameter("sluice_warm", Type.Scalar.ULONG);
  private final Variable cool = Variable.parameter("sluice_cool", Type.Scalar.ULONG);
  private final List<Variable> parameters =
      new ArrayList<>(List.of(arena, partials, entries, zero, from, to, warm, cool));
  private final Type word;
  private final Accumulators accumulators;

  /**
   * The helpers that compute a source's value in an earlier iteration, or a ring's element at a
   * position.
   */
  private final Map<Object, Routine> helpers = new LinkedHashMap<>();

  private final boolean inBlocks;

  /**
   * @param narrow whether all counts fit an int, in which compilers can tell that indexes are
   *     neighbours
   * @param inBlocks whether a work-item takes a block of iterations, which a CPU's compiler
   *     vectorises; else it takes every so many, so that a GPU's neighbours use neighbouring
   *     addresses
   */
  FusedKernels(ChannelGraph channels, List<Member> members, boolean narrow, boolean inBlocks) {
    this.inBlocks = inBlocks;
    word = narrow ? Type.Scalar.INT : Type.Scalar.LONG;
    this.channels = channels;
    this.members = members;
    members.forEach(
        member ->
            codes.put(
                member.kernel(),
                new MemberCode(member, word, ring -> Member.vanishes(members, ring))));
    codes.values().forEach(code -> parameters.addAll(code.parameters));
    accumulators =
        new Accumulators(
            members.stream().flatMap(member -> member.loop().reductions().stream()).toList(),
            partials,
            entries);
  }

  static Type restricted(Type pointer) {
    return pointer.qualified(Space.NONE, Set.of("restrict"));
  }

  /**
   * Returns whether a pace is a guard that holds all through the steady part, in which windows are
   * full too.
   */
  public static boolean holdsWhenSteady(List<Member> members, Member.Pace pace) {
    return members.stream()
        .anyMatch(
            writer ->
                writer.kernel().equals(pace.kernel())
                    && writer.pace() == null
                    && writer.loop().nest().levels().size() == 1);
  }

  /** Returns the bytes of one partial result of each reduction. */
  public static long partialBytes(List<Reduction> reductions) {
    return reductions.stream()
        .mapToLong(reduction -> Layout.required(reduction.variable().type(), AT).size())
        .sum();
  }

  /**
   * Returns whether a channel of this element can vanish, which needs a fence around each
   * floating-point number in it.
   */
  public static boolean canVanish(Type element) {
    return floats(Variable.automatic("", element).ref()).size() <= MOST_FLOATS_IN_A_FUSED_ELEMENT;
  }

  private static List<Expr> floats(Expr object) {
    return Generated.leaves(object, Types.of(object), type -> type.scalar().isFloating());
  }

  /** Returns the helpers and then the kernels. */
  List<Routine> routines() {
    Variable next = Variable.automatic("sluice_next", word);
    Variable end = Variable.automatic("sluice_end", word);
    Variable stop = Variable.automatic("sluice_stop", word);
    Variable step = Variable.automatic("sluice_step", word);
    Expr share =
        Quote.expr(
            AT,
            inBlocks ? "($1 - $0 + get_global_size(0) - 1) / get_global_size(0)" : "1",
            from,
            to);
    List<Member> pushed = members.stream().filter(member -> !member.isPulled()).toList();
    List<Stmt> body =
        new ArrayList<>(
            List.of(
                new Stmt.Declare(next, Quote.expr(AT, "$0 + get_global_id(0) * $1", from, share)),
                new Stmt.Declare(
                    end,
                    inBlocks
                        ? Quote.expr(AT, "min($0, (ulong)($1 + $2))", to, next, share)
                        : to.ref()),
                new Stmt.Declare(stop, Quote.expr(AT, "min($0, ($1)$2)", end, word, cool)),
                new Stmt.Declare(step, Quote.expr(AT, inBlocks ? "1" : "get_global_size(0)")),
                accumulators.declarations()));
    Stmt steady =
        Quote.stmt(
            AT,
            "for (; $0 < $1; $0 += $2) $3",
            next,
            stop,
            step,
            fresh(iteration(pushed, next.ref(), false, new HashMap<>())));
    boolean hasEdges =
        pushed.stream()
            .anyMatch(
                member ->
                    member.pace() == null
                        ? !member.loop().taps().isEmpty()
                        : holdsWhenSteady(members, member.pace()));
    body.add(
        !hasEdges
            ? steady
            : Quote.stmt(
                AT,
                "while ($0 < $1) { if ($0 >= ($2)$3 && $0 < $4) { $5 } else { $6 $0 += $7; } }",
                next,
                end,
                word,
                warm,
                stop,
                steady,
                fresh(iteration(pushed, next.ref(), true, new HashMap<>())),
                step));
    body.add(accumulators.store(Quote.expr(AT, "$0 > 0", from)));
    List<Routine> kernels =
        new ArrayList<>(List.of(Routine.kernel(LOOP, parameters, Stmt.of(body), AT)));
    if (pushed.stream().anyMatch(member -> member.loop().hasEpilogue())) {
      kernels.add(
          Routine.kernel(
              FOLD,
              parameters,
              Stmt.of(List.of(accumulators.fold(from), accumulators.store(Expr.number(0)))),
              AT));
      kernels.add(
          Routine.kernel(
              FINISH,
              parameters,
              Stmt.of(
                  Generated.concat(
                      List.of(accumulators.fold(from)),
                      pushed.stream().map(this::epilogue).toList())),
              AT));
    }
    return Generated.concat(helpers.values(), kernels).stream()
        .map(FusedKernels::withOwnVariables)
        .toList();
  }

  /**
   * A helper's parameters lose their {@code restrict}, which Oclgrind cannot run once it is
   * inlined.
   */
  private static Routine withOwnVariables(Routine routine) {
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return variable.copy(
            !routine.isKernel() && variable.kind() == Variable.Kind.PARAMETER
                ? variable.type().unqualified()
                : variable.type(),
            variable.kind());
      }
    }.routine(routine);
  }

  private static Stmt fresh(Stmt code) {
    return Unrolling.withFreshVariables().stmt(code.asBlock());
  }

  /**
   * Returns one iteration of some members, and notes the arrays that stand for their vanished
   * rings.
   */
  private Stmt iteration(
      List<Member> some, Expr number, boolean early, Map<Integer, Variable> links) {
    List<Stmt> parts = new ArrayList<>();
    Map<String, Expr> numbers = new HashMap<>();
    Map<String, Expr> running = new HashMap<>();
    for (Member member : some) {
      member
          .loop()
          .rates()
          .forEach(
              (end, rate) -> {
                if (end.writes() && Member.vanishes(members, member.ring(end))) {
                  links.put(
                      member.ring(end),
                      Variable.automatic(
                          end.channel().name(),
                          Type.array(ChannelCall.element(end.channel()), rate.count())));
                  parts.add(new Stmt.Declare(requireNonNull(links.get(member.ring(end))), null));
                }
              });
      Member.Pace pace = member.pace();
      Expr own = number;
      Expr runs = Expr.number(1);
      if (pace != null) {
        Expr writer = requireNonNull(numbers.get(pace.kernel()));
        own = code(pace.kernel()).rank(pace.end(), writer);
        runs =
            !early && holdsWhenSteady(members, pace)
                ? runs
                : Quote.expr(
                    AT,
                    "$0 && $1",
                    requireNonNull(running.get(pace.kernel())),
                    code(pace.kernel()).uses(pace.end(), writer));
      }
      numbers.put(member.kernel(), own);
      running.put(member.kernel(), runs);
      Stmt body =
          part(
              code(member.kernel()),
              own,
              Expr.number(early || pace != null ? 1 : 0),
              member.loop().taps(),
              accumulators.redirected(early ? member.loop().nest().body() : steadyBody(member)),
              links);
      parts.add(pace == null ? body : Quote.stmt(AT, "if ($0) $1", runs, body));
    }
    return Stmt.of(parts);
  }

  private Stmt steadyBody(Member member) {
    Stmt body = member.loop().nest().body();
    for (Member follower : members) {
      Member.Pace pace = follower.pace();
      if (pace != null && pace.kernel().equals(member.kernel()) && holdsWhenSteady(members, pace)) {
        body = requireNonNull(member.loop().rates().get(pace.end())).assumedIn(body);
      }
    }
    return body;
  }

  private MemberCode code(String kernel) {
    return requireNonNull(codes.get(kernel));
  }

  /**
   * Returns statements of a member's body for one iteration. {@code early} says whether a tap may
   * reach before the first.
   */
  private Stmt part(
      MemberCode code,
      Expr number,
      Expr early,
      List<Windows.Tap> taps,
      Stmt statements,
      Map<Integer, Variable> links) {
    List<Stmt> parts = code.entry(number);

    for (Windows.Tap tap : taps) {
      Expr nothing =
          tap.variable().type().isStruct()
              ? new Expr.Braces(List.of(Expr.number(0)), AT)
              : Expr.number(0);
      parts.add(new Stmt.Declare(tap.variable(), tap.initial() != null ? tap.initial() : nothing));
      if (tap.source() != null) {
        Expr past =
            call(
                past(code, tap.source()),
                Quote.expr(AT, "$0 - $1", number, hidden(code.delay(tap))),
                early);
        parts.add(
            Quote.stmt(
                AT,
                "if (!$0 || $1 >= $2) $3 = $4;",
                early,
                number,
                code.delay(tap),
                tap.variable(),
                past));
      }
    }
    return withChannels(
        code, parts, statements, code.loop.rates(), end -> code.rank(end, number), links);
  }

  /**
   * A compiler that sees neighbouring taps carries their loads from one iteration to the next, and
   * then cannot vectorise the loop.
   */
  private Expr hidden(Expr delay) {
    return inBlocks ? Quote.expr(AT, "$0 * (int)($1 + 1)", delay, zero) : delay;
  }

  private Stmt epilogue(Member member) {
    MemberCode code = code(member.kernel());
    List<Stmt> before =
        Generated.concat(
            member.loop().nest().prologue(),
            List.of(accumulators.results(member.loop().reductions())));
    return !member.loop().hasEpilogue()
        ? Stmt.nothing()
        : withChannels(
            code,
            before,
            member.loop().nest().epilogue(),
            member.loop().lastWrites(),
            end -> Expr.number(0),
            Map.of());
  }

  private Stmt withChannels(
      MemberCode code,
      List<Stmt> parts,
      Stmt statements,
      Map<End, Rate> rates,
      Function<End, Expr> rank,
      Map<Integer, Variable> links) {
    Map<End, Variable> cursors = new HashMap<>();
    for (End end : rates.keySet()) {
      cursors.put(end, Variable.automatic(end.channel().name() + "_calls", Type.Scalar.INT));
      parts.add(new Stmt.Declare(requireNonNull(cursors.get(end)), Expr.number(0)));
    }
    parts.add(
        Lifting.replace(
            statements.asBlock(),
            channels::isCall,
            new ChannelRule() {
              @Override
              protected void transfer(
                  ChannelCall call, Expr value, Expr moved, Lifting.Output out) {
                End end = End.of(call);
                int ring = code.member.ring(end);
                Variable link = links.get(ring);
                Variable cursor = requireNonNull(cursors.get(end));
                Expr position =
                    Quote.expr(AT, "$0 * $1 + $2", rank.apply(end), code.calls(end), cursor);
                Expr slot =
                    link != null
                        ? Quote.expr(AT, "$0[$1]", link, cursor)
                        : Member.vanishes(members, ring)
                            ? call(pulled(ring), position, Expr.number(0))
                            : code.slot(end, arena, position);
                if (call.writes() && link != null) {
                  out.emit(fenced(value));
                }
                out.emit(
                    Quote.stmt(
                        call.call().at(),
                        call.writes() ? "$0 = $1; $2++;" : "$1 = $0; $2++;",
                        slot,
                        value,
                        cursor));
              }
            }));
    Stmt whole = Rewriter.substituting(code.own).stmt(Stmt.of(parts).asBlock());
    return Rewriter.bottomUp(expr -> expr.is(BuiltIn.MEM_FENCE) ? Lifting.VOID : expr).stmt(whole);
  }

  private Routine past(MemberCode code, Windows.Source source) {
    return helper(
        source,
        source.value.name(),
        source.value.type(),
        (number, early) ->
            part(
                code,
                number,
                early,
                source.taps,
                Quote.stmt(
                    AT,
                    "$0 $1 return $2;",
                    Stmt.of(source.code),
                    fenced(source.value.ref()),
                    source.value),
                Map.of()));
  }

  private Routine pulled(int ring) {
    List<Member> producers = members.stream().filter(member -> member.pulledBy() == ring).toList();
    Member last =
        producers.stream()
            .filter(member -> member.rings().containsValue(ring))
            .findFirst()
            .orElseThrow();
    End end =
        last.rings().keySet().stream()
            .filter(own -> last.ring(own) == ring)
            .findFirst()
            .orElseThrow();
    int count = requireNonNull(last.loop().rates().get(end)).count();
    return helper(
        ring,
        end.channel().name(),
        ChannelCall.element(end.channel()),
        (position, early) -> {
          Map<Integer, Variable> links = new HashMap<>();
          Stmt body =
              iteration(producers, Quote.expr(AT, "$0 / $1", position, count), false, links);
          return Quote.stmt(
              AT, "$0 return $1[$2 % $3];", body, requireNonNull(links.get(ring)), position, count);
        });
  }

  private Routine helper(Object key, String name, Type result, BiFunction<Expr, Expr, Stmt> body) {
    if (!helpers.containsKey(key)) {
      List<Variable> own =
          List.of(
              Variable.parameter("sluice_number", word),
              Variable.parameter("sluice_early", Type.Scalar.INT));
      Stmt code = body.apply(own.get(0).ref(), own.get(1).ref());
      helpers.put(
          key,
          Routine.helper(
                  "sluice_" + name + "_at" + helpers.size(),
                  result,
                  Generated.concat(own, parameters),
                  code,
                  AT)
              .alwaysInlined());
    }
    return requireNonNull(helpers.get(key));
  }

  private Expr call(Routine helper, Expr number, Expr early) {
    return new Expr.Call(
        helper.name(),
        Generated.concat(List.of(number, early), Generated.refs(parameters)),
        helper.result(),
        AT);
  }

  /**
   * The compiler cannot know that the zero is one, so it cannot contract a product and a sum across
   * a channel or a window.
   */
  private Stmt fenced(Expr object) {
    return Stmt.of(
        floats(object).stream()
            .map(
                number -> {
                  Type type = Type.of(Types.of(number).scalar(), Types.of(number).lanes());
                  Type.Scalar word = Type.Scalar.integer(type.scalar().bytes(), true);
                  Type words = Type.of(word, type.lanes());
                  return Quote.stmt(
                      number.at(),
                      "$0 = $1(($5)($2($0) | ($3)$4));",
                      number,
                      "as_" + Printer.type(type),
                      "as_" + Printer.type(words),
                      word,
                      zero,
                      words);
                })
            .toList());
  }
}
