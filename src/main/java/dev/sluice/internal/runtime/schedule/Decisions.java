package dev.sluice.internal.runtime.schedule;

import dev.sluice.internal.runtime.stage.StageState;
import dev.sluice.internal.runtime.stage.StageView;
import dev.sluice.internal.runtime.stage.StageView.Arrival;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The scheduler's decisions, as functions of what it sees. They change nothing. */
final class Decisions {
  /** How much of a call's launches starts now. */
  enum Start {
    NOTHING,
    /** Only the launch that was asked about. */
    ALONE,
    WHOLE
  }

  /**
   * The launches of one call, of which at least one is next at a free stage.
   *
   * @param allAreNext whether that holds for all of them
   * @param someArrive whether one of the others only waits for commands that are sure to end
   * @param selfContained whether they hold both ends of their channels, apart from polled ones
   */
  record Candidate(boolean allAreNext, boolean someArrive, boolean selfContained) {}

  /** What the host sends to some connected stages. */
  enum Input {
    NONE,
    /** It may send more, and the stages may need that. */
    OPEN,
    ENDED
  }

  /**
   * The launch of an endless kernel.
   *
   * @param hasServed whether a launch that it may have served has ended, or a feed has been there
   * @param awaitsMember whether a finite launch of its own call or an earlier one has yet to start,
   *     also in a loop
   * @param leavesResults whether it or a connected stage writes what the host can see
   */
  record Server(boolean hasServed, boolean awaitsMember, Input input, boolean leavesResults) {}

  private Decisions() {}

  /**
   * A pipeline starts as a whole, so that it can be placed as one. It starts in parts only if
   * {@code nothingMoves}, and nothing is about to.
   */
  static Start start(Candidate call, List<? extends StageView> connected, boolean nothingMoves) {
    if (call.allAreNext()) {
      return Start.WHOLE;
    }
    if (call.someArrive()) {
      return Start.NOTHING;
    }
    if (!call.selfContained()) {
      return Start.ALONE;
    }
    boolean waits = !nothingMoves || connected.stream().anyMatch(Decisions::isAboutToMove);
    return waits ? Start.NOTHING : Start.ALONE;
  }

  private static boolean isAboutToMove(StageView stage) {
    return stage.state().serves()
        ? stage.state() == StageState.STARTING
        : stage.arrival() == Arrival.SOON;
  }

  /**
   * Returns whether the launch of an endless kernel ends. {@code waitsForHost} is asked last, as it
   * follows all waits.
   */
  static boolean releases(
      Server server,
      List<? extends StageView> connected,
      boolean moved,
      BooleanSupplier waitsForHost) {
    if (server.awaitsMember()
        || server.input() == Input.OPEN
        || connected.stream().anyMatch(StageView::isFinite)) {
      return false;
    }
    if (!server.hasServed() && server.input() == Input.NONE) {
      return false;
    }
    return !server.leavesResults()
        || (!moved
            && connected.stream().noneMatch(StageView::isBusy)
            && !waitsForHost.getAsBoolean());
  }

  /** Returns whether no connected stage has work, or a launch that ends by itself. */
  static boolean areIdle(List<? extends StageView> connected) {
    return connected.stream().noneMatch(stage -> stage.isFinite() || stage.isBusy());
  }

  /**
   * Returns what a wait can expect of a kernel at its channel's other end that gets no turns now.
   *
   * @param heldUp whether that kernel's next launch cannot start before the waiter has ended
   * @param gone whether the launch of it that belongs with the waiter has ended
   */
  static Outlook outlook(StageView other, boolean heldUp, boolean gone) {
    Arrival arrival = heldUp ? Arrival.NONE : other.arrival();
    if (other.state() == StageState.REPLACED) {
      return Outlook.DEAD;
    }
    if (arrival == Arrival.READY) {
      return Outlook.LIVE;
    }
    if (gone) {
      return Outlook.DEAD;
    }
    return arrival == Arrival.SOON ? Outlook.LIVE : Outlook.NEEDS_LAUNCH;
  }

  /** Returns what a wait can expect of the host, which {@code canMove} elements now or not. */
  static Outlook outlookOnHost(boolean canMove, boolean hasEnded) {
    return canMove ? Outlook.LIVE : hasEnded ? Outlook.DEAD : Outlook.NEEDS_HOST;
  }
}
