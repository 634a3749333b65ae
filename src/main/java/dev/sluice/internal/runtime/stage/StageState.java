package dev.sluice.internal.runtime.stage;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;

/** Where a stage stands in its life. {@link #after} holds all its transitions. */
public enum StageState {
  /** It has no launch, and no variables. */
  IDLE,
  /** It has a launch, and waits for the kernels of its form. */
  STARTING,
  /** It has a launch, and takes part in the rounds. */
  RUNNING,
  /** It is an endless kernel whose launch has ended. It keeps its variables for the next. */
  PARKED,
  /** It is an autorun kernel that nothing has needed since its last reset. */
  DORMANT,
  /** It is an autorun kernel that has started. */
  AUTOMATIC,
  /** It is an autorun kernel for which a feed stands in. */
  REPLACED;

  /** What can happen to a stage. */
  public enum Change {
    /** It gets a launch that starts from the kernel's top. */
    ADMIT,
    /** It gets the launch that it was parked with once more. */
    RESUME,
    /** Its form is ready. */
    START,
    /** Its kernel has returned. */
    END,
    /** The launch of an endless kernel has nothing left to serve. */
    RELEASE,
    /** It loses its launch and its variables, as after a failure. */
    RESET,
    /** A feed takes its place. */
    REPLACE
  }

  private static final Map<StageState, Map<Change, StageState>> TRANSITIONS =
      new EnumMap<>(
          Map.of(
              IDLE, Map.of(Change.ADMIT, STARTING, Change.RESET, IDLE),
              STARTING, Map.of(Change.START, RUNNING, Change.RELEASE, IDLE, Change.RESET, IDLE),
              RUNNING, Map.of(Change.END, IDLE, Change.RELEASE, PARKED, Change.RESET, IDLE),
              PARKED, Map.of(Change.ADMIT, STARTING, Change.RESUME, RUNNING, Change.RESET, IDLE),
              DORMANT,
                  Map.of(Change.START, AUTOMATIC, Change.RESET, DORMANT, Change.REPLACE, REPLACED),
              AUTOMATIC, Map.of(Change.RESET, DORMANT, Change.REPLACE, REPLACED),
              REPLACED, Map.of(Change.RESET, REPLACED, Change.REPLACE, REPLACED)));

  /** Returns the next state. A change that the table lacks is a fault of the scheduler. */
  public StageState after(Change change) {
    StageState next = requireNonNull(TRANSITIONS.get(this)).get(change);
    if (next == null) {
      throw new IllegalStateException("a stage that is " + this + " cannot " + change);
    }
    return next;
  }

  /** Returns whether a launch waits for the stage. */
  public boolean serves() {
    return this == STARTING || this == RUNNING;
  }

  /** Returns whether it runs without a launch. */
  public boolean isAutomatic() {
    return this == DORMANT || this == AUTOMATIC;
  }

  /** Returns whether it has a form, and variables in it. */
  public boolean hasStarted() {
    return this == RUNNING || this == PARKED || this == AUTOMATIC;
  }
}
