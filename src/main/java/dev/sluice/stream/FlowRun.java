package dev.sluice.stream;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.SluiceException;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * One subscription to a stream: a thread that pulls arrays from a publisher, and pushes results as
 * they are asked for.
 */
final class FlowRun<A, B> implements Flow.Subscription {
  private final Flow.Subscriber<? super B> downstream;
  private final Thread thread;
  private long demand;

  /** Whether the subscriber's own code runs on the thread, which must then not be interrupted. */
  private boolean signals = true;

  private volatile boolean cancelled;
  private volatile @Nullable IllegalArgumentException badRequest;

  FlowRun(
      ChunkStream<A, B> stream, Flow.Publisher<A> source, Flow.Subscriber<? super B> downstream) {
    this.downstream = requireNonNull(downstream);
    thread = new Thread(() -> run(stream, source), "sluice-stream");
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  private void run(ChunkStream<A, B> stream, Flow.Publisher<A> source) {
    downstream.onSubscribe(this);
    Pull<A> upstream = new Pull<>();
    try {
      endSignal();
      source.subscribe(upstream);
      stream.run(
          upstream,
          result -> {
            awaitDemand(stream);
            downstream.onNext(result);
            endSignal();
          });
    } catch (RuntimeException | Error e) {
      beginLastSignal();
      upstream.cancel();
      if (!cancelled) {
        downstream.onError(
            Objects.requireNonNullElse(
                badRequest, Objects.requireNonNullElse(upstream.failure, e)));
      }
      return;
    }
    beginLastSignal();
    if (!cancelled) {
      downstream.onComplete();
    }
  }

  private synchronized void beginLastSignal() {
    signals = true;
    Thread.interrupted();
  }

  private synchronized void endSignal() {
    signals = false;
    throwIfStopped();
  }

  private void throwIfStopped() {
    if (cancelled || badRequest != null) {
      throw StreamThreads.interrupted();
    }
  }

  private synchronized void stop() {
    if (!signals) {
      thread.interrupt();
    }
  }

  private synchronized void awaitDemand(ChunkStream<A, B> stream) {
    try {
      while (demand == 0 && !cancelled) {
        stream.requireAnyOpen();
        wait(StreamThreads.LOOK_EVERY_MILLIS);
      }
    } catch (InterruptedException e) {
      throw StreamThreads.interrupted();
    }
    throwIfStopped();
    signals = true;
    demand--;
  }

  @Override
  public synchronized void request(long count) {
    if (count <= 0) {
      badRequest =
          new IllegalArgumentException("by rule 3.9, a request must be positive, and not " + count);
      stop();
    } else {
      demand = demand + count < 0 ? Long.MAX_VALUE : demand + count;
      notifyAll();
    }
  }

  @Override
  public synchronized void cancel() {
    cancelled = true;
    stop();
  }

  /** A publisher as an iterator, which asks for one array when it needs one. */
  private static final class Pull<A> implements Flow.Subscriber<A>, Iterator<A> {
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();

    /** The arrays, and then nothing for the end. */
    private final BlockingQueue<Optional<A>> arrived = new LinkedBlockingQueue<>();

    private volatile @Nullable Throwable failure;
    private @Nullable A next;
    private boolean ended;

    @Override
    public void onSubscribe(Flow.Subscription given) {
      if (!subscription.complete(given)) {
        given.cancel();
      }
    }

    @Override
    public void onNext(A array) {
      arrived.add(Optional.of(array));
    }

    @Override
    public void onError(Throwable cause) {
      failure = cause;
      onComplete();
    }

    @Override
    public void onComplete() {
      arrived.add(Optional.empty());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It is how the call waits for the subscription.
    void cancel() {
      subscription.thenAccept(Flow.Subscription::cancel);
    }

    @Override
    public boolean hasNext() {
      try {
        if (next == null && !ended) {
          subscription.get().request(1);
          next = arrived.take().orElse(null);
          ended = next == null;
        }
      } catch (InterruptedException | ExecutionException e) {
        throw StreamThreads.interrupted();
      }
      Throwable cause = failure;
      if (ended && cause != null) {
        throw new SluiceException("the stream's publisher has failed: " + cause, cause);
      }
      return !ended;
    }

    @Override
    public A next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      A array = requireNonNull(next);
      next = null;
      return array;
    }
  }
}
