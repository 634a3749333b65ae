package dev.sluice.internal.memory;

import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.call.HostMemory;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.order.lock.Deadline;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Moves data between Java and the device, as tasks. Thread-safe. */
public final class Transfers {
  /** Up to this size, a transfer is one command on a private copy. */
  private static final int SMALL_BYTES = 1 << 20;

  private static final int SNAPSHOT_BYTES = 256 << 20;

  private final Context context;
  private final Order order;
  private final BulkCopy bulk;
  private final Mappings mappings;
  private final PendingCopies pending;

  public Transfers(Context context, Order order) {
    this.context = context;
    this.order = order;
    bulk = new BulkCopy(context, order.threads());
    mappings = new Mappings(context, order, bulk);
    pending = new PendingCopies(order);
  }

  public Mappings mappings() {
    return mappings;
  }

  /**
   * Has taken the data when it returns. It waits for earlier commands only while the copies of too
   * much data are pending.
   */
  public void write(Region region, HostData data) {
    data.validate();
    requireOpen(region);
    if (region.bytes() > SMALL_BYTES && !data.isConfined(order.threads())) {
      Route whole = region.route(Access.Mode.OVERWRITE);
      if (!order.isBusy(whole.access())) {
        inBulk("a write", whole, data);
        return;
      }
    }
    pending.awaitRoom(region);
    long step = (long) SNAPSHOT_BYTES / data.grain() * data.grain();
    for (long done = 0; done < region.bytes(); done += step) {
      Region part = region.part(done, Math.min(step, region.bytes() - done));
      Route route = part.route(Access.Mode.OVERWRITE);
      HostMemory copy = new HostMemory((int) part.bytes());
      data.encode(done, copy.bytes());
      Task task =
          submit(
              copy,
              new Task(
                      "a write",
                      List.of(route.access()),
                      part.memory().isPinned()
                          ? (Work.OnHost) own -> part.pinned().put(copy.bytes())
                          : (Work.OnDevice)
                              (queue, link) ->
                                  queue.write(route.memory(), route.offset(), copy.bytes(), link))
                  .moving(part.bytes()));
      pending.add(task, part.bytes(), copy::close);
    }
  }

  /** Waits for what writes the region, and for no more. */
  public void read(Region region, HostData data) {
    requireOpen(region);
    Route route = region.route(Access.Mode.READ);
    boolean isBulk = region.bytes() > SMALL_BYTES || region.memory().isPinned();
    if (isBulk && !data.isConfined(order.threads())) {
      inBulk("a read", route, data);
    } else if (region.memory().isPinned()) {
      order.inTurn(
          "a read",
          region.access(Access.Mode.READ),
          () -> {
            data.decode(0, region.pinned());
            return true;
          });
    } else if (region.bytes() > 0) {
      HostMemory copy = new HostMemory((int) region.bytes());
      Task task =
          submit(
              copy,
              new Task(
                      "a read",
                      List.of(route.access()),
                      (Work.OnDevice)
                          (queue, link) ->
                              queue.read(route.memory(), route.offset(), copy.bytes(), link))
                  .moving(region.bytes()));
      try {
        order.await(List.of(task), order.deadline());
        data.decode(0, copy.bytes());
      } finally {
        order.whenEnded(task, copy::close);
      }
    }
  }

  /** Starts a read. The data is complete when the future is. */
  public CompletableFuture<Void> readLater(Region region, HostData data) {
    return order.future(List.of(startRead(region, data)));
  }

  private Task startRead(Region region, HostData data) {
    requireOpen(region);
    return order.submit(
        bulkTask("a read", region.route(Access.Mode.READ), data, new ReentrantReadWriteLock()));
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

  private Task bulkTask(String name, Route route, HostData data, ReadWriteLock touching) {
    Access access = route.access();
    return new Task(
            name,
            List.of(access),
            (Work.OnHost)
                task ->
                    bulk.run(
                        route,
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
                        }))
        .moving(route.region().bytes());
  }

  private void inBulk(String name, Route route, HostData data) {
    ReadWriteLock touching = new ReentrantReadWriteLock();
    List<Task> task = List.of(order.submit(bulkTask(name, route, data, touching)));
    try {
      // A write that stopped half-way would spoil the buffer.
      if (route.access().mode().writes()) {
        order.awaitThroughInterrupts(task.get(0), order.deadline());
      } else {
        order.await(task, order.deadline());
      }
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

  /**
   * Copies from another device. Each side takes its turn on its own device, so the source is free
   * as soon as it has been read.
   */
  public Task receive(Transfers source, Region from, Region to) {
    pending.awaitRoom(to);
    Relay relay = new Relay(from.bytes());
    Task read = source.startRead(from, relay);
    source.order.whenEnded(read, relay::leave);
    CountDownLatch arrived = new CountDownLatch(1);
    source.order.whenEnded(read, arrived::countDown);
    Work.OnHost write =
        task -> {
          awaitOrCancel(arrived, task);
          RuntimeException failure = read.failure();
          if (failure != null) {
            throw failure;
          }
          bulk.run(to.direct(Access.Mode.OVERWRITE), relay.grain(), true, relay::encode);
        };
    try {
      Task task =
          order.submit(
              new Task(
                      "a copy from " + source.context.device().name(),
                      List.of(to.access(Access.Mode.OVERWRITE)),
                      write)
                  .moving(to.bytes())
                  .openEnded(read.isBehindOpenEnded()));
      pending.add(task, to.bytes(), relay::leave);
      return task;
    } catch (RuntimeException e) {
      relay.leave();
      throw e;
    }
  }

  private static void awaitOrCancel(CountDownLatch latch, Task task) {
    try {
      while (!latch.await(50, TimeUnit.MILLISECONDS)) {
        task.checkCancelled();
      }
    } catch (InterruptedException e) {
      throw Deadline.interrupted(task.name());
    }
  }
}
