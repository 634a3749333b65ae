package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.interpreter.Environment;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Plays the host of a sweep's kernels, which the interpreter runs. */
final class SweepHost {
  private static final int GROUPS = 3;

  private SweepHost() {}

  /** Runs all steps in two batches. The first of the stages drives. */
  static void run(
      Sweep sweep,
      List<Kernel> kernels,
      List<Launched> stages,
      StageForms forms,
      Machine machine,
      Random random) {
    DeviceModel device = forms.passes.device;
    List<Port> ports = sweep.rings().stream().map(Sweep.Ring::port).toList();
    // Threads are promised that their steady steps stay in one lap.
    Rings rings =
        new Rings(
            ports,
            ports.stream()
                .map(
                    port ->
                        machine.ring(
                            stages.get(0).stage().ring(port, forms.channels).orElseThrow()))
                .toList(),
            ring -> sweep.rings().get(ring).moved(sweep.end()),
            device.runsInLockStep() ? random : null);
    ByteBuffer partials =
        Machine.memory(sweep.partialBytes() * (sweep.groupItems() > 0 ? sweep.steps() : GROUPS));
    long[] range = new long[2];
    Environment host =
        machine.new View(stages) {
          @Override
          public long[] input(Input input) {
            return !(input instanceof Input.Supplied supplied)
                ? super.input(input)
                : new long[] {
                  switch ((Sweep.Role) supplied.role()) {
                    case FROM -> range[0];
                    case TO -> range[1];
                    case STEADY_FROM -> sweep.steady().least();
                    case STEADY_TO -> Math.min(range[1], sweep.steady().most() + 1);
                    case BASE -> rings.base[supplied.number()];
                    case MASK -> rings.slots[supplied.number()] - 1;
                    case ORIGIN -> rings.first[supplied.number()];
                    default -> GROUPS;
                  }
                };
          }

          @Override
          public ByteBuffer memory(Storage storage) {
            return !(storage instanceof Storage.Supplied supplied)
                ? super.memory(storage)
                : supplied.role() == Sweep.Role.RING ? rings.memory : partials;
          }
        };
    long items =
        sweep.groupItems() > 0
            ? sweep.groupItems()
            : device.runsInLockStep() ? 1 << random.nextInt(3) : 1;
    for (long end : List.of(1 + random.nextLong(sweep.steps()), sweep.steps())) {
      range[0] = range[1];
      range[1] = end;
      if (range[0] < end) {
        Machine.launch(
            kernels.get(0), host, sweep.groupItems() > 0 ? end - range[0] : GROUPS, items, 1);
      }
    }
    kernels.stream().skip(1).forEach(finish -> Machine.launch(finish, host, 1, items, 1));
    IntStream.range(0, ports.size())
        .forEach(ring -> rings.advance(ring, sweep.rings().get(ring).moved(sweep.end())));
  }
}
