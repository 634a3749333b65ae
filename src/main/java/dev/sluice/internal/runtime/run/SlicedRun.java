package dev.sluice.internal.runtime.run;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.runtime.derived.MovableKernel;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs a launch as a series of short ones, between which it can be cancelled and other work gets
 * its turn. One thread owns it.
 */
public final class SlicedRun {
  private static final double SLICE_NANOS = 4e6;
  private static final int MOST_GROWTH = 4;
  private static final long USUAL_GROUP = 64;

  private final @Nullable DeviceKernel movable;
  private final Range range;
  private final long leastGroups;

  /** The groups that have run, and those that the next slice should have. */
  private long done;

  private long wanted;

  /** Builds the kernel's sliceable form, if it has one and this is the first use. */
  public SlicedRun(Launch launch, Device device) {

    Range whole = launch.range();
    MovableKernel kernel = launch.forms().movable;
    movable =
        whole.isUniform()
            ? kernel
                .compiled()
                .filter(form -> whole.groupItems() <= form.maxGroupSize())
                .orElse(null)
            : null;
    range =
        movable == null || !whole.group().isEmpty()
            ? whole
            : kernel.ignoresGroups()
                ? kernel.padded(whole)
                : whole.grouped(Math.min(USUAL_GROUP, movable.maxGroupSize()));
    leastGroups = Math.max(1, device.computeUnits());
    wanted = leastGroups;
  }

  /**
   * Runs to the end or to a cancellation. The slices of all launches on a device take turns with
   * one permit. The launch is the one that it was made for, perhaps with a record of its own.
   */
  public void run(Launch launch, CommandQueue queue, Task task, Semaphore turns) {
    DeviceKernel kernel = movable;
    if (kernel == null) {
      // In one piece it would keep the permit for too long.
      task.checkCancelled();
      launch.enqueue(queue, Link.NONE);
      return;
    }
    List<KernelValue> values = launch.movableValues();
    while (done < range.groups()) {
      awaitTurn(task, turns);
      try {
        // The first slices are short, and a turn for each would keep a short launch waiting.
        for (long start = System.nanoTime();
            done < range.groups() && (double) (System.nanoTime() - start) < SLICE_NANOS / 2; ) {
          task.checkCancelled();
          runSlice(queue, kernel, values);
        }
      } finally {
        turns.release();
      }
    }
  }

  private void runSlice(CommandQueue queue, DeviceKernel kernel, List<KernelValue> values) {
    Range slice = range.slice(done, wanted);
    long start = System.nanoTime();
    queue.launch(kernel, values, slice, Link.NONE);
    queue.finish();
    double fitting =
        (double) slice.groups() * SLICE_NANOS / (double) Math.max(1, System.nanoTime() - start);
    wanted =
        Math.max(leastGroups, (long) Math.min(fitting, (double) MOST_GROWTH * (double) wanted));
    done += slice.groups();
  }

  private static void awaitTurn(Task task, Semaphore turns) {
    try {
      while (!turns.tryAcquire(50, TimeUnit.MILLISECONDS)) {
        task.checkCancelled();
      }
    } catch (InterruptedException e) {
      throw Deadline.interrupted(task.name());
    }
  }
}
