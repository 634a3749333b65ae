package dev.sluice.internal.runtime.stage;

/** All that the scheduler's decisions know of a stage. */
public interface StageView {
  /** What a stage would do with a turn. */
  enum Progress {
    /** It would compute or move elements. */
    WORKS,
    /** It would poll, which may lead nowhere. */
    POLLS,
    /** It would do nothing. */
    WAITS
  }

  /** When the next launch in a stage's queue can start, as far as its buffers go. */
  enum Arrival {
    /** There is none. */
    NONE,
    READY,
    /** It waits for commands that are sure to end. */
    SOON,
    /** It waits for a command that needs another launch, or it will not run. */
    UNSURE
  }

  StageState state();

  /** Returns whether its kernel never returns. */
  boolean neverReturns();

  Progress progress();

  Arrival arrival();

  /** Returns whether it serves a launch that ends by itself. */
  default boolean isFinite() {
    return state().serves() && !neverReturns();
  }

  /** Returns whether it gets turns: it has a launch, or needs none. */
  default boolean isLive() {
    return state().serves() || state().isAutomatic();
  }

  /** Returns whether it gets turns, and has work for them. */
  default boolean isBusy() {
    return isLive() && progress() == Progress.WORKS;
  }
}
