package dev.sluice.algorithms;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.type.ElementType;

/** Reductions and scans, tile by tile and then over the tiles' totals. */
final class Scans {
  private final Sluice cl;
  private final Tiling tiling;
  private final Program program;

  Scans(Kernels kernels, ElementType<?> type, Operator operator) {
    cl = kernels.cl;
    // An odd number of elements for each work-item avoids bank conflicts.
    int items = Math.min(15, 60 / type.bytes() | 1);
    Tiling.Built built =
        Kernels.naming(
            () -> "the operator, whose names are a and b of the type T, which is " + type,
            () ->
                Tiling.widest(
                    kernels,
                    items,
                    (items + 2L) * type.bytes(),
                    tried ->
                        kernels.program(
                            operator.source(type) + tried.defines(), "tiles.cl", "scan.cl")));
    tiling = built.tiling();
    program = built.program();
  }

  <A> Event reduce(DeviceBuffer<A> in, DeviceBuffer<A> out) {
    if (tiling.tiles(in.size()) == 1) {
      return totals(in, out);
    }
    try (DeviceBuffer<A> totals = cl.buffer(in.type(), tiling.tiles(in.size()))) {
      totals(in, totals);
      return reduce(totals, out);
    }
  }

  private <A> Event totals(DeviceBuffer<A> in, DeviceBuffer<A> out) {
    return tiling.over(program.kernel("totals").args(in, in.size(), out), in.size()).launch();
  }

  <A> Event scan(DeviceBuffer<A> in, DeviceBuffer<A> out, boolean inclusive) {
    KernelCall scan =
        tiling.over(program.kernel("scan").args(in, in.size(), in, inclusive, out), in.size());
    if (tiling.tiles(in.size()) == 1) {
      return scan.launch();
    }
    try (DeviceBuffer<A> starts = cl.buffer(in.type(), tiling.tiles(in.size()))) {
      totals(in, starts);
      scan(starts, starts, false);
      return scan.arg("starts", starts).launch();
    }
  }
}
