package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.ring.Ring;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A launch of a stage, from the call until it ends. */
public final class StageLaunch implements Work.Driven {

  public final Launch launch;
  public final LaunchGroup group;
  public final Task task;

  /** Whether it stands for an endless kernel of an earlier call, which serves this one too. */
  public final boolean implicit;

  public volatile boolean ready;

  /** Whether it was ready when the scheduler's step began. The scheduler's thread owns it. */
  public boolean wasReady;

  /**
   * Whether it is of an endless kernel, and no earlier launch of that may stand in for it. It is
   * set before it is posted.
   */
  public boolean isFresh;

  /**
   * Whether it starts although a fresh launch of a server has not. The scheduler's thread owns it.
   */
  public boolean overtakes;

  /** Where its own elements begin in each ring that it writes. The scheduler's thread owns it. */
  public final Map<Ring, Long> firstElements = new HashMap<>();

  final int numberInCall;
  private final Runnable wake;
  private final Runnable refused;

  /** Is the next launch of a call. {@code refused} runs when it gets a {@link #refusal}. */
  public StageLaunch(
      Launch launch, LaunchGroup group, boolean implicit, Runnable wake, Runnable refused) {
    numberInCall = group.launches().size();
    this.refused = refused;
    this.launch = launch;
    this.group = group;
    this.implicit = implicit;
    this.wake = wake;
    task =
        new Task(launch.kernel().taskName, launch.accesses(), this)
            .ofKernel(launch.kernel())
            .withOpenChannels(!group.closure().isClosed());
  }

  public boolean isEndless() {
    return launch.kernel().signature.endless();
  }

  /** Is called when its predecessors are known. */
  public void noteOrder() {
    isFresh = isEndless() && (!implicit || task.followsOtherCommands());
  }

  /** Returns why it must not go on, if it was cancelled or an input has failed. */
  public @Nullable RuntimeException refusal() {
    return task.cancellation() != null ? task.cancellation() : task.failure();
  }

  public StageView.Arrival arrival() {
    if (ready) {
      return StageView.Arrival.READY;
    }
    return task.isStillBehindOpenEnded() || refusal() != null
        ? StageView.Arrival.UNSURE
        : StageView.Arrival.SOON;
  }

  @Override
  public void start(Task own) {
    ready = true;
    wake();
  }

  @Override
  public void wake() {
    if (task.cancellation() != null) {
      group.noteCancel(System.nanoTime());
    }
    (refusal() != null ? refused : wake).run();
  }
}
