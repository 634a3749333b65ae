package dev.sluice.internal.driver;

import dev.sluice.internal.driver.call.DeviceEvent;
import java.util.ArrayDeque;
import java.util.Deque;

/** Adds up the device's time for all commands on a queue, in bounded memory. One thread owns it. */
public final class QueueClock {
  private static final int MOST_PENDING = 256;

  private final Deque<DeviceEvent> pending = new ArrayDeque<>();
  private long nanos;

  private QueueClock() {}

  /**
   * Runs work on a queue of a profiling context, waits for it, and returns its nanoseconds on the
   * device.
   */
  public static long time(CommandQueue queue, Runnable work) {
    QueueClock clock = new QueueClock();
    queue.timingAll(clock::add);
    try {
      work.run();
      queue.finish();
      while (!clock.pending.isEmpty()) {
        clock.countOldest();
      }
      return clock.nanos;
    } catch (RuntimeException e) {
      queue.settle();
      throw e;
    } finally {
      queue.timing(null);
      clock.pending.forEach(DeviceEvent::release);
    }
  }

  private void add(DeviceEvent event) {
    pending.add(event);
    while (pending.size() > MOST_PENDING && pending.element().hasEnded()) {
      countOldest();
    }
  }

  private void countOldest() {
    DeviceEvent event = pending.remove();
    long[] times = event.times();
    nanos += times[2] - times[1];
    event.release();
  }
}
