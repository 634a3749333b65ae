package dev.sluice.internal.runtime.workbench;

import dev.sluice.error.CancelledException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.concurrent.Futures;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.runtime.replay.Recording;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.schedule.Scheduler;
import dev.sluice.internal.runtime.schedule.SchedulerStep;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.Trial;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * A workbench's way into a {@link Scheduler}. Each call runs on the scheduler's thread, between two
 * steps, and waits for that. Thread-safe.
 */
public final class WorkbenchLink {
  /** What a trial must leave as it was, of one ring. */
  private record Mark(long position, long highest, ByteBuffer feed) {}

  private final ChannelState state;
  private final SchedulerStep step;
  private final Scheduler scheduler;
  private final Instruments instruments;
  private final Order order;
  private final Map<Ring, Mark> marks = new HashMap<>();

  WorkbenchLink(Scheduler scheduler, Instruments instruments, Order order) {
    this.scheduler = scheduler;
    this.instruments = instruments;
    state = scheduler.state();
    step = scheduler.step();
    this.order = order;
  }

  public void feed(int ring, ByteBuffer elements) {
    run(
        () -> {
          instruments.feeds.add(state.rings.get(ring), elements);
          instruments.taps.rewire();
        });
  }

  public void tap(int ring) {
    run(() -> instruments.taps.add(state.rings.get(ring)));
  }

  /** Returns what has been written to a tapped ring. */
  public ByteBuffer tapped(int ring) {
    return ask(() -> instruments.taps.content(state.rings.get(ring)));
  }

  /** Waits until no stage has anything left to do with the feeds and the taps. */
  public void awaitRest() {
    CompletableFuture<Boolean> rest = new CompletableFuture<>();
    run(() -> instruments.quiescence.add(rest));
    await(rest, order.deadline());
  }

  /**
   * Empties the channels, and starts to record. No stage runs until {@link #release}, so that all
   * launches start together.
   */
  public void begin(Trial trial) {
    run(
        () -> {
          requireNoHostEnd();
          for (Ring ring : state.rings) {
            marks.put(ring, new Mark(ring.read(), ring.highest(), instruments.feeds.unread(ring)));
            instruments.taps.forgetUnread(ring);
          }
          instruments.taps.muted = true;
          restart();
          state.trial = trial;
          instruments.recorder = trial.mode() == Trial.Mode.EXACT ? null : new Recorder(state);
          step.held = true;
        });
  }

  public void release() {
    run(() -> step.held = false);
  }

  /** Returns what a trial has done, if its mode records that. */
  public Optional<Recording> recording() {
    return ask(
        () -> {
          requireNoHostEnd();
          return Optional.ofNullable(instruments.recorder).map(Recorder::finish);
        });
  }

  /** Ends a trial, and its launches if they still run. The feeds are as they were before it. */
  public void end() {
    scheduler.post(
        () -> {
          restart();
          marks.clear();
          state.trial = null;
          instruments.recorder = null;
          instruments.taps.muted = false;
          step.held = false;
        });
  }

  private void restart() {
    step.restart();
    instruments.taps.forgetLaunches();
    for (Ring ring : state.rings) {
      Mark mark = marks.getOrDefault(ring, new Mark(0, 0, ByteBuffer.allocate(0)));
      ring.rewind(mark.position, mark.highest);
      instruments.feeds.set(ring, mark.feed);
      instruments.taps.forgetUnread(ring);
    }
  }

  private void requireNoHostEnd() {
    for (Ring ring : state.rings) {
      if (ring.pipe != null && (ring.hostEnd(true) || ring.hostEnd(false))) {
        throw new UsageException(
            "a trial cannot take back what passes between the host and '"
                + ring.name
                + "' through a pipe; use a feed or a tap");
      }
    }
  }

  private void run(Runnable work) {
    ask(
        () -> {
          work.run();
          return true;
        });
  }

  private <T> T ask(Supplier<T> work) {
    state.program.requireOpen();
    return await(CompletableFuture.supplyAsync(work, scheduler::post), order.deadline());
  }

  private <T> T await(CompletableFuture<T> answer, Deadline deadline) {
    try {
      CompletableFuture.anyOf(answer, scheduler.stopped())
          .get(deadline.nanosLeft(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      return Futures.joined(answer);
    } catch (TimeoutException e) {
      throw deadline.passed("the channel stages have not come to rest");
    } catch (InterruptedException e) {
      throw Deadline.interrupted("a workbench");
    }
    if (!answer.isDone()) {
      throw new CancelledException("the workbench was closed");
    }
    return answer.join();
  }
}
