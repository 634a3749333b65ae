package dev.sluice.internal.runtime.pipe;

import dev.sluice.error.DeadlockException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.order.Deadline;
import dev.sluice.internal.runtime.launch.Scratch;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Packets on the host's side of a stream, in a bounded queue between the user's threads and the one
 * that serves the device.
 */
public final class HostEnd {
  private final int packetBytes;
  private final long capacity;
  private final Deque<ByteBuffer> chunks = new ArrayDeque<>();
  private final Runnable wake;
  private long packets;

  /** A read of more than the capacity makes room for itself. */
  private long demand;

  private boolean ended;

  /** Whether a read has met the end of the stream, and nothing has come since. */
  private boolean isDrained;

  private boolean isBeingWritten;
  private int waiters;
  private @Nullable RuntimeException failure;

  /** Holds while the device's side can neither give nor take anything more. */
  private BooleanSupplier dry = () -> false;

  /** Gives the failure of the latest native launch at the device's side, if it has failed. */
  private Supplier<@Nullable RuntimeException> launchFailure = () -> null;

  private CompletableFuture<?> pump = CompletableFuture.completedFuture(true);

  /** {@code wake} tells the device's side of a change, and must not block. */
  HostEnd(int packetBytes, long capacity, Runnable wake) {
    this.packetBytes = packetBytes;
    this.capacity = capacity;
    this.wake = wake;
  }

  public synchronized long count() {
    return packets;
  }

  public synchronized long room() {
    return Math.max(0, Math.max(capacity, demand) - packets);
  }

  public synchronized boolean hasEnded() {
    return ended;
  }

  synchronized boolean isDrained() {
    return isDrained;
  }

  public synchronized boolean isAwaited() {
    return waiters > 0;
  }

  public synchronized boolean hasFailed() {
    return failure != null;
  }

  public synchronized void put(ByteBuffer bytes) {
    if (bytes.hasRemaining()) {
      isDrained = false;
      chunks.add(bytes.slice());
      packets += bytes.remaining() / packetBytes;
      notifyAll();
    }
  }

  synchronized ByteBuffer peek(long most) {
    ByteBuffer result = Scratch.bytes(Math.min(most, packets) * packetBytes);
    for (Iterator<ByteBuffer> rest = chunks.iterator(); result.hasRemaining(); ) {
      ByteBuffer chunk = rest.next();
      result.put(chunk.slice(chunk.position(), Math.min(chunk.remaining(), result.remaining())));
    }
    return result.flip();
  }

  public synchronized ByteBuffer take(long most) {
    ByteBuffer result = peek(most);
    for (int left = result.remaining(); left > 0; ) {
      ByteBuffer chunk = chunks.element();
      int step = Math.min(left, chunk.remaining());
      left -= step;
      if (!chunk.position(chunk.position() + step).hasRemaining()) {
        chunks.remove();
      }
    }
    packets -= result.remaining() / packetBytes;
    notifyAll();
    return result;
  }

  /** Queues packets in one piece, and waits while the queue is full. */
  synchronized void write(ByteBuffer bytes, Deadline deadline) {
    while (isBeingWritten) {
      pause(deadline, "another thread is writing to the pipe");
    }
    isBeingWritten = true;
    try {
      queue(bytes, deadline);
    } finally {
      isBeingWritten = false;
      notifyAll();
    }
  }

  private void queue(ByteBuffer bytes, Deadline deadline) {
    int total = bytes.remaining() / packetBytes;
    while (bytes.hasRemaining()) {
      if (failure != null) {
        throw failure;
      }
      throwLaunchFailure();
      if (ended) {
        throw new UsageException("the stream into this pipe has been ended");
      }
      int step = (int) Math.min(bytes.remaining(), room() * packetBytes);
      put(bytes.slice(bytes.position(), step));
      bytes.position(bytes.position() + step);
      if (step > 0) {
        wake.run();
      } else {
        String progress =
            "the pipe has taken "
                + (total - bytes.remaining() / packetBytes)
                + " of "
                + total
                + " packets";
        if (dry.getAsBoolean()) {
          throw new DeadlockException(
              "deadlock: " + progress + ", and the kernel that reads it has ended");
        }
        pause(deadline, progress);
      }
    }
  }

  /**
   * Waits for so many packets, or for the end of the stream. If the wait fails, the packets stay.
   */
  synchronized ByteBuffer read(long wanted, Deadline deadline) {
    demand = Math.max(demand, wanted);
    try {
      while (packets < wanted && !dry.getAsBoolean()) {
        if (failure != null) {
          throw failure;
        }
        wake.run();
        pause(deadline, "the pipe has " + packets + " of " + wanted + " packets");
      }
    } finally {
      demand = waiters == 0 ? 0 : demand;
    }
    if (packets < wanted) {
      if (failure != null) {
        throw failure;
      }
      throwLaunchFailure();
      isDrained = true;
    }
    ByteBuffer result = take(wanted);
    wake.run();
    return result;
  }

  private void throwLaunchFailure() {
    RuntimeException reason = launchFailure.get();
    if (reason != null) {
      throw reason;
    }
  }

  private void pause(Deadline deadline, String state) {
    if (deadline.nanosLeft() <= 0) {
      throw deadline.passed(state);
    }
    waiters++;
    try {
      TimeUnit.NANOSECONDS.timedWait(this, deadline.nanosLeft());
    } catch (InterruptedException e) {
      throw Deadline.interrupted("a pipe");
    } finally {
      waiters--;
    }
  }

  synchronized void end() {
    ended = true;
    wake.run();
  }

  public synchronized void dryWhile(BooleanSupplier holds) {
    boolean before = dry.getAsBoolean();
    dry = holds;
    if (!before && holds.getAsBoolean()) {
      notifyAll();
    }
  }

  synchronized void servedBy(
      CompletableFuture<?> thread, Supplier<@Nullable RuntimeException> failureOfLaunch) {
    launchFailure = failureOfLaunch;
    pump = thread;
  }

  /** Ends all waits, now and later. */
  public synchronized void abort(RuntimeException reason) {
    failure = failure == null ? reason : failure;
    notifyAll();
  }

  /**
   * Aborts, and returns a future that completes when no thread of the pipe's own uses the device.
   */
  synchronized CompletableFuture<?> fail(RuntimeException reason) {
    abort(reason);
    return pump;
  }
}
