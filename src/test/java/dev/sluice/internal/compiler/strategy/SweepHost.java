package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.interpreter.Environment;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Plays the host of a sweep's kernels, which the interpreter runs. */
final class SweepHost {
  private static final int GROUPS = 3;

  private final Sweep sweep;
  private final List<Launched> stages;
  private final Machine machine;
  private final ByteBuffer partials;
  private final long items;

  /** Where a ring lies, and the slot of its first element. */
  private record Slots(long base, long count, long first) {}

  /** Takes all stages of the launch, by their numbers. */
  private SweepHost(
      Sweep sweep, IntFunction<Launched> all, StageForms forms, Machine machine, Random random) {
    this.sweep = sweep;
    this.machine = machine;
    stages = sweep.stages().stream().map(all::apply).toList();
    partials =
        Machine.memory(sweep.partialBytes() * (sweep.groupItems() > 0 ? sweep.steps() : GROUPS));
    items =
        sweep.groupItems() > 0
            ? sweep.groupItems()
            : forms.passes.device.runsInLockStep() ? 1 << random.nextInt(3) : 1;
  }

  /** Runs all steps in two batches, on the machine's channels. */
  static void run(
      Sweep sweep, IntFunction<Launched> stages, StageForms forms, Machine machine, Random random) {
    // Threads are promised that their steady steps stay in one lap.
    Rings rings =
        new Rings(
            sweep.rings().stream().map(Sweep.Ring::port).toList(),
            sweep.rings().stream()
                .map(ring -> stages.apply(ring.stage()).stage().ring(ring.port(), forms.channels))
                .map(number -> machine.ring(number.orElseThrow()))
                .toList(),
            ring -> sweep.rings().get(ring).moved(sweep.end()),
            forms.passes.device.runsInLockStep() ? random : null);
    List<Slots> slots =
        IntStream.range(0, sweep.rings().size())
            .mapToObj(i -> new Slots(rings.base[i], rings.slots[i], rings.first[i]))
            .toList();
    SweepHost host = new SweepHost(sweep, stages, forms, machine, random);
    long middle = 1 + random.nextLong(sweep.steps());
    host.launch(0, middle, true, rings.memory, slots);
    host.launch(middle, sweep.end(), true, rings.memory, slots);
    IntStream.range(0, slots.size())
        .forEach(ring -> rings.advance(ring, sweep.rings().get(ring).moved(sweep.end())));
  }

  /** Runs the batches of a chain. */
  static void run(
      Chain chain, IntFunction<Launched> stages, StageForms forms, Machine machine, Random random) {
    ByteBuffer scratch = Machine.memory(chain.bytes());
    random.nextBytes(scratch.array());
    List<SweepHost> hosts =
        chain.links().stream()
            .map(link -> new SweepHost(link.part().sweep(), stages, forms, machine, random))
            .toList();
    for (Chain.Batch batch : chain.batches()) {
      List<Slots> slots =
          chain.links().get(batch.link()).rings().stream()
              .map(own -> new Slots(own.base(), own.count(), 0))
              .toList();
      hosts
          .get(batch.link())
          .launch(
              batch.from(),
              batch.to(),
              slots.isEmpty() || forms.passes.device.runsInLockStep(),
              scratch,
              slots);
    }
  }

  private void launch(long from, long to, boolean isSteady, ByteBuffer rings, List<Slots> slots) {
    for (long first = from; first < to; first = sweep.endOfPhase(first)) {
      launchInPhase(first, Math.min(to, sweep.endOfPhase(first)), isSteady, rings, slots);
    }
  }

  private void launchInPhase(
      long from, long to, boolean isSteady, ByteBuffer rings, List<Slots> slots) {
    long last = Math.min(to, sweep.steps());
    Environment host =
        machine.new View(stages) {
          @Override
          public long[] input(Input input) {
            return !(input instanceof Input.Supplied supplied)
                ? super.input(input)
                : new long[] {
                  switch ((Sweep.Role) supplied.role()) {
                    case FROM -> from;
                    case TO -> last;
                    case STEADY_FROM -> isSteady ? sweep.steady().least() : last;
                    case STEADY_TO -> Math.min(last, sweep.steady().most() + 1);
                    case BASE -> slots.get(supplied.number()).base;
                    case MASK -> slots.get(supplied.number()).count - 1;
                    case ORIGIN -> slots.get(supplied.number()).first;
                    default -> GROUPS;
                  }
                };
          }

          @Override
          public ByteBuffer memory(Storage storage) {
            return !(storage instanceof Storage.Supplied supplied)
                ? super.memory(storage)
                : supplied.role() == Sweep.Role.RING ? rings : partials;
          }
        };
    if (from < last) {
      Machine.launch(
          sweep.kernels().get(0), host, sweep.groupItems() > 0 ? last - from : GROUPS, items, 1);
    }
    if (to > last && from < to) {
      Machine.launch(sweep.kernels().get(1), host, 1, items, 1);
    }
  }
}
