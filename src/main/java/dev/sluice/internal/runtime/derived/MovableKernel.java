package dev.sluice.internal.runtime.derived;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.derived.WholeRange;
import dev.sluice.internal.concurrent.RecentlyUsed;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The form of a kernel that takes its range as an argument; see {@link WholeRange}. It is built at
 * its first use. Thread-safe.
 */
public final class MovableKernel {

  /**
   * The group that padded ranges run with. It is long enough to vectorise, and wastes little of a
   * row.
   */
  private static final long ROW = 64;

  /** So many groups for each core share uneven work well enough. */
  private static final int GROUPS_PER_UNIT = 4;

  /**
   * Padding slows a light kernel by up to a third, so a size that comes this often is worth its own
   * compilation.
   */
  private static final int PADDED_LAUNCHES = 1000;

  private static final int MOST_SIZES = 4096;
  private static final BiPredicate<Unit, Routine> IGNORES_GROUPS = WholeRange::ignoresGroups;

  private final DerivedKernel form;
  private final Device device;

  /** The sizes of the first range, which the driver has chosen a group for. */
  private final AtomicReference<@Nullable List<Long>> firstSizes = new AtomicReference<>();

  private final Map<List<Long>, AtomicInteger> launchesLeft = RecentlyUsed.map(MOST_SIZES);

  MovableKernel(DerivedKernel base, Device device) {
    form = base.then(WholeRange::of);
    this.device = device;
  }

  public boolean ignoresGroups() {
    return form.existsWith(IGNORES_GROUPS);
  }

  public Optional<DeviceKernel> compiled() {
    return form.compiled();
  }

  /** The padded form of a range, and how often ranges of its size may still use it. */
  public record Padding(Range range, DeviceKernel kernel, AtomicInteger launchesLeft) {
    public boolean use() {
      return launchesLeft.get() > 0 && launchesLeft.getAndDecrement() > 0;
    }
  }

  /**
   * Returns a padding for a range if the driver would otherwise compile the kernel again, for the
   * group that it chose.
   */
  public @Nullable Padding paddingFor(Range range) {
    if (!device.compilesForEachGroupSize()
        || !range.group().isEmpty()
        || firstSizes.compareAndSet(null, range.global())
        || range.global().equals(firstSizes.get())
        || !ignoresGroups()) {
      return null;
    }

    return new Padding(
        padded(range),
        compiled().orElseThrow(),
        launchesLeft.computeIfAbsent(range.global(), key -> new AtomicInteger(PADDED_LAUNCHES)));
  }

  /**
   * Returns a range that covers this one with one of three groups: a row, a column, or one
   * work-item.
   */
  public Range padded(Range range) {
    List<Long> sizes = new ArrayList<>(range.global());
    List<Long> group = new ArrayList<>(Collections.nCopies(sizes.size(), 1L));
    long length = Math.min(ROW, compiled().orElseThrow().maxGroupSize());
    int along = range.size(0) >= length / 2 ? 0 : 1;
    if (range.size(along) >= length / 2
        && along < sizes.size()
        && range.items() >= length * GROUPS_PER_UNIT * device.computeUnits()) {
      group.set(along, length);
      sizes.set(along, (range.size(along) + length - 1) / length * length);
    }
    return new Range(sizes, group, range.offset());
  }

  /** Returns the argument that tells the kernel its range. */
  public static KernelValue argument(Range whole) {
    ByteBuffer bytes = ByteBuffer.allocate(8 * Long.BYTES);
    bytes.order(ByteOrder.nativeOrder());
    for (int d = 0; d < 3; d++) {
      bytes.putLong(d * Long.BYTES, whole.size(d)).putLong((3 + d) * Long.BYTES, whole.start(d));
    }
    return new KernelValue.Bytes(bytes.array());
  }
}
