package dev.sluice.internal.compiler.transform.sweep;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;

/**
 * Shares out the steps of a loop among work-items. A thread takes a stretch of them, and work-items
 * in lock-step take turns. Most iterations run in a copy of the body that has no tests for the
 * loop's edges. Each work-group leaves what it has gathered for the kernel that runs the code after
 * the loop.
 *
 * <pre>
 * loop (%n = 0) { body }   =>   loop (%n = $from + $get_global_id(0)) { body; again with %n + $get_global_size(0) }
 * </pre>
 */
public final class Spreading {
  /** The most work-items of a group. Their number must be a power of two. */
  public static final int GROUP = 256;

  private static final long FEWEST_STEADY = 1024;
  private static final int UNROLLED = 4;
  private static final int MOST_UNROLLED_COST = 64;
  private static final int MOST_VECTOR_COST = 4096;

  private final StepLoop loop;
  private final DeviceModel device;
  private final Interval steady;
  private final Builder out = new Builder();
  private final List<Builder.Register> sums;

  private Spreading(StepLoop loop, DeviceModel device, Interval steady) {
    this.loop = loop;
    this.device = device;
    this.steady = steady;
    sums =
        loop.sums().stream()
            .map(sum -> out.register("sum", sum.operator().neutral(sum.total().type)))
            .toList();
  }

  public static Sweep apply(StepLoop loop, DeviceModel device) {
    Interval steady = steadyRange(loop);
    List<Kernel> kernels = new ArrayList<>(List.of(new Spreading(loop, device, steady).sweep()));
    if (loop.hasFinish()) {
      kernels.add(new Spreading(loop, device, steady).finish());
    }
    return new Sweep(
        kernels,
        loop.stages(),
        loop.rings(),
        loop.steps(),
        loop.phase(),
        steady,
        loop.cost(),
        loop.sums().size() * widestSum(loop),
        loop.verbatim());
  }

  private static long widestSum(StepLoop loop) {
    return loop.sums().stream().mapToLong(sum -> Storage.bytes(sum.total().type)).max().orElse(0);
  }

  /**
   * Returns the iterations around the middle in which all tests that change only near the ends keep
   * their results.
   */
  private static Interval steadyRange(StepLoop loop) {
    long total = loop.steps();
    if (total < FEWEST_STEADY && loop.cost() <= MOST_UNROLLED_COST) {
      return new Interval(0, -1);
    }
    long middle = total / 2;
    Interval range = new Interval(0, total - 1);
    Ranges there = loop.during(Interval.of(middle));
    Ranges throughout = loop.during(range);
    for (Value test : Value.closure(Generated.concat(Effects.uses(loop.body()), loop.gathered()))) {
      if (test.comparesIntegers() && there.of(test).isPoint() && !throughout.of(test).isPoint()) {
        long least =
            middle
                - reach(
                    middle,
                    steps -> loop.during(new Interval(middle - steps, middle)).of(test).isPoint());
        long most =
            middle
                + reach(
                    total - 1 - middle,
                    steps -> loop.during(new Interval(middle, middle + steps)).of(test).isPoint());
        if (most - least >= total / 2) {
          range = new Interval(Math.max(least, range.least()), Math.min(most, range.most()));
          throughout = loop.during(range);
        }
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

  private static Value ask(BuiltIn function) {
    return new Input.WorkItem(function, 0).value();
  }

  private void gather(int sum, Value more) {
    sums.get(sum).set(loop.sums().get(sum).operator().apply(sums.get(sum).get(), more));
  }

  /**
   * For threads, the host keeps steady iterations within one lap of each ring, so that the driver
   * can use vectors.
   */
  private void iteration(Value number, boolean isSteady) {
    Ranges ranges = loop.during(steady);
    Copier copier =
        new Copier(
            out,
            value ->
                !isSteady
                    ? null
                    : !device.runsInLockStep()
                            && value.input() instanceof Input.Supplied supplied
                            && supplied.role() == Sweep.Role.MASK
                            && loop.rings().get(supplied.number()).movesAlong()
                        ? Value.of(-1)
                        : ranges.decided(value));
    copier.bind(loop.number(), number);
    copier.copy(loop.body());
    IntStream.range(0, sums.size())
        .forEach(i -> gather(i, copier.value(loop.sums().get(i).gathered())));
  }

  /** Returns whether a copy for the edges would serve no purpose. */
  private boolean hasOneCopy() {
    return steady.width() == loop.steps()
        && (device.runsInLockStep()
            ? loop.cost() > MOST_UNROLLED_COST
            : !staysInLaps() || loop.cost() > MOST_VECTOR_COST);
  }

  private boolean staysInLaps() {
    return !device.runsInLockStep() && loop.rings().stream().anyMatch(Sweep.Ring::movesAlong);
  }

  private Kernel sweep() {
    out.addAll(loop.before());
    if (device.runsInLockStep()) {
      takeTurns();
    } else {
      takeStretch();
    }
    combine();
    out.when(
        ask(BuiltIn.GET_LOCAL_ID).equalTo(0),
        () ->
            IntStream.range(0, sums.size())
                .forEach(
                    i -> {
                      MemoryAccess.Place partial = partial(i, ask(BuiltIn.GET_GROUP_ID));
                      out.when(
                          Sweep.Role.FROM.value().apply(Operator.GREATER, 0),
                          () -> gather(i, out.load(typeOf(i), partial)));
                      out.store(partial, sums.get(i).get());
                    }));
    return new Kernel(Sweep.KERNEL, 0, Slice.visible(out.effects()));
  }

  private Value narrow(Sweep.Role role) {
    return role.value().as(loop.number().type);
  }

  private void takeStretch() {
    Value from = Sweep.Role.FROM.value();
    Value to = Sweep.Role.TO.value();
    Value threads = ask(BuiltIn.GET_GLOBAL_SIZE);
    Value span = to.minus(from).plus(threads).plus(-1).apply(Operator.DIVIDE, threads);
    Value start = to.min(from.plus(ask(BuiltIn.GET_GLOBAL_ID).times(span)));
    Value end = to.min(start.plus(span)).as(loop.number().type);
    if (hasOneCopy()) {
      out.count(start.as(end.type), end, number -> iteration(number, !staysInLaps()));
      return;
    }
    Builder.Register next = out.register("next", start.as(end.type));
    out.when(
        start.as(end.type).lessThan(end),
        () ->
            out.repeat(
                () -> {
                  Value first = next.get();
                  Value stop =
                      steady.least() > steady.most()
                          ? first
                          : first
                              .lessThan(narrow(Sweep.Role.STEADY_FROM))
                              .select(first, first.max(end.min(narrow(Sweep.Role.STEADY_TO))));
                  out.count(first, stop, number -> iteration(number, true));
                  out.when(stop.lessThan(end), () -> iteration(stop, false));
                  next.set(stop.plus(1));
                  return stop.plus(1).lessThan(end);
                }));
  }

  private void takeTurns() {
    int copies = loop.cost() <= MOST_UNROLLED_COST ? UNROLLED : 1;
    Value to = narrow(Sweep.Role.TO);
    Value stride = ask(BuiltIn.GET_GLOBAL_SIZE).as(to.type);
    Value start = Sweep.Role.FROM.value().plus(ask(BuiltIn.GET_GLOBAL_ID)).as(to.type);
    if (hasOneCopy()) {
      out.count(start, to, stride, number -> iteration(number, true));
      return;
    }
    Builder.Register next = out.register("next", start);
    out.when(
        start.lessThan(to),
        () ->
            out.repeat(
                () -> {
                  Value first = next.get();
                  out.when(
                      Value.of(steady.least() <= steady.most())
                          .and(first.apply(Operator.GREATER_EQUAL, narrow(Sweep.Role.STEADY_FROM))),
                      () ->
                          out.count(
                              first,
                              narrow(Sweep.Role.STEADY_TO).minus(stride.times(copies - 1)),
                              stride.times(copies),
                              number -> {
                                IntStream.range(0, copies)
                                    .forEach(k -> iteration(number.plus(stride.times(k)), true));
                                next.set(number.plus(stride.times(copies)));
                              }));
                  Value edge = next.getAndAdd(stride);
                  out.when(edge.lessThan(to), () -> iteration(edge, false));
                  return edge.plus(stride).lessThan(to);
                }));
  }

  private Type typeOf(int sum) {
    return loop.sums().get(sum).total().type;
  }

  private MemoryAccess.Place partial(int sum, Value group) {
    return MemoryAccess.Place.of(
        Sweep.Role.PARTIALS.storage(0),
        group.times(sums.size()).plus(sum).times(widestSum(loop)),
        typeOf(sum));
  }

  /**
   * Gives the first work-item of a group what all of them have gathered. A thread is a group by
   * itself.
   */
  private void combine() {
    // The sums take turns in it, as a device has little local memory.
    Storage shared = Storage.Local.of("parts", GROUP * widestSum(loop));
    Value me = ask(BuiltIn.GET_LOCAL_ID);
    IntStream.range(0, device.runsInLockStep() ? sums.size() : 0)
        .forEach(
            i -> {
              Function<Value, MemoryAccess.Place> slot =
                  member ->
                      MemoryAccess.Place.of(
                          shared, member.times(Storage.bytes(typeOf(i))), typeOf(i));
              Builder.Register width = out.register("width", ask(BuiltIn.GET_LOCAL_SIZE));
              out.repeat(
                  () -> {
                    Value half = width.get().apply(Operator.SHIFT_RIGHT, 1);
                    width.set(half);
                    out.store(slot.apply(me), sums.get(i).get());
                    out.barrier();
                    out.when(
                        me.lessThan(half),
                        () -> gather(i, out.load(typeOf(i), slot.apply(me.plus(half)))));
                    out.barrier();
                    return half.apply(Operator.GREATER, 1);
                  });
            });
  }

  private Kernel finish() {
    Value me = ask(BuiltIn.GET_LOCAL_ID);
    IntStream.range(0, sums.size())
        .forEach(
            i ->
                out.count(
                    me,
                    Sweep.Role.PARTIAL_COUNT.value(),
                    ask(BuiltIn.GET_LOCAL_SIZE),
                    group -> gather(i, out.load(typeOf(i), partial(i, group)))));
    combine();
    Copier copier = new Copier(out);
    IntStream.range(0, sums.size())
        .forEach(i -> copier.bind(loop.sums().get(i).total(), sums.get(i).get()));
    out.when(me.equalTo(0), () -> copier.copy(loop.finish()));
    return new Kernel(Sweep.FINISH, 0, Slice.visible(out.effects()));
  }
}
