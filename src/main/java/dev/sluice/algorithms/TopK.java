package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UINT;
import static dev.sluice.type.ElementType.ULONG;
import static dev.sluice.type.ElementType.ULONG2;

import dev.sluice.DeviceBuffer;
import dev.sluice.LocalMemory;
import dev.sluice.Program;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.List;

/**
 * Finds the first k elements of a sort without sorting. One pass deals the elements into columns,
 * and notes the leader of each. The first k elements all lie in the columns of the first k leaders,
 * so only those are read again. There are about sqrt(k * count) columns, and as many elements in k
 * of them.
 */
final class TopK {
  private static final int ITEMS = 16;

  /** The work-items for each compute unit that keep a GPU's memory busy. */
  private static final long BUSY_ITEMS = 1024;

  private static final long MOST_LOCAL_BYTES = 32 << 10;

  /** Where k is too large for local memory, so many sorted runs are merged at a time. */
  private static final int FAN = 8;

  private final Job job;
  private final Code code = new Code();
  private final long k;
  private final long count;
  private final Tiling tiling;
  private final Program program;
  private final ElementType<?> entry;

  private TopK(Job job, Expression scores, SortOrder order, ElementType<?> type, long k) {
    this.job = job;
    this.k = k;
    count = Expression.count(scores);
    Job.requireCountable(count);
    if (k > count) {
      throw new UsageException("cannot take the top " + k + " of " + count + " element(s)");
    }
    entry = Keys.define(code, Code.computed(type), order).bytes() == 8 ? ULONG2 : ULONG;
    code.output(type).define("AS_KEY", "as_" + Kernels.word(Code.computed(type).bytes()));
    new Formula(job, code, scores, count).value("VALUE", type);
    Tiling.Built built = Tiling.widest(job, code, ITEMS, 1, "tiles.cl", "keys.cl", "top.cl");
    tiling = built.tiling();
    program = built.program();
  }

  static void find(
      Job job,
      Expression scores,
      SortOrder order,
      DeviceBuffer<?> values,
      DeviceBuffer<int[]> indexes) {
    Job.requireSize("the buffer of indexes", indexes, values.size());
    if (indexes.type().width() != 1) {
      throw new UsageException("the indexes are int or uint, and not " + indexes.type());
    }
    DeviceBuffer<?> outValues = job.target(values, false);
    DeviceBuffer<int[]> outIndexes = job.target(indexes, false);
    TopK top = new TopK(job, scores, order, values.type(), values.size());
    if (top.k > 0) {
      top.run("results", top.k, top.k, top.winners(), outValues, outIndexes.as(UINT));
    }
  }

  private DeviceBuffer<?> winners() {
    long columns = columns();
    long rows = (count + columns - 1) / columns;
    // The last group of a sift pads its run.
    long room = Math.max(columns, k * rows) + MOST_LOCAL_BYTES / entry.bytes();
    DeviceBuffer<?> leaders = job.spare(entry, room);
    run("leaders", columns, count, columns, rows, leaders);
    DeviceBuffer<?> spare = job.spare(entry, room);
    boolean moved = first(leaders, columns, spare);
    DeviceBuffer<?> best = moved ? spare : leaders;
    // A work-item on a CPU does not note which row leads.
    if (rows == 1 || (k == 1 && tiling.side() > 1)) {
      return best;
    }
    DeviceBuffer<?> candidates = moved ? leaders : spare;
    run("members", tiling.side() == 1 ? k : k * rows, count, columns, rows, k, best, candidates);
    return first(candidates, k * rows, best) ? best : candidates;
  }

  private long columns() {
    long rows = (long) Math.sqrt((double) count / (double) k);
    long balanced = (count + rows - 1) / rows;
    if (tiling.side() == 1) {
      return balanced;
    }
    long wanted =
        Math.max(balanced, Math.min(count / ITEMS, BUSY_ITEMS * job.cl.device().computeUnits()));
    return Math.min(count, (wanted + tiling.group() - 1) / tiling.group() * tiling.group());
  }

  /**
   * Puts the first k of so many entries at the start of one of two buffers, in their order, and
   * returns whether that is the spare one.
   */
  private boolean first(DeviceBuffer<?> entries, long given, DeviceBuffer<?> spare) {
    long size = given;
    if (tiling.side() == 1) {
      run("select_first", 1, size, k, entries);
      return false;
    }
    List<DeviceBuffer<?>> buffers = List.of(entries, spare);
    long widest =
        Long.highestOneBit(
            Math.min(MOST_LOCAL_BYTES, job.cl.device().localMemoryBytes() * 3 / 4) / entry.bytes());
    int from = 0;
    for (long length = 1; length < size; from = 1 - from) {
      if (length == 1 || 2 * k <= widest) {
        long width = Math.min(widest, 2 * Long.highestOneBit(size - 1));
        long kept = Math.min(width, Long.highestOneBit(2 * k - 1));
        long groups = (size + width - 1) / width;
        run(
            "sift",
            groups * tiling.group(),
            size,
            width,
            length,
            kept,
            LocalMemory.elements(width),
            buffers.get(from),
            buffers.get(1 - from));
        size = groups * kept;
        length = kept;
      } else {
        long team = length * FAN;
        long kept = Math.min(k, team);
        run("merge", size, size, length, FAN, kept, buffers.get(from), buffers.get(1 - from));
        size = size / team * kept + Math.min(kept, size % team);
        length = kept;
      }
    }
    return from == 1;
  }

  private void run(String kernel, long items, Object... own) {
    job.add(tiling.overItems(program.kernel(kernel).args(code.arguments(own)), items));
  }
}
