package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.fuse.FusedKernels;
import dev.sluice.internal.compiler.fuse.Member;
import dev.sluice.internal.compiler.loop.End;
import dev.sluice.internal.compiler.loop.Iterations;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A run of fused stages for one launch: what its kernels take, and what its iterations move. The
 * code after the loops counts as one more iteration. Immutable.
 */
public final class FusedRun {
  private static final long GROUP_SIZE = 256;
  private static final long ITERATIONS_OF_A_GPU_ITEM = 8;
  private static final long MOST_GPU_PARTIALS = 1 << 19;
  private static final long LEAST_COST_OF_A_CPU_ITEM = 1 << 17;
  private static final long HEAVY_COST = 1 << 12;
  private static final long HEAVY_GROUP_SIZE = 32;
  private static final long FOLDED_AT_ONCE = 64;

  /** One end of a ring. */
  record Port(Step step, End end, int ring) {}

  /** All that its kernels' source depends on. */
  record Form(List<Member> members, boolean narrow) {}

  private static final long MOST_NARROW = 1 << 30;

  public final List<Step> steps;

  /** The ends whose other end is outside the run, and the writing ends of the rings that vanish. */
  final List<Port> boundaries = new ArrayList<>();

  final List<Port> vanished = new ArrayList<>();

  /** The iterations of the loop, which has no end if all its stages are autorun kernels. */
  final long total;

  private final boolean hasEpilogue;

  /** The most iterations of one launch, so that a cancellation is seen in time. */
  final long largestBatch;

  private final Device device;
  private final long cost;
  private final long entryBytes;
  private final long group;

  FusedRun(List<Step> steps, Device device) {
    this.steps = steps;
    this.device = device;
    long iterations = Fusion.iterations(steps, null);
    total = iterations < 0 ? Long.MAX_VALUE : iterations;
    hasEpilogue = steps.stream().anyMatch(step -> step.loop().hasEpilogue());
    cost = steps.stream().mapToLong(Step::cost).sum();
    largestBatch =
        Math.max(
            device.runsOnHost() ? 16L * device.computeUnits() : 1 << 12,
            (device.runsOnHost() ? 1L << 33 : 1L << 39) / Math.max(32, cost));
    entryBytes =
        FusedKernels.partialBytes(
            steps.stream().flatMap(step -> step.loop().reductions().stream()).toList());
    // Few heavy iterations reach all of a GPU only in small groups.
    boolean few = cost > HEAVY_COST && total < GROUP_SIZE * device.computeUnits();
    group =
        device.runsOnHost()
            ? 1
            : Math.min(few ? HEAVY_GROUP_SIZE : GROUP_SIZE, device.maxGroupSize());
    for (Step step : steps) {
      step.member()
          .rings()
          .forEach(
              (end, ring) -> {
                if (!Member.vanishes(members(), ring)) {
                  boundaries.add(new Port(step, end, ring));
                } else if (end.writes()) {
                  vanished.add(new Port(step, end, ring));
                }
              });
    }
  }

  Form form() {
    return new Form(
        members(),
        total <= MOST_NARROW
            && steps.stream()
                .allMatch(
                    step ->
                        step.bounds().depth() <= MOST_NARROW && step.iterations() <= MOST_NARROW)
            && Stream.concat(boundaries.stream(), vanished.stream())
                .allMatch(port -> moved(port, total) <= MOST_NARROW));
  }

  private List<Member> members() {
    return steps.stream().map(Step::member).toList();
  }

  long end() {
    return hasEpilogue ? total + 1 : total;
  }

  /** Returns the elements that an end has moved after so many iterations. */
  long moved(Port port, long done) {
    long count = port.step.calls(port.end);
    Member member = port.step.member();
    if (member.isPulled()) {
      return done < total
          ? 0
          : count
              * steps.stream()
                  .filter(step -> step.member().pulledBy() == member.pulledBy())
                  .mapToLong(Step::iterations)
                  .max()
                  .orElseThrow();
    }
    return port.step.loop().lastWrites().containsKey(port.end)
        ? (done > total ? count : 0)
        : count * port.step.active(port.end).among(own(port.step, Math.min(done, total)));
  }

  private long own(Step step, long done) {
    Member.Pace pace = step.member().pace();
    return pace == null ? done : writer(pace).active(pace.end()).among(own(writer(pace), done));
  }

  private Step writer(Member.Pace pace) {
    return steps.stream()
        .filter(step -> step.kernel().equals(pace.kernel()))
        .findFirst()
        .orElseThrow();
  }

  /**
   * With reductions, every batch has the same work-items, as each has its entry among the partial
   * results.
   */
  private long items(long batch) {
    long iterations = entryBytes > 0 ? Math.min(total, largestBatch) : batch;
    long wanted =
        device.runsOnHost()
            ? Math.min(
                16L * device.computeUnits(),
                iterations / (LEAST_COST_OF_A_CPU_ITEM / Math.max(64, cost) + 1) + 2)
            : Math.min(
                entryBytes > 0 ? MOST_GPU_PARTIALS : 1L << 30,
                Math.max(
                    Math.min(iterations, GROUP_SIZE * device.computeUnits()),
                    iterations / ITERATIONS_OF_A_GPU_ITEM));
    return Layout.roundUp(Math.max(1, wanted), group);
  }

  private long entries() {
    return Layout.roundUp(items(0), Layout.LARGEST_ALIGNMENT);
  }

  long partialBytes() {
    return entryBytes * entries();
  }

  /**
   * Returns the kernels' arguments, with no iterations chosen yet.
   *
   * @param rings gives the base, the mask and the first position of a boundary
   */
  List<KernelValue> values(
      KernelValue arena, KernelValue partials, Function<Port, LongStream> rings) {
    long warm =
        steps.stream()
            .filter(step -> step.member().pace() == null)
            .mapToLong(step -> step.bounds().depth())
            .max()
            .orElse(0);
    long cool = total;
    for (Step step : steps) {
      Member.Pace pace = step.member().pace();
      if (pace != null && FusedKernels.holdsWhenSteady(members(), pace)) {
        Iterations active = writer(pace).active(pace.end());
        warm = Math.max(warm, Math.min(total, active.firsts().get(0)));
        cool = Math.min(cool, active.firsts().get(0) + active.count());
      }
    }
    List<KernelValue> values =
        new ArrayList<>(
            List.of(arena, partials, KernelValue.ofLong(entries()), KernelValue.ofInt(0)));
    LongConsumer word = number -> values.add(KernelValue.ofLong(number));
    LongStream.of(0, 0, warm, cool).forEach(word);
    for (Step step : steps) {
      Launch launch = step.launch();
      List<KernelValue> own = launch == null ? List.of() : launch.values(null);
      IntStream.range(0, own.size())
          .filter(i -> !ChannelCall.isConduit(step.loop().kernel().parameters().get(i).type()))
          .forEach(i -> values.add(own.get(i)));
      step.bounds().all().trips().forEach(word::accept);
      word.accept(step.bounds().row());
      step.member()
          .rings()
          .forEach(
              (end, ring) -> {
                for (int level = 0;
                    step.rate(end).isGuarded() && level < step.active(end).trips().size();
                    level++) {
                  LongStream.of(
                          step.active(end).firsts().get(level),
                          step.active(end).extents().get(level))
                      .forEach(word);
                }
                if (!step.rate(end).isFixed()) {
                  word.accept(step.calls(end));
                }
                boundaries.stream()
                    .filter(port -> port.ring == ring)
                    .flatMapToLong(rings)
                    .forEach(word);
              });
    }
    return values;
  }

  /** Launches the iterations from one to before another, as one command for a link. */
  void launch(
      DeviceProgram program,
      CommandQueue queue,
      List<KernelValue> values,
      long from,
      long to,
      CommandQueue.Link link) {
    boolean loops = from < Math.min(to, total);
    if (loops) {
      queue.launch(
          program.kernel(FusedKernels.LOOP),
          between(values, from, Math.min(to, total)),
          Range.linear(items(Math.min(to, total) - from), group),
          link.part(true, to <= total));
    } else {
      queue.mark(link.part(true, to <= total));
    }
    if (to > total) {
      long count = total == 0 || entryBytes == 0 ? 0 : items(0);
      while (count > FOLDED_AT_ONCE) {
        long fewer = Long.highestOneBit(count / FOLDED_AT_ONCE);
        queue.launch(
            program.kernel(FusedKernels.FOLD),
            between(values, count, 0),
            Range.linear(fewer, Math.min(fewer, Long.highestOneBit(group))),
            CommandQueue.Link.NONE);
        count = fewer;
      }
      queue.launch(
          program.kernel(FusedKernels.FINISH),
          between(values, count, 0),
          Range.linear(1, 1),
          link.part(false, true));
    }
  }

  private static List<KernelValue> between(List<KernelValue> values, long from, long to) {
    List<KernelValue> all = new ArrayList<>(values);
    all.set(4, KernelValue.ofLong(from));
    all.set(5, KernelValue.ofLong(to));
    return all;
  }
}
