package dev.sluice.algorithms;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.LocalMemory;
import dev.sluice.error.UsageException;
import dev.sluice.type.DeviceInfo;
import dev.sluice.type.ElementType;

/** Adds a weight to one bin for each index. */
final class Histogram {
  private static final int ITEMS = 16;
  private static final long MOST_LOCAL_BYTES = 32 << 10;

  /** With a copy for each bank of local memory, neighbouring work-items never meet. */
  private static final int MOST_COPIES = 32;

  private static final int MOST_ROWS = 256;

  private Histogram() {}

  static void tally(Job job, Expression bin, Expression weight, DeviceBuffer<?> target) {
    ElementType<?> type = target.type();
    if (type.width() != 1
        || !type.fields().isEmpty()
        || type.bytes() < 4
        || target.size() > Integer.MAX_VALUE) {
      throw new UsageException(
          "a histogram has fewer than 2^31 bins of int, long, float, double or their unsigned kin,"
              + " but this is "
              + target);
    }
    long count = Expression.count(bin, weight);
    long bins = target.size();
    DeviceBuffer<?> out = job.target(target, false);
    Code code = new Code().define("T", type).define("WIDE_SUMS", type.bytes() == 8 ? 1 : 0);
    new Formula(job, code, bin, count).index("BIN", type);
    new Formula(job, code, weight, count).value("WEIGHT", type);
    DeviceInfo device = job.cl.device();
    long room = Math.min(MOST_LOCAL_BYTES, device.localMemoryBytes() * 3 / 4);
    long copies =
        Math.min(MOST_COPIES, Long.highestOneBit(room / type.bytes() / Math.max(1, bins)));
    code.define("IN_LOCAL", copies > 0 ? 1 : 0);
    Tiling.Built built =
        type.bytes() == 4 || device.extensions().contains("cl_khr_int64_base_atomics")
            ? Tiling.widest(job, code, ITEMS, 1, "tiles.cl", "histogram.cl")
            : Tiling.serial(job, code, "tiles.cl", "histogram.cl");
    Tiling tiling = built.tiling();
    KernelCall tally = built.program().kernel("tally");
    if (bins == 0) {
      return;
    }
    if (tiling.side() > 1) {
      KernelCall call =
          tally
              .args(
                  code.arguments(
                      count, bins, copies, LocalMemory.elements(Math.max(1, bins * copies)), out))
              .over(tiling.striding(count, device) * tiling.group());
      job.add(job.cl.sequence(job.cl.fill(out, 0), call));
      return;
    }
    long rows = Math.max(1, Math.min(Math.min(MOST_ROWS, tiling.tiles(count)), count / bins / 4));
    DeviceBuffer<?> table = rows == 1 ? out : job.spare(type, rows * bins);
    job.add(tally.args(code.arguments(count, bins, table)).over(rows));
    if (rows > 1) {
      job.add(tiling.over(built.program().kernel("add_rows").args(bins, rows, table, out), bins));
    }
  }
}
