package dev.sluice.internal.dataflow;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.analysis.ChannelCall;
import dev.sluice.internal.analysis.ParallelLoop;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.lang.Position;
import dev.sluice.internal.lower.ParallelStages;
import dev.sluice.internal.lower.Suspension;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A run of fused parallel stages, launched on as many iterations as its rings allow at a time. */
final class Segment {
  private static final long GROUP_SIZE = 256;

  /** More than one iteration of a writer and one of a reader can move. */
  private static final long SMALLEST_RING = 8_192;

  /** The end of a ring that does not vanish. */
  private record Boundary(ParallelPlan.Step step, ParallelLoop.End end, Ring ring, long count) {
    long allows() {
      return (end.writes() ? ring.room() : ring.fill()) / count;
    }
  }

  final Ticket.Group group;
  private final Machine machine;
  private final List<ParallelPlan.Step> steps;
  private final DeviceKernel kernel;
  private final List<Boundary> boundaries = new ArrayList<>();
  private final Map<Ring, Integer> vanished = new HashMap<>();
  private final long total;
  private final long largestBatch;
  private long done;

  Segment(Machine machine, Ticket.Group group, List<ParallelPlan.Step> steps, DeviceKernel kernel) {
    this.machine = machine;
    this.group = group;
    this.steps = steps;
    this.kernel = kernel;
    long iterations = steps.stream().mapToLong(ParallelPlan.Step::iterations).max().orElseThrow();
    total = iterations < 0 ? Long.MAX_VALUE : iterations;
    boolean onHost = machine.program.engine.context.device().runsOnHost();
    long cost = steps.stream().mapToLong(step -> step.member().loop().cost()).sum();
    largestBatch =
        Math.max(1 << 12, (onHost ? 1L << 29 : 1L << 36) / Math.max(32, cost))
            / GROUP_SIZE
            * GROUP_SIZE;
    List<ParallelStages.Member> members = steps.stream().map(ParallelPlan.Step::member).toList();
    for (ParallelPlan.Step step : steps) {
      step.member()
          .loop()
          .counts()
          .forEach(
              (end, count) -> {
                Ring ring = machine.rings.get(requireNonNull(step.member().rings().get(end)));
                if (ParallelStages.vanishes(members, ring.number)) {
                  vanished.put(ring, count);
                } else {
                  boundaries.add(new Boundary(step, end, ring, count));
                }
              });
    }
    for (Boundary boundary : boundaries) {
      long wanted =
          Math.min(
              (onHost ? 1L << 20 : 64L << 20)
                  / boundary.ring.elementBytes
                  / Long.highestOneBit(boundaries.size()),
              Math.min(total, 1L << 30) * boundary.count);
      boundary.ring.resize(
          Math.max(
              boundary.ring.capacity(),
              Math.max(Math.min(SMALLEST_RING, 4 * boundary.count), wanted)),
          machine.arena,
          machine.queue());
    }
  }

  boolean hasEnded() {
    return done == total;
  }

  /** A batch that is not the last is cut to whole groups, where it has any. */
  private long batch() {
    long most =
        Math.min(
            Math.min(total - done, largestBatch),
            boundaries.stream().mapToLong(Boundary::allows).min().orElse(Long.MAX_VALUE));
    return most == total - done || most < GROUP_SIZE ? most : most / GROUP_SIZE * GROUP_SIZE;
  }

  /** Launches one batch, and returns whether there was one. */
  boolean advance() {
    long batch = batch();
    if (batch == 0) {
      return false;
    }
    List<KernelValue> values =
        new ArrayList<>(
            List.of(
                machine.arena.memory(machine.queue()),
                KernelValue.ofLong(done),
                KernelValue.ofInt(0)));
    for (ParallelPlan.Step step : steps) {
      Launch launch = step.launch();
      List<KernelValue> own = launch == null ? List.of() : launch.values(null);
      for (int i = 0; i < own.size(); i++) {
        if (!ChannelCall.isConduit(step.member().loop().kernel().parameters().get(i).type())) {
          values.add(own.get(i));
        }
      }
      step.trips().stream().skip(1).forEach(trips -> values.add(KernelValue.ofLong(trips)));
      for (Boundary boundary : boundaries) {
        Ring ring = boundary.ring;
        if (boundary.step.kernel().equals(step.kernel())) {
          LongStream.of(
                  ring.layout().base(),
                  ring.layout().slots() - 1,
                  boundary.end.writes() ? ring.written() : ring.read())
              .forEach(word -> values.add(KernelValue.ofLong(word)));
        }
      }
    }
    // A guard against the end of the batch would keep CPUs from vectorising, so the rest runs in
    // groups of one.
    long groupSize = Math.min(GROUP_SIZE, machine.program.engine.context.device().maxGroupSize());
    long whole = batch / groupSize * groupSize;
    if (whole > 0) {
      machine
          .queue()
          .launch(kernel, values, Range.linear(whole, groupSize), CommandQueue.Link.NONE);
    }
    if (whole < batch) {
      machine
          .queue()
          .launch(
              kernel,
              values,
              new Range(List.of(batch - whole), List.of(1L), List.of(whole)),
              CommandQueue.Link.NONE);
    }
    boundaries.forEach(
        boundary -> boundary.ring.advance(boundary.end.writes(), batch * boundary.count));
    vanished.forEach(
        (ring, count) ->
            Stream.of(false, true).forEach(writes -> ring.advance(writes, batch * count)));
    done += batch;
    return true;
  }

  Seat.Wait waiting() {
    Boundary stop =
        hasEnded()
            ? null
            : boundaries.stream()
                .filter(boundary -> boundary.allows() == 0)
                .findFirst()
                .orElse(null);
    if (stop == null) {
      return new Seat.Wait(
          hasEnded() ? Suspension.ENDED : Suspension.FUEL,
          0,
          Position.GENERATED,
          steps.get(0).kernel());
    }
    return new Seat.Wait(
        stop.end.writes() ? Suspension.FULL : Suspension.EMPTY,
        stop.ring.number,
        stop.step.member().loop().placeOf(stop.end),
        stop.step.kernel());
  }
}
