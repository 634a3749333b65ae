package dev.sluice.internal.runtime.stage;

import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * All that the scheduler knows of feeds, taps, trials, checks and warnings. It is called on the
 * scheduler's thread. The defaults see nothing and want nothing.
 */
public interface StageObserver {
  /** A reason why the launches of some stages must fail. */
  record Objection(List<StageInstance> stages, RuntimeException failure) {}

  /** What an observer does at an end of a ring, in the place of a kernel. */
  enum StandIn {
    NONE,
    /** It has elements or room. */
    ACTIVE,
    /** It has sent all that it had. */
    EXHAUSTED
  }

  /** A stage has got a launch, which is the {@code first} if no connected stage has one. */
  default void admitted(StageInstance stage, StageLaunch launch, boolean first) {}

  /** These stages are about to have a round. It may move elements now. */
  default void beforeRound(List<StageInstance> active) {}

  /** Serial stages have run. {@code log} fetches their channel calls, if it has asked for room. */
  default void ranSerially(
      Processor processor, List<StageInstance> stages, Supplier<LongBuffer> log) {}

  /** These stages have had a round. */
  default void ran(List<StageInstance> active) {}

  /** A launch has ended well, and its stage still holds its variables. */
  default void ended(StageInstance stage, StageLaunch launch) {}

  /** A failure has emptied these rings, and is about to reset these stages. */
  default void halted(List<StageInstance> stages, Set<Ring> rings, RuntimeException failure) {}

  /** The scheduler itself has failed or is being reset, which ends all waits for it. */
  default void aborted(RuntimeException failure) {}

  /**
   * A step has ended, after which there may be {@code more} to do. Returns whether it adds work.
   */
  default boolean stepped(boolean more) {
    return false;
  }

  /** The program is closing. */
  default void closing() {}

  /** Returns whether {@link #objection} is worth asking. */
  default boolean mayObject() {
    return false;
  }

  /** Is asked after an admission, and before any result leaves the scheduler. */
  default Optional<Objection> objection() {
    return Optional.empty();
  }

  /** Returns how many channel calls a round may log. With 0, it logs none. */
  default int logRoom() {
    return 0;
  }

  /** Returns whether an autorun kernel must run for its sake. */
  default boolean wants(StageInstance stage) {
    return false;
  }

  /** Returns whether it keeps what is written to a ring. */
  default boolean watches(Ring ring) {
    return false;
  }

  default StandIn standIn(Ring ring, boolean writes) {
    return StandIn.NONE;
  }

  /** Returns lines that may explain a failure of these connected stages. */
  default String notes(List<StageInstance> connected) {
    return "";
  }

  /** Returns lines on how to end a deadlock. It may run the stages, whose launches then fail. */
  default String advice(Set<StageInstance> stuck) {
    return "";
  }
}
