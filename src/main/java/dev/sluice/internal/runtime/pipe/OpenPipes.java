package dev.sluice.internal.runtime.pipe;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.order.Order;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Makes the pipes of one open device, and ends their waits when it closes. Thread-safe. */
public final class OpenPipes {
  private final Context context;
  private final Pool pool;
  private final Order order;
  private final HostWork hostWork;
  private final NativePipes nativePipes;
  private final PiecePool pieces;
  private final Map<HostEnd, PipeState> open = new ConcurrentHashMap<>();

  public OpenPipes(
      Context context, Pool pool, Order order, HostWork hostWork, NativePipes nativePipes) {
    this.context = context;
    this.pool = pool;
    this.order = order;
    this.hostWork = hostWork;
    this.nativePipes = nativePipes;
    pieces = new PiecePool(context.memories()::forTransfers);
  }

  public PipeState open(ElementType<?> type, int capacity) {
    order.requireOpen();
    if (capacity < 1 || capacity > 1 << 30) {
      throw new UsageException("a pipe holds from 1 to 2^30 packets, and not " + capacity);
    }
    PipeState pipe =
        new PipeState(
            type,
            capacity,
            context.memories(),
            pool,
            order,
            hostWork,
            nativePipes,
            pieces,
            open::remove);
    open.put(pipe.host, pipe);
    return pipe;
  }

  /** Returns whether the host may still feed or drain a running kernel. */
  public boolean hasLiveStream() {
    return open.values().stream().anyMatch(PipeState::isLive);
  }

  /** Ends all waits. The futures complete when no thread of a pipe uses the device. */
  public List<CompletableFuture<?>> failAll(RuntimeException reason) {
    return open.keySet().stream().<CompletableFuture<?>>map(end -> end.fail(reason)).toList();
  }
}
