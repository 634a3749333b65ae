package dev.sluice.type;

import java.nio.file.Path;
import java.util.List;

/**
 * The clock cycles that a design of channel kernels takes as an ideal pipeline. It is a model, and
 * a lower bound for Intel's compiler, whose rules it follows; another may need fewer cycles. Its
 * {@code toString} is a report for people. Immutable. Only Sluice implements it, and may add
 * methods.
 */
public interface Cycles {
  /** One kernel, or one compute unit of it. */
  interface Stage {
    /** Returns the kernel's name, with the id of a compute unit in brackets. */
    String name();

    /** Returns the cycles that its loops take. */
    long working();

    /** Returns the cycles in which it waits for a channel, or only polls in vain. */
    long waiting();
  }

  /** One channel, or one element of a channel array. */
  interface Channel {
    /** Returns the name, with its indexes. */
    String name();

    /** Returns the number of elements that its declaration lets it hold. */
    long depth();

    /** Returns the cycles for which its writer waits, because it is full. */
    long fullStalls();

    /** Returns the cycles for which its reader waits, because it is empty. */
    long emptyStalls();

    /**
     * Returns the depth, at least the declared one, that it needs if no writer is to wait. An
     * endless source waits at any depth.
     */
    long stallFreeDepth();

    /**
     * Returns a depth, from the declared one to the {@link #stallFreeDepth}, that is enough for the
     * {@link #stallFreeCount}. A writer may wait without delaying the end, so it is often much
     * smaller.
     */
    long fastestDepth();
  }

  /**
   * Returns the cycles from the first stage's start to the last one's end, with the declared
   * depths.
   */
  long count();

  /**
   * Returns the cycles with each channel at its {@link Channel#stallFreeDepth}, or each at its
   * {@link Channel#fastestDepth}. No depths give fewer.
   */
  long stallFreeCount();

  /** Returns the name of the stage that works longest. */
  default String limitingStage() {
    return stages().get(0).name();
  }

  /** Returns the stages, the one that works longest first. */
  List<Stage> stages();

  /** Returns the channels that have carried something, in the order of the source. */
  List<Channel> channels();

  /**
   * Writes when each stage waits, and how full each channel is, as a trace that Perfetto opens. A
   * cycle shows as a microsecond.
   */
  void writeTrace(Path file);
}
