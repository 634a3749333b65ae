package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A run of fused stages under the scheduler, launched on as many iterations as its rings allow at a
 * time.
 */
final class Segment {

  final StageLaunch.Group group;
  private final ChannelState machine;
  private final FusedRun run;
  private final DeviceProgram program;
  private final @Nullable Memory partials;
  private long done;

  /** Whether its latest batch was as long as one may be. */
  boolean ranLong;

  Segment(ChannelState machine, StageLaunch.Group group, FusedRun run, DeviceProgram program) {
    this.machine = machine;
    this.group = group;
    this.run = run;
    this.program = program;
    boolean onHost = machine.context.device().runsOnHost();
    for (FusedRun.Port port : run.boundaries) {
      Ring ring = ring(port);
      long count = port.step().calls(port.end());
      long wanted =
          Math.min(
              (onHost ? 1L << 20 : 64L << 20)
                  / ring.elementBytes
                  / Long.highestOneBit(run.boundaries.size()),
              run.moved(port, Math.min(run.end(), 1L << 30)));
      if (port.step().loop().looksBack(port.end())) {
        ring.remember(Math.min(port.step().bounds().depth(), port.step().iterations()) * count);
      }
      // It holds one iteration of its writer and one of its reader, whichever moves more.
      ring.resize(
          Math.max(ring.capacity(), Math.max(2 * count, wanted)), machine.arena, machine.queue());
    }
    partials = run.partialBytes() == 0 ? null : machine.pool.take(run.partialBytes());
  }

  private Ring ring(FusedRun.Port port) {
    return machine.rings.get(port.ring());
  }

  boolean hasEnded() {
    return done == run.end();
  }

  boolean isEndless() {
    return run.total == Long.MAX_VALUE;
  }

  private boolean allows(FusedRun.Port port, long batch) {
    return run.moved(port, done + batch) - run.moved(port, done)
        <= (port.end().writes() ? ring(port).room() : ring(port).fill());
  }

  private long batch() {
    long low = 0;
    long high = Math.min(run.end() - done, run.largestBatch);
    for (long tried = high; low < high; tried = (low + high + 1) / 2) {
      long size = tried;
      if (run.boundaries.stream().allMatch(port -> allows(port, size))) {
        low = tried;
      } else {
        high = tried - 1;
      }
    }
    return low;
  }

  /** Launches one batch, and returns whether there was one. */
  boolean advance() {
    if (hasEnded() || blocked().isPresent()) {
      return false;
    }
    long next = done + batch();
    List<KernelValue> values =
        run.values(
            machine.arena.memory(machine.queue()),
            partials == null ? KernelValue.Null.POINTER : partials,
            port -> {
              Ring ring = ring(port);
              return LongStream.of(
                  ring.layout().base(),
                  ring.layout().slots() - 1,
                  (port.end().writes() ? ring.written() : ring.read()) - run.moved(port, done));
            });
    run.launch(program, machine.queue(), values, done, next, CommandQueue.Link.NONE);
    run.boundaries.forEach(
        port ->
            ring(port).advance(port.end().writes(), run.moved(port, next) - run.moved(port, done)));
    run.vanished.forEach(
        port ->
            Stream.of(false, true)
                .forEach(
                    writes ->
                        ring(port).advance(writes, run.moved(port, next) - run.moved(port, done))));
    ranLong = next - done == run.largestBatch;
    done = next;
    return true;
  }

  private Optional<FusedRun.Port> blocked() {
    return run.boundaries.stream().filter(port -> !allows(port, 1)).findFirst();
  }

  StageInstance.Wait waiting() {
    FusedRun.Port stop = hasEnded() ? null : blocked().orElse(null);
    if (stop == null) {
      return new StageInstance.Wait(
          hasEnded() ? Suspension.ENDED : Suspension.FUEL,
          0,
          Position.GENERATED,
          run.steps.get(0).kernel());
    }
    return new StageInstance.Wait(
        stop.end().writes() ? Suspension.FULL : Suspension.EMPTY,
        stop.ring(),
        stop.step().rate(stop.end()).at(),
        stop.step().kernel());
  }

  void release() {
    if (partials != null) {
      machine.settle();
      machine.pool.give(partials);
    }
  }
}
