package dev.sluice.internal.memory;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.HostMemory;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Reads, writes, copies and fills, as tasks. Thread-safe. */
public final class Transfers {
  /** Up to this size, a transfer is one command on a private copy. */
  private static final int SMALL_BYTES = 1 << 20;

  private static final int SNAPSHOT_BYTES = 256 << 20;

  private final Order order;
  private final BulkCopy bulk;

  public Transfers(Context context, Order order) {
    this.order = order;
    bulk = new BulkCopy(context, order.threads());
  }

  /**
   * Has taken the data when it returns. It never waits for an earlier command, which might need a
   * later one.
   */
  public void write(Region region, HostData data) {
    Access access = region.access(Access.Mode.OVERWRITE);
    if (region.bytes() > SMALL_BYTES && !order.isBusy(access)) {
      inBulk("a write", region, data, access);
      return;
    }
    requireOpen(region);
    long step = (long) SNAPSHOT_BYTES / data.grain() * data.grain();
    for (long done = 0; done < region.bytes(); done += step) {
      Region part = region.part(done, Math.min(step, region.bytes() - done));
      HostMemory copy = new HostMemory((int) part.bytes());
      data.encode(done, copy.bytes());
      Task task =
          submit(
              copy,
              new Task(
                  "a write",
                  List.of(part.access(Access.Mode.OVERWRITE)),
                  (Work.OnDevice)
                      (queue, link) ->
                          queue.write(part.memory(), part.offset(), copy.bytes(), link)));
      order.whenEnded(task, copy::close);
    }
  }

  /** Waits for what writes the region, and for no more. */
  public void read(Region region, HostData data) {
    Access access = region.access(Access.Mode.READ);
    requireOpen(region);
    if (region.bytes() > SMALL_BYTES) {
      inBulk("a read", region, data, access);
    } else if (region.bytes() > 0) {
      HostMemory copy = new HostMemory((int) region.bytes());
      Task task =
          submit(
              copy,
              new Task(
                  "a read",
                  List.of(access),
                  (Work.OnDevice)
                      (queue, link) ->
                          queue.read(region.memory(), region.offset(), copy.bytes(), link)));
      try {
        order.await(List.of(task), order.deadline());
        data.decode(0, copy.bytes());
      } finally {
        order.whenEnded(task, copy::close);
      }
    }
  }

  /** Starts a read. The data is complete when the task has ended. */
  public Task startRead(Region region, HostData data) {
    return order.submit(
        bulkTask(
            "a read", region, data, region.access(Access.Mode.READ), new ReentrantReadWriteLock()));
  }

  private void requireOpen(Region region) {
    order.requireOpen();
    region.allocation().resource().requireOpen();
  }

  private Task submit(HostMemory copy, Task task) {
    try {
      return order.submit(task);
    } catch (RuntimeException e) {
      copy.close();
      throw e;
    }
  }

  private Task bulkTask(
      String name, Region region, HostData data, Access access, ReadWriteLock touching) {
    return new Task(
        name,
        List.of(access),
        (Work.OnHost)
            task ->
                bulk.run(
                    region,
                    data.grain(),
                    access.mode().writes(),
                    (offset, window) -> {
                      touching.readLock().lock();
                      try {
                        task.checkCancelled();
                        if (access.mode().writes()) {
                          data.encode(offset, window);
                        } else {
                          data.decode(offset, window);
                        }
                      } finally {
                        touching.readLock().unlock();
                      }
                    }));
  }

  private void inBulk(String name, Region region, HostData data, Access access) {
    ReadWriteLock touching = new ReentrantReadWriteLock();
    List<Task> task = List.of(order.submit(bulkTask(name, region, data, access, touching)));
    try {
      order.await(task, order.deadline());
    } catch (RuntimeException e) {
      // Nothing may touch the caller's array once the call has returned.
      order.cancel(task, " because the wait for it ended");
      touching.writeLock().lock();
      try {
        throw e;
      } finally {
        touching.writeLock().unlock();
      }
    }
  }

  public static Task zero(Region region) {
    return task(
        "a fill",
        region,
        List.of(region.access(Access.Mode.OVERWRITE)),
        (queue, link) -> queue.zero(region.memory(), region.offset(), region.bytes(), link));
  }

  /** The pattern's length is a power of two up to 128. */
  public static Task fill(Region region, byte[] pattern) {
    return task(
        "a fill",
        region,
        List.of(region.access(Access.Mode.OVERWRITE)),
        (queue, link) ->
            queue.fill(region.memory(), region.offset(), region.bytes(), pattern, link));
  }

  public static Task copy(Region from, Region to) {
    return task(
        "a copy",
        to,
        List.of(from.access(Access.Mode.READ), to.access(Access.Mode.OVERWRITE)),
        (queue, link) ->
            queue.copy(from.memory(), from.offset(), to.memory(), to.offset(), to.bytes(), link));
  }

  /** Some drivers refuse a command of no bytes. */
  private static Task task(String name, Region target, List<Access> accesses, Work.OnDevice work) {
    return new Task(
        name, accesses, target.bytes() == 0 ? (Work.OnDevice) CommandQueue::mark : work);
  }
}
