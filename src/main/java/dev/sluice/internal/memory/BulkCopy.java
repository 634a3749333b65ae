package dev.sluice.internal.memory;

import dev.sluice.internal.concurrent.Futures;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.call.Link;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Moves large data on several threads, window by window. A device that shares the host's memory is
 * mapped. Any other goes through pinned staging, where one thread's copy overlaps the others'
 * transfers.
 */
final class BulkCopy {
  private static final int WINDOW_BYTES = 2 << 20;

  /** A stream has an upload and a download at once, which then still fit 16 cores. */
  private static final int THREADS = Math.min(7, Runtime.getRuntime().availableProcessors());

  /** Copies between Java's data, from an offset on, and a window. */
  interface Copier {
    void copy(long offset, ByteBuffer window);
  }

  private final Context context;
  private final Executor threads;

  /** Mapped for good, and released with the context. The permits bound their number. */
  private final Deque<ByteBuffer> staging = new ConcurrentLinkedDeque<>();

  private final Semaphore permits = new Semaphore(2 * THREADS);

  BulkCopy(Context context, Executor threads) {
    this.context = context;
    this.threads = threads;
  }

  void run(Route route, int grain, boolean toDevice, Copier copier) {
    Region region = route.region();
    long step = (long) WINDOW_BYTES / grain * grain;
    AtomicLong next = new AtomicLong();

    Runnable share =
        () ->
            context.withQueue(
                queue -> {
                  for (long offset = next.getAndAdd(step);
                      offset < region.bytes();
                      offset = next.getAndAdd(step)) {
                    window(
                        queue,
                        route,
                        offset,
                        (int) Math.min(step, region.bytes() - offset),
                        toDevice,
                        copier);
                  }
                });
    List<CompletableFuture<Void>> shares = new ArrayList<>();
    for (long i = Math.min(THREADS, (region.bytes() + step - 1) / step); i > 0; i--) {
      shares.add(CompletableFuture.runAsync(share, i == 1 ? Runnable::run : threads));
    }
    Futures.joined(CompletableFuture.allOf(shares.toArray(CompletableFuture<?>[]::new)));
  }

  private void window(
      CommandQueue queue, Route route, long offset, int bytes, boolean toDevice, Copier copier) {
    long at = route.offset() + offset;
    if (route.memory().isPinned()) {
      copier.copy(offset, route.region().part(offset, bytes).pinned());
      return;
    }
    if (context.device().sharesHostMemory()) {
      ByteBuffer mapped = queue.map(route.memory(), at, bytes, !toDevice, toDevice);
      try {
        copier.copy(offset, mapped);
      } finally {
        queue.unmap(route.memory(), mapped);
      }
      return;
    }
    permits.acquireUninterruptibly();
    ByteBuffer pinned = staging.poll();
    try {
      pinned =
          pinned != null ? pinned : context.memories().pinned(WINDOW_BYTES).pinned(0, WINDOW_BYTES);
      ByteBuffer window = pinned.slice(0, bytes).order(ByteOrder.nativeOrder());
      if (toDevice) {
        copier.copy(offset, window);
        queue.write(route.memory(), at, window, Link.NONE);
        queue.finish();
      } else {
        queue.read(route.memory(), at, window, Link.NONE);
        queue.finish();
        copier.copy(offset, window);
      }
    } finally {
      if (pinned != null) {
        staging.push(pinned);
      }
      permits.release();
    }
  }
}
