package dev.sluice.internal.compiler.fuse;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.emit.Code;
import dev.sluice.internal.compiler.emit.EffectWriter;
import dev.sluice.internal.compiler.emit.Packing;
import dev.sluice.internal.compiler.emit.Parameters;
import dev.sluice.internal.compiler.emit.Sweep;
import dev.sluice.internal.compiler.ir.Bounds;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Fold;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.Integers;
import dev.sluice.internal.compiler.ir.Interval;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Slice;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.loop.FlatLoop;
import dev.sluice.internal.compiler.loop.Nest;
import dev.sluice.internal.compiler.loop.States;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.runtime.launch.Argument;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The kernels of a flat loop, which drives, and of the stages that are fused into it. */
public final class FusedLoop implements Sweep {
  /** The work-items of a group on a GPU. */
  public static final int GROUP = 256;

  private static final long MOST_NARROW = 1 << 30;
  private static final long FEWEST_STEADY = 1024;
  private static final int UNROLLED = 4;
  private static final int MOST_UNROLLED_COST = 64;

  private final Graph graph = new Graph();
  private final Parameters parameters = new Parameters(graph);
  private final Member driver;
  private final FlatLoop loop;
  private final boolean onCpu;
  private final Value number;
  private final List<Effect> effects = new ArrayList<>();
  private final List<Effect> finish = new ArrayList<>();
  private final List<Sum> sums = new ArrayList<>();
  private final Map<Port, Long> history = new HashMap<>();
  private final Map<Port, Position> ports = new LinkedHashMap<>();
  private final Map<String, Interval> known = new HashMap<>();
  private final Interval steady;
  private final long iterationsUsed;
  private final String text;
  private final Optional<Sent> verbatim;

  /** A reduction: the variable in which a work-item gathers, and what an iteration adds. */
  private record Sum(Fold fold, Value variable, Value gathered) {}

  /**
   * Throws an {@link Obstacle} if some state cannot be computed again, or the kernel would have too
   * many parameters.
   */
  public FusedLoop(Member driver, boolean onCpu, long parameterBytes) {
    this.driver = driver;
    this.onCpu = onCpu;
    loop = driver.loop();
    Type.Scalar type = isNarrow(driver) ? Type.Scalar.INT : Type.Scalar.LONG;
    Stream.of(
            OfLaunch.FROM,
            OfLaunch.TO,
            OfLaunch.STEADY_FROM,
            OfLaunch.STEADY_TO,
            OfLaunch.PARTIAL_COUNT)
        .forEach(
            argument ->
                parameters.number(
                    argument,
                    Type.Scalar.LONG,
                    "sluice_" + argument.name().toLowerCase(Locale.ROOT)));
    parameters.pointer(OfLaunch.PARTIALS, "sluice_partials");
    number = graph.variable(type, "iteration", Position.GENERATED);
    Numbers numbers = new Numbers(graph, parameters, type);
    iterationsUsed = translateLoop(new Translation(graph, parameters, numbers, driver, number));
    translateFinish(numbers);
    loop.traffic.forEach(
        (port, traffic) -> {
          if (!driver.feeds().containsKey(port)) {
            ports.put(port, Generated.concat(traffic.transfers(), traffic.after()).get(0).at());
          }
        });
    if (parameters.bytes() > parameterBytes) {
      throw new Obstacle(loop.form.kernel().at(), "its fused kernel has too many parameters");
    }
    noteKnown(driver);
    steady = steadyRange();
    verbatim = Verbatim.of(loop);
    text = sweep() + (finishes() ? finishing() : "");
  }

  private static boolean isNarrow(Member member) {
    return member.loop().nest.total <= MOST_NARROW
        && member.loop().traffic.keySet().stream()
            .allMatch(port -> member.loop().moved(port) <= MOST_NARROW)
        && member.feeds().values().stream().allMatch(feed -> isNarrow(feed.writer()));
  }

  /**
   * All loads come before all stores, as one iteration may load and then store the same element.
   */
  private long translateLoop(Translation translation) {
    Translation.Iteration now = translation.at(driver, number, 0);
    List<Effect> stores = new ArrayList<>();
    loop.nest.steps.forEach(step -> stores.addAll(stores(now, step, now::position)));
    loop.states.reductions.forEach(
        reduction ->
            sums.add(
                new Sum(
                    reduction.fold(),
                    graph.variable(
                        reduction.gathered().type,
                        reduction.state().variable().text,
                        Position.GENERATED),
                    now.of(reduction.gathered()))));
    effects.addAll(Generated.concat(translation.effects, stores));
    history.putAll(translation.history);
    return translation.uses(driver);
  }

  private List<? extends Effect> stores(
      Translation.Iteration now, Nest.Step step, Function<Effect.Transfer, Value> position) {
    if (step.effect() instanceof Effect.Access store
        && store.stores()
        && !store.storage().isOwn()) {
      return List.of(
          new Effect.Access(
              true,
              now.happens(step),
              now.storage(store.storage()),
              now.of(store.offset()),
              now.of(store.value()),
              store.at()));
    }
    if (!(step.effect() instanceof Effect.Transfer write) || !write.port().writes()) {
      return List.of();
    }
    List<Effect.Piece> pieces =
        write.pieces().stream()
            .map(piece -> new Effect.Piece(piece.offset(), now.of(piece.value())))
            .toList();
    return (onCpu ? pieces : Packing.whole(graph, pieces, write.port().bytes()))
        .stream()
            .map(
                piece ->
                    parameters.element(
                        write.port(), now.happens(step), position.apply(write), piece, write.at()))
            .toList();
  }

  private void translateFinish(Numbers numbers) {
    if (!finishes()) {
      return;
    }
    Value last = numbers.known(loop.nest.total - 1);
    Translation translation = new Translation(graph, parameters, numbers, driver, last);
    Translation.Iteration now = translation.at(driver, last, 1);
    for (int i = 0; i < sums.size(); i++) {
      States.State state = loop.states.reductions.get(i).state();
      translation.totals.put(
          state.next(), sums.get(i).fold.apply(graph, now.of(state.first()), sums.get(i).variable));
    }
    List<Effect> stores = new ArrayList<>();
    loop.nest.after.forEach(
        effect ->
            stores.addAll(
                stores(
                    now,
                    new Nest.Step(effect, 0, true),
                    write -> {
                      FlatLoop.Traffic traffic = requireNonNull(loop.traffic.get(write.port()));
                      return numbers.known(
                          traffic.moved(loop.nest.total)
                              + Translation.place(traffic.after(), write));
                    })));
    finish.addAll(Generated.concat(translation.effects, stores));
    translation.history.forEach((port, elements) -> history.merge(port, elements, Math::max));
  }

  private void noteKnown(Member member) {
    for (Value input : Value.leaves(uses())) {
      Argument argument = parameters.argument(input);
      Long value =
          argument instanceof Known fixed
              ? Long.valueOf(fixed.value())
              : argument instanceof Given given && given.stage() == member.stage()
                  ? member
                      .loop()
                      .inputs
                      .values()
                      .get(NormalForm.parameterName(member.loop().form.kernel(), given.index()))
                  : null;
      if (value != null && input.isInteger()) {
        known.put(input.text, Interval.of(Integers.wrap(input.type.scalar(), value)));
      }
    }
    member.feeds().values().stream().map(Member.Feed::writer).distinct().forEach(this::noteKnown);
  }

  private List<Value> uses() {
    return Generated.concat(Effect.uses(effects), sums.stream().map(Sum::gathered).toList());
  }

  private Bounds during(Interval iterations) {
    return new Bounds(
        value ->
            value.equals(number)
                ? iterations
                : value.kind == Value.Kind.INPUT ? known.get(value.text) : null);
  }

  /**
   * Returns the iterations around the middle in which all tests that change only near the ends keep
   * their results.
   */
  private Interval steadyRange() {
    long total = loop.nest.total;
    long middle = total / 2;
    Interval range = new Interval(0, total < FEWEST_STEADY ? -1 : total - 1);
    Bounds there = during(Interval.of(middle));
    for (Value test : total < FEWEST_STEADY ? Set.<Value>of() : Value.closure(uses())) {
      if (test.op != null
          && test.op.isComparison()
          && there.of(test).isPoint()
          && !during(range).of(test).isPoint()) {
        long least =
            middle
                - reach(
                    middle,
                    steps -> during(new Interval(middle - steps, middle)).of(test).isPoint());
        long most =
            middle
                + reach(
                    total - 1 - middle,
                    steps -> during(new Interval(middle, middle + steps)).of(test).isPoint());
        range =
            most - least < total / 2
                ? range
                : new Interval(Math.max(least, range.least()), Math.min(most, range.most()));
      }
    }
    return range;
  }

  private static long reach(long most, LongPredicate holds) {
    long steps = 0;
    for (long stride = Long.highestOneBit(most); stride > 0; stride /= 2) {
      steps += steps + stride <= most && holds.test(steps + stride) ? stride : 0;
    }
    return steps;
  }

  private void iteration(EffectWriter writer, String at, boolean isSteady) {
    Bounds bounds = during(steady);
    // On a CPU the host keeps steady iterations within one lap of each ring, so that the driver can
    // use vectors.
    UnaryOperator<Value> simpler =
        !isSteady
            ? UnaryOperator.identity()
            : graph.substitution(
                value ->
                    value.type == Type.Scalar.BOOL && bounds.of(value).isPoint()
                        ? graph.truth(bounds.of(value).is(1))
                        : onCpu
                                && parameters.argument(value) instanceof OfRing ring
                                && ring.part() == RingPart.MASK
                            ? graph.wide(-1)
                            : null);
    List<Value> gathered =
        sums.stream()
            .map(sum -> sum.fold.apply(graph, sum.variable, simpler.apply(sum.gathered)))
            .toList();
    writer.code.line("%s = %s;", number, at);
    writer.write(
        Slice.of(Effect.map(effects, simpler), effect -> effect.changed() != null, gathered),
        gathered);
    IntStream.range(0, sums.size())
        .forEach(i -> writer.code.line("%s = %s;", sums.get(i).variable, gathered.get(i)));
  }

  private String sweep() {
    EffectWriter writer = new EffectWriter(onCpu);
    Code code = writer.code;
    String type = Code.type(number.type);
    boolean hasSteady = steady.least() <= steady.most();
    parameters.start(code);
    sums.forEach(
        sum -> code.line("%s = %s;", sum.variable, sum.fold.neutral(graph, sum.variable.type)));
    if (onCpu) {
      code.line(
          "long sluice_span = (sluice_to - sluice_from + get_global_size(0) - 1) /"
              + " get_global_size(0);");
      code.line(
          "%1$s sluice_n = min(sluice_to, sluice_from + (long)get_global_id(0) * sluice_span),"
              + " sluice_end = min(sluice_to, sluice_n + sluice_span);",
          type);
      code.block(
          "while (sluice_n < sluice_end)",
          () -> {
            if (hasSteady) {
              code.line(
                  "%s sluice_stop = sluice_n < sluice_steady_from ? 0 : min((long)sluice_end,"
                      + " sluice_steady_to);",
                  type);
              code.block(
                  "for (; sluice_n < sluice_stop; sluice_n++)",
                  () -> iteration(writer, "sluice_n", true));
            }
            code.block("if (sluice_n < sluice_end)", () -> iteration(writer, "sluice_n++", false));
          });
    } else {
      int copies = cost() <= MOST_UNROLLED_COST ? UNROLLED : 1;
      code.line(
          "%1$s sluice_stride = get_global_size(0), sluice_n = sluice_from + get_global_id(0);",
          type);
      code.block(
          "while (sluice_n < (" + type + ")sluice_to)",
          () -> {
            if (hasSteady) {
              code.block(
                  code.filled(
                      "for (; sluice_n >= (%1$s)sluice_steady_from && sluice_n + %2$s *"
                          + " sluice_stride < (%1$s)sluice_steady_to; sluice_n += %3$s *"
                          + " sluice_stride)",
                      type, copies - 1, copies),
                  () -> {
                    code.line("#pragma unroll");
                    code.block(
                        "for (int sluice_k = 0; sluice_k < " + copies + "; sluice_k++)",
                        () -> iteration(writer, "sluice_n + sluice_k * sluice_stride", true));
                  });
            }
            code.block(
                "if (sluice_n < (" + type + ")sluice_to)",
                () -> iteration(writer, "sluice_n", false));
            code.line("sluice_n += sluice_stride;");
          });
    }
    combine(code);
    code.block(
        sums.isEmpty() ? "" : "if (get_local_id(0) == 0)",
        () ->
            sums.forEach(
                sum -> {
                  code.block(
                      "if (sluice_from > 0)",
                      () -> gather(code, sum, partial(sum, "get_group_id(0)")));
                  code.line("%s = %s;", partial(sum, "get_group_id(0)"), sum.variable);
                }));
    return code.function(parameters.head(KERNEL));
  }

  private String partial(Sum sum, String group) {
    return "*(global "
        + Code.stored(sum.variable.type)
        + " *)(sluice_partials + ("
        + group
        + " * "
        + sums.size()
        + " + "
        + sums.indexOf(sum)
        + ") * "
        + partialBytes() / sums.size()
        + ")";
  }

  private void gather(Code code, Sum sum, String from) {
    Value part = graph.variable(sum.variable.type, "part", Position.GENERATED);
    code.line("%s = %s;", part, from);
    code.line("%s = %s;", sum.variable, sum.fold.apply(graph, sum.variable, part));
  }

  /**
   * Gives the first work-item of a group what all of them have gathered. A group's size is a power
   * of two.
   */
  private void combine(Code code) {
    for (Sum sum : onCpu ? List.<Sum>of() : sums) {
      String shared = code.temporary();
      code.line("local %s %s[%s];", Code.stored(sum.variable.type), shared, GROUP);
      code.block(
          "for (uint sluice_half = get_local_size(0) / 2; sluice_half > 0; sluice_half /= 2)",
          () -> {
            code.line(
                "%s[get_local_id(0)] = %s;\nbarrier(CLK_LOCAL_MEM_FENCE);", shared, sum.variable);
            code.block(
                "if (get_local_id(0) < sluice_half)",
                () -> gather(code, sum, shared + "[get_local_id(0) + sluice_half]"));
            code.line("barrier(CLK_LOCAL_MEM_FENCE);");
          });
    }
  }

  private String finishing() {
    EffectWriter writer = new EffectWriter(onCpu);
    Code code = writer.code;
    parameters.start(code);
    for (Sum sum : sums) {
      code.line("%s = %s;", sum.variable, sum.fold.neutral(graph, sum.variable.type));
      code.block(
          "for (long sluice_n = get_local_id(0); sluice_n < sluice_partial_count; sluice_n +="
              + " get_local_size(0))",
          () -> gather(code, sum, partial(sum, "sluice_n")));
    }
    combine(code);
    code.block("if (get_local_id(0) == 0)", () -> writer.write(finish, List.of()));
    return code.function(parameters.head(FINISH));
  }

  /** Returns in how many of its iterations the driver computes something for one of them. */
  public long iterationsUsed() {
    return iterationsUsed;
  }

  @Override
  public String text() {
    return text;
  }

  @Override
  public List<Effect> effects() {
    return Generated.concat(effects, finish);
  }

  @Override
  public List<Argument> arguments() {
    return parameters.arguments();
  }

  @Override
  public long steps() {
    return loop.nest.total;
  }

  @Override
  public boolean finishes() {
    return !loop.nest.after.isEmpty();
  }

  @Override
  public long groupItems() {
    return 0;
  }

  @Override
  public long cost() {
    List<Value> gathered = sums.stream().map(Sum::gathered).toList();
    List<Effect> live = Slice.of(effects, effect -> effect.changed() != null, gathered);
    return Value.closure(Generated.concat(Effect.uses(live), gathered)).size()
        + live.size()
        + 1024L * Effect.all(effects, Effect.Loop.class).size();
  }

  @Override
  public long partialBytes() {
    return sums.size()
        * sums.stream().mapToLong(sum -> Storage.bytes(sum.variable.type)).max().orElse(0);
  }

  @Override
  public Interval steady() {
    return steady;
  }

  @Override
  public Map<Port, Position> ports() {
    return ports;
  }

  @Override
  public long moved(Port port, long steps) {
    return steps > steps() ? loop.moved(port) : requireNonNull(loop.traffic.get(port)).moved(steps);
  }

  @Override
  public long history(Port port) {
    return history.getOrDefault(port, 0L);
  }

  @Override
  public Optional<Sent> verbatim() {
    return verbatim;
  }

  @Override
  public long mostMoved(Port port) {
    FlatLoop.Traffic traffic = requireNonNull(loop.traffic.get(port));
    return Math.max(traffic.transfers().size(), traffic.after().size());
  }
}
