package dev.sluice.internal.runtime.pipe;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.order.lock.Workers;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Packets on the host's side of a stream, in a bounded queue between the user's threads and the one
 * that serves the device. It waits on a lock, as a monitor would pin a virtual thread.
 */
public final class HostEnd {
  private static final long SPIN_NANOS = 500_000;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final int packetBytes;
  private final long capacity;
  private final PacketQueue queue;
  private final PiecePool memory;
  private final Runnable wake;

  /** Where the host has cores to spare, one reader stays awake for a moment. */
  private final Semaphore spinner;

  /** A read of more than the capacity makes room for itself. */
  private long demand;

  private volatile boolean ended;

  /** Whether a read has met the end of the stream, and nothing has come since. */
  private volatile boolean isDrained;

  private boolean isBeingWritten;
  private int waiters;

  /** Whether a poll has got less than it asked for, and nothing has come since. */
  private boolean isPolled;

  /** Whether the device's side has packets for which there was no room. */
  private boolean isBackedUp;

  private volatile @Nullable RuntimeException failure;

  /** Why the stream ends before its time, if it does. */
  private volatile @Nullable RuntimeException cut;

  /** Holds while the device's side can neither give nor take anything more. */
  private BooleanSupplier dry = () -> false;

  /** Gives the failure of the latest native launch at the device's side, if it has failed. */
  private Supplier<@Nullable RuntimeException> launchFailure = () -> null;

  private volatile CompletableFuture<?> pump = CompletableFuture.completedFuture(true);

  /** {@code wake} tells the device's side of a change, and must not block. */
  HostEnd(int packetBytes, long capacity, PiecePool memory, boolean spins, Runnable wake) {
    spinner = new Semaphore(spins ? 1 : 0);
    this.memory = memory;
    this.packetBytes = packetBytes;
    this.capacity = capacity;
    this.wake = wake;
    queue = new PacketQueue(packetBytes);
  }

  private <T> T locked(Supplier<T> work) {
    lock.lock();
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }

  /** Makes a change under the lock, and lets all waits look again. */
  void change(Runnable change) {
    lock.lock();
    try {
      change.run();
      changed.signalAll();
    } finally {
      lock.unlock();
    }
  }

  public long count() {
    return queue.count();
  }

  public long room() {
    return locked(() -> Math.max(0, Math.max(capacity, demand) - count()));
  }

  /** Returns how many of so many packets fit. If not all do, more room wakes the device's side. */
  public long roomFor(long packets) {
    return locked(
        () -> {
          isBackedUp = packets > room();
          return Math.min(packets, room());
        });
  }

  public boolean hasEnded() {
    return ended;
  }

  boolean isDrained() {
    return isDrained;
  }

  /** Returns whether all has been read of a stream that has ended well. */
  boolean isAtEnd() {
    return locked(() -> count() == 0 && dry.getAsBoolean() && reason() == null);
  }

  public boolean isAwaited() {
    return locked(() -> waiters > 0 || isPolled);
  }

  public boolean hasFailed() {
    return failure != null;
  }

  /** Returns room for so many packets, which are in no queue yet. */
  public Packets blank(long packets) {
    return memory.take(packets, packetBytes);
  }

  public void put(Packets packets) {
    if (packets.bytes() > 0) {
      change(
          () -> {
            isDrained = false;
            isPolled = false;
            queue.add(packets);
          });
    }
  }

  /** Puts the packets that a closed end of the same channel has left before its own. */
  public void follow(HostEnd closed) {
    Packets left = closed.take(closed.count());
    change(
        () -> {
          Packets own = queue.take(count());
          queue.add(left);
          queue.add(own);
        });
  }

  ByteBuffer peek(long most) {
    return locked(() -> queue.peek(most).joined());
  }

  public Packets take(long most) {
    return locked(
        () -> {
          Packets taken = queue.take(most);
          if (taken.bytes() > 0) {
            changed.signalAll();
            wakeIfBackedUp();
          }
          return taken;
        });
  }

  private void wakeIfBackedUp() {
    if (isBackedUp) {
      wake.run();
    }
  }

  /** Queues packets in one piece, and waits while the queue is full. */
  void write(Packets packets, Deadline deadline) {
    change(
        () -> {
          while (isBeingWritten) {
            pause(deadline, () -> "another thread is writing to the pipe");
          }
          isBeingWritten = true;
          try {
            queue(packets, deadline);
          } finally {
            isBeingWritten = false;
            changed.signalAll();
          }
        });
  }

  /** Queues all of some packets if that needs no wait, and otherwise none. */
  boolean offer(Packets packets) {
    return locked(
        () -> {
          requireWritable();
          boolean fits = packets.bytes() / packetBytes <= room();
          if (!fits) {
            requireReader(() -> "the pipe is full");
          } else if (!isBeingWritten) {
            put(packets);
            wake.run();
          }
          return fits && !isBeingWritten;
        });
  }

  private void requireWritable() {
    throwAnyFailure();
    if (ended) {
      throw new UsageException("the stream into this pipe has been ended");
    }
  }

  private void requireReader(Supplier<String> progress) {
    if (dry.getAsBoolean()) {
      throw new DeadlockException(
          "deadlock: " + progress.get() + ", and the kernel that reads it has ended");
    }
  }

  private void queue(Packets packets, Deadline deadline) {
    PacketQueue rest = new PacketQueue(packetBytes);
    rest.add(packets);
    long total = rest.count();
    Supplier<String> progress =
        () -> "the pipe has taken " + (total - rest.count()) + " of " + total + " packets";
    while (rest.count() > 0) {
      requireWritable();
      if (room() > 0) {
        put(rest.take(room()));
        wake.run();
      } else {
        requireReader(progress);
        pause(deadline, progress);
      }
    }
  }

  /**
   * Waits for so many packets, or for the end of the stream. If the wait fails, the packets stay.
   */
  Packets read(long wanted, Deadline deadline) {
    if (spinner.tryAcquire()) {
      Workers.spinUntil(
          () -> count() >= wanted && !lock.isLocked(),
          wanted > capacity ? 0 : Math.min(SPIN_NANOS, deadline.nanosLeft()));
      spinner.release();
    }
    return locked(
        () -> {
          try {
            while (count() < wanted && !isOver()) {
              demand = Math.max(demand, wanted);
              wake.run();
              pause(deadline, () -> "the pipe has " + count() + " of " + wanted + " packets");
            }
          } finally {
            demand = waiters == 0 ? 0 : demand;
          }
          if (count() < wanted) {
            meetEnd();
          }
          return take(wanted);
        });
  }

  /** Takes the packets that are there. A failure comes only after all of them. */
  Packets poll(long most) {
    return locked(
        () -> {
          if (count() == 0 && isOver()) {
            meetEnd();
          } else if (count() < most && !isPolled) {
            isPolled = true;
            wake.run();
          }
          return take(most);
        });
  }

  /** Returns whether no more packets will come. It needs the lock. */
  boolean isOver() {
    return failure != null || dry.getAsBoolean();
  }

  private void meetEnd() {
    throwAnyFailure();
    isDrained = true;
  }

  private @Nullable RuntimeException reason() {
    return failure != null ? failure : cut != null ? cut : launchFailure.get();
  }

  private void throwAnyFailure() {
    RuntimeException reason = reason();
    if (reason != null) {
      throw reason;
    }
  }

  /** Waits for a condition, which it tests after each change, and then does some work at once. */
  <T> T when(BooleanSupplier condition, Supplier<T> work) {
    return locked(
        () -> {
          if (!condition.getAsBoolean()) {
            wake.run();
          }
          while (!condition.getAsBoolean()) {
            pause(Deadline.after(Deadline.NEVER), () -> "the pipe is still waiting");
          }
          return work.get();
        });
  }

  @SuppressWarnings("WaitNotInLoop") // Its callers hold the loops.
  private void pause(Deadline deadline, Supplier<String> state) {
    if (deadline.nanosLeft() <= 0) {
      throw deadline.passed(state.get());
    }
    waiters++;
    try {
      changed.await(deadline.nanosLeft(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      throw Deadline.interrupted("a pipe");
    } finally {
      waiters--;
    }
  }

  void end() {
    change(() -> ended = true);
    wake.run();
  }

  /** Says that the stream ends before its time. Its reader gets the reason in place of the end. */
  public void cutShort(@Nullable RuntimeException reason) {
    cut = reason;
  }

  public @Nullable RuntimeException cut() {
    return cut;
  }

  public void dryWhile(BooleanSupplier holds) {
    lock.lock();
    try {
      boolean before = dry.getAsBoolean();
      dry = holds;
      if (!before && holds.getAsBoolean()) {
        changed.signalAll();
      }
    } finally {
      lock.unlock();
    }
  }

  void servedBy(CompletableFuture<?> thread, Supplier<@Nullable RuntimeException> failureOfLaunch) {
    pump = thread;
    change(() -> launchFailure = failureOfLaunch);
  }

  /** Ends all waits, now and later. */
  public void abort(RuntimeException reason) {
    change(() -> failure = failure == null ? reason : failure);
  }

  /**
   * Aborts, and returns a future that completes when no thread of the pipe's own uses the device.
   */
  CompletableFuture<?> fail(RuntimeException reason) {
    abort(reason);
    return pump;
  }
}
