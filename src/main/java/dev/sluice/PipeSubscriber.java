package dev.sluice;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.SluiceException;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.pipe.Packets;
import dev.sluice.internal.runtime.pipe.PipeState;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Writes the arrays from one publisher to a {@link Pipe}, and ends the stream after the last. It
 * requests the next array when the pipe has accepted the previous one, and never blocks the
 * publisher.
 *
 * <p>If the publisher or a write fails, the kernels still process what was written. The code that
 * reads their results then gets that failure instead of the end of the stream.
 *
 * @param <A> the Java array type that holds the packets
 */
public final class PipeSubscriber<A> implements Flow.Subscriber<A> {
  /** Stands for a subscription that must not be called any more. */
  private static final Flow.Subscription ENDED =
      new Flow.Subscription() {
        @Override
        public void request(long count) {}

        @Override
        public void cancel() {}
      };

  private final Order order;
  private final PipeState pipe;
  private final AtomicReference<Flow.@Nullable Subscription> subscription = new AtomicReference<>();
  private final CompletableFuture<Void> done = new CompletableFuture<>();

  /** Completes after the steps so far. This object's monitor guards it. */
  private CompletableFuture<?> steps = CompletableFuture.completedFuture(true);

  PipeSubscriber(Order order, PipeState pipe) {
    this.order = order;
    this.pipe = pipe;
  }

  /**
   * Returns a future that completes when all packets are written and the stream has been ended. It
   * fails if the publisher or a write fails.
   */
  public CompletableFuture<Void> toFuture() {
    return done.copy();
  }

  @Override
  public void onSubscribe(Flow.Subscription given) {
    requireNonNull(given, "the subscription is null");
    if (subscription.compareAndSet(null, given)) {
      then(this::requestOne);
    } else {
      given.cancel();
    }
  }

  @Override
  public void onNext(A packets) {
    requireNonNull(packets, "the array is null");
    try {
      // The publisher may use its array again.
      Packets copy = pipe.access.encoded(packets);
      then(
          () -> {
            pipe.access.writePatiently(copy);
            requestOne();
          });
    } catch (RuntimeException e) {
      then(
          () -> {
            throw e;
          });
    }
  }

  @Override
  public void onError(Throwable cause) {
    requireNonNull(cause, "the failure is null");
    subscription.set(ENDED);
    then(() -> fail(new SluiceException("the pipe's publisher has failed: " + cause, cause)));
  }

  @Override
  public void onComplete() {
    subscription.set(ENDED);
    then(
        () -> {
          pipe.end();
          done.complete(null);
        });
  }

  private void requestOne() {
    requireNonNull(subscription.get()).request(1);
  }

  private void fail(RuntimeException failure) {
    if (!pipe.hostReads && !pipe.host.hasEnded()) {
      pipe.host.cutShort(failure);
      pipe.end();
    }
    done.completeExceptionally(failure);
  }

  /** Runs a step on another thread after those before it, unless one of them has failed. */
  private synchronized void then(Runnable step) {
    steps =
        steps.thenRunAsync(
            () -> {
              try {
                if (!done.isDone()) {
                  step.run();
                }
              } catch (RuntimeException e) {
                fail(order.failures().forThisThread(e));
                requireNonNull(subscription.getAndSet(ENDED)).cancel();
              }
            },
            order.threads());
  }
}
