package dev.sluice.internal.runtime;

import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Subtasks;
import dev.sluice.internal.runtime.run.Loops;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A loop over any command. It is one task, and submits its rounds as {@link Subtasks}, a bounded
 * number ahead. It holds no thread while it waits, and one thread at a time works on it.
 */
final class CommandLoop {
  private final Order order;
  private final Loops loops;
  private final Repetition what;
  private final Subtasks own;

  /** Its task in each order that it uses. */
  private final List<Subtasks> parents;

  private long rounds;
  private long mostTasksOfARound;
  private boolean hasToldChannels;
  private volatile boolean flagIsClear;

  CommandLoop(Order order, Loops loops, Repetition what, List<Subtasks> parents) {
    this.order = order;
    this.loops = loops;
    this.what = what;
    this.parents = parents;
    own = parents.get(0);
  }

  /**
   * Submits the first round on the caller's thread, which so gets the refusal of a wrong call. With
   * {@code closedChannels}, the second round waits for the first, and can take its shortcuts.
   */
  void start(boolean closedChannels) {
    try {
      submitRound();
    } catch (RuntimeException e) {
      end(null);
      throw e;
    }
    if (closedChannels) {
      own.whenDone(onWorker(this::goOn));
    } else {
      onWorker(this::goOn).run();
    }
  }

  private Runnable onWorker(Runnable step) {
    return () -> order.threads().execute(() -> attempt(step));
  }

  private void attempt(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | Error e) {
      if (e instanceof UsageException && order.isClosed()) {
        // The close has cancelled the loop, and refuses its next round.
        end(null);
        return;
      }
      end(
          e instanceof SluiceException known
              ? known
              : new SluiceException("a loop failed: " + e, e));
    }
  }

  private void submitRound() {
    long before = own.submitted();
    Subtasks.within(parents, what.round());
    mostTasksOfARound = Math.max(mostTasksOfARound, own.submitted() - before);
    // If a round has nothing to do, the others have not either.
    rounds = own.submitted() == before && what.flag() == null ? what.rounds() : rounds + 1;
  }

  /** Decides what follows a round. */
  private void goOn() {
    Region flag = what.flag();
    if (flag == null) {
      submitMore();
      return;
    }
    flagIsClear = false;
    Subtasks.within(
        parents,
        () ->
            order.whenEnded(
                loops.look(flag, () -> flagIsClear = true), onWorker(this::submitMore)));
  }

  private void submitMore() {
    while (!isCancelled() && rounds < what.rounds() && (what.flag() == null || flagIsClear)) {
      if (isInVain()) {
        break;
      }
      if (own.isFull()) {
        own.whenHalfEmpty(onWorker(this::submitMore));
        return;
      }
      submitRound();
      if (what.flag() != null) {
        goOn();
        return;
      }
    }
    end(null);
  }

  /** Once a failure has kept a whole round from running, no later round would do more. */
  private boolean isInVain() {
    return own.refusedInARow() > 2 * mostTasksOfARound;
  }

  private boolean isCancelled() {
    return own.parent().cancellation() != null;
  }

  private void end(@Nullable RuntimeException failure) {
    what.counted().accept(rounds);
    own.whenDone(
        () -> {
          if (isCancelled() && !hasToldChannels) {
            hasToldChannels = true;
            onWorker(this::cancelRound).run();
          } else {
            own.end(failure);
            parents.stream().skip(1).forEach(other -> onWorker(() -> other.end(null)).run());
          }
        });
  }

  /** A round that is cancelled from its start tells the channels, as no earlier one may have. */
  private void cancelRound() {
    submitRound();
    end(null);
  }
}
