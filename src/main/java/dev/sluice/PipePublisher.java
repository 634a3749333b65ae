package dev.sluice;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.pipe.Packets;
import dev.sluice.internal.runtime.pipe.PipeAccess;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands a pipe's packets to one subscriber at a time. It takes none that were not asked for. */
final class PipePublisher<A> implements Flow.Publisher<A> {
  private static final Logger LOG = LoggerFactory.getLogger(PipePublisher.class);

  private final Order order;
  private final PipeAccess pipe;
  private final int most;
  private final Function<Packets, A> decode;

  PipePublisher(Order order, PipeAccess pipe, int most, Function<Packets, A> decode) {
    this.order = order;
    this.pipe = pipe;
    this.most = most;
    this.decode = decode;
  }

  @Override
  public void subscribe(Flow.Subscriber<? super A> subscriber) {
    requireNonNull(subscriber, "the subscriber is null");
    Reading reading = new Reading();
    if (!pipe.subscription.compareAndSet(null, reading)) {
      reading.mistake = new UsageException("the pipe has a subscriber already");
    }
    order.threads().execute(() -> reading.serve(subscriber));
  }

  /** One subscription. All its signals come from one thread. */
  private final class Reading implements Flow.Subscription {
    private final AtomicLong demand = new AtomicLong();
    private volatile boolean cancelled;
    private volatile @Nullable RuntimeException mistake;

    void serve(Flow.Subscriber<? super A> subscriber) {
      try {
        subscriber.onSubscribe(this);
        for (A packets = next(); packets != null; packets = next()) {
          demand.decrementAndGet();
          subscriber.onNext(packets);
        }
        pipe.subscription.compareAndSet(this, null);
        RuntimeException failure = mistake;
        if (!cancelled && failure != null) {
          subscriber.onError(failure);
        } else if (!cancelled) {
          subscriber.onComplete();
        }
      } catch (RuntimeException e) {
        LOG.error("a pipe's subscriber has thrown, and gets no more packets", e);
      } finally {
        cancel();
      }
    }

    private boolean isStopped() {
      return cancelled || mistake != null;
    }

    private @Nullable A next() {
      try {
        if (isStopped()) {
          return null;
        }
        Packets packets = pipe.next(most, () -> demand.get() > 0, this::isStopped);
        return packets.bytes() > 0 ? decode.apply(packets) : null;
      } catch (RuntimeException e) {
        mistake = order.failures().forThisThread(e);
        return null;
      }
    }

    @Override
    public void request(long count) {
      pipe.change(
          () -> {
            if (count > 0) {
              demand.updateAndGet(before -> before + Math.min(count, Long.MAX_VALUE - before));
            } else {
              mistake =
                  new IllegalArgumentException(
                      "by rule 3.9, a request must be positive, and not " + count);
            }
          });
    }

    @Override
    public void cancel() {
      pipe.change(() -> cancelled = true);
      pipe.subscription.compareAndSet(this, null);
    }
  }
}
