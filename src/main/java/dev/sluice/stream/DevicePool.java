package dev.sluice.stream;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.InterruptedWaitException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a stream on several devices. Each takes a chunk when it has room, so a faster one takes
 * more. A chunk stays on the host until its result is in, so that another device can run it if its
 * own fails or lags.
 */
final class DevicePool<A, B> {
  private static final Logger LOG = LoggerFactory.getLogger(DevicePool.class);
  private static final long LOOK_EVERY_MILLIS = 10;
  private static final int MOST_AHEAD = 64;

  /** A chunk that has not been delivered. */
  private final class Job {
    final Cutter.Span span;
    final List<Input.Piece<A>> pieces;
    final Set<Member> triedBy = new HashSet<>();
    long since;
    @Nullable Runnable delivery;

    Job(Cutter.Span span, List<Input.Piece<A>> pieces) {
      this.span = span;
      this.pieces = pieces;
    }
  }

  /** A device of the pool. */
  private final class Member {
    final DeviceWork<A, B> target;
    boolean failed;

    /** The time that its last chunk took. */
    long nanos;

    Member(DeviceWork<A, B> target) {
      this.target = target;
    }
  }

  private final Shape<A, B> shape;
  private final List<Member> members;
  private final int mostAhead;

  // This object's lock guards these, the jobs and the members.
  private final Deque<Job> jobs = new ArrayDeque<>();
  private @Nullable Throwable inputFailure;
  private @Nullable Throwable deviceFailure;
  private boolean inputEnded;
  private boolean stopped;

  DevicePool(List<DeviceWork<A, B>> targets, Shape<A, B> shape) {
    this.shape = shape;
    members = targets.stream().map(Member::new).toList();
    mostAhead =
        (int)
            Math.max(
                2L * members.size(),
                Math.min(
                    MOST_AHEAD, Runtime.getRuntime().maxMemory() / 4 / shape.bytes(shape.size())));
  }

  void run(Cutter<A> cutter, Output<B> output) {
    try (StreamThreads threads = new StreamThreads()) {
      try {
        threads.start(() -> cut(cutter));
        for (Member member : members) {
          for (int slot = 0; slot < Math.min(2, shape.slots()); slot++) {
            threads.start(() -> serve(member, output));
          }
        }
        for (Runnable delivery = nextDelivery(); delivery != null; delivery = nextDelivery()) {
          delivery.run();
        }
      } finally {
        change(() -> stopped = true);
      }
    } catch (InterruptedException e) {
      throw StreamThreads.interrupted();
    }
  }

  private synchronized void change(Runnable change) {
    change.run();
    notifyAll();
  }

  private synchronized @Nullable Runnable nextDelivery() throws InterruptedException {
    while (jobs.isEmpty() ? !inputEnded : jobs.element().delivery == null) {
      if (members.stream().allMatch(member -> member.failed)) {
        StreamThreads.rethrow(requireNonNull(deviceFailure));
      }
      StreamThreads.requireAnyOpen(
          members.stream().filter(member -> !member.failed).map(member -> member.target).toList());
      wait(StreamThreads.LOOK_EVERY_MILLIS);
    }
    if (jobs.isEmpty() && inputFailure != null) {
      StreamThreads.rethrow(inputFailure);
    }
    notifyAll();
    return jobs.isEmpty() ? null : jobs.remove().delivery;
  }

  private void cut(Cutter<A> cutter) {
    try {
      while (awaitRoom()) {
        List<Input.Piece<A>> pieces = new ArrayList<>();
        Cutter.Span span = cutter.next(true, pieces::add);
        if (span == null) {
          break;
        }
        change(() -> jobs.add(new Job(span, pieces)));
      }
    } catch (InterruptedException e) {
      change(
          () -> inputFailure = new InterruptedWaitException("a stream's thread was interrupted"));
    } catch (RuntimeException | Error e) {
      change(() -> inputFailure = e);
    }
    change(() -> inputEnded = true);
  }

  private synchronized boolean awaitRoom() throws InterruptedException {
    while (!stopped && jobs.size() >= mostAhead) {
      wait();
    }
    return !stopped;
  }

  private void serve(Member member, Output<B> output) {
    try (Slot<A, B> slot = new Slot<>(member.target, shape)) {
      while (true) {
        Job job = take(member);
        if (job == null) {
          return;
        }
        long start = System.nanoTime();
        job.pieces.forEach(piece -> piece.writeTo(slot.input));
        Runnable delivery = output.fetch(slot.process(job.span).get());
        change(
            () -> {
              member.nanos = System.nanoTime() - start;
              job.delivery = job.delivery == null ? delivery : job.delivery;
            });
      }
    } catch (InterruptedException e) {
      retire(member, new InterruptedWaitException("a stream's thread was interrupted"));
    } catch (RuntimeException | Error e) {
      retire(member, e);
    }
  }

  private synchronized void retire(Member member, Throwable failure) {
    if (!stopped && !member.failed) {
      member.failed = true;
      deviceFailure = deviceFailure == null ? failure : deviceFailure;
      LOG.warn(
          "{} has failed, and leaves its chunks to the other devices: {}",
          member.target.cl().device(),
          failure.toString());
      notifyAll();
    }
  }

  /**
   * Returns the oldest chunk that nobody runs, or else one that another device has had for too
   * long.
   */
  private synchronized @Nullable Job take(Member member) throws InterruptedException {
    while (!stopped && !member.failed) {
      long now = System.nanoTime();
      boolean heldUp = inputEnded || jobs.size() >= mostAhead;
      List<Job> open =
          jobs.stream()
              .filter(job -> job.delivery == null && !job.triedBy.contains(member))
              .toList();
      Job chosen =
          open.stream()
              .filter(job -> job.triedBy.stream().allMatch(other -> other.failed))
              .findFirst()
              .or(
                  () ->
                      open.stream()
                          .filter(job -> heldUp && now - job.since > 2 * member.nanos)
                          .findFirst())
              .orElse(null);
      if (chosen != null) {
        chosen.triedBy.add(member);
        chosen.since = now;
        return chosen;
      }
      wait(open.isEmpty() ? 0 : LOOK_EVERY_MILLIS);
    }
    return null;
  }
}
