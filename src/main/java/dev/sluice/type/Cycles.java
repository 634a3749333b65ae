package dev.sluice.type;

import java.nio.file.Path;
import java.util.List;

/**
 * An estimate of the clock cycles that a design of channel kernels takes on an FPGA. It models an
 * ideal pipeline by the rules of Intel's compiler, so it is a lower bound for that compiler.
 * Another compiler may need fewer cycles. {@code toString} returns a readable report. Immutable.
 * Only Sluice implements it, and may add methods.
 */
public interface Cycles {
  /** One kernel, or one compute unit of it. */
  interface Stage {
    /** Returns the kernel's name, with the id of a compute unit in brackets. */
    String name();

    /** Returns the cycles that its loops take. */
    long working();

    /** Returns the cycles in which it waits for a channel, or polls one without success. */
    long waiting();
  }

  /** One channel, or one element of a channel array. */
  interface Channel {
    /** Returns the name, with its indexes. */
    String name();

    /** Returns the declared depth. */
    long depth();

    /** Returns the cycles in which its writer waits because it is full. */
    long fullStalls();

    /** Returns the cycles in which its reader waits because it is empty. */
    long emptyStalls();

    /**
     * Returns the depth at which its writer never waits, or the declared depth if that is more. A
     * writer that never ends waits at any depth.
     */
    long stallFreeDepth();

    /**
     * Returns a depth that is enough to finish in {@link #stallFreeCount} cycles. It lies between
     * the declared depth and the {@link #stallFreeDepth}. It is often much smaller than the latter,
     * because a writer can wait without delaying the end.
     */
    long fastestDepth();
  }

  /**
   * Returns the cycles from the first stage's start to the last one's end, with the declared
   * depths.
   */
  long count();

  /**
   * Returns the cycles that the design takes if each channel has its {@link
   * Channel#stallFreeDepth}, or if each has its {@link Channel#fastestDepth}. No depths give fewer
   * cycles.
   */
  long stallFreeCount();

  /** Returns the name of the stage with the most working cycles. */
  default String limitingStage() {
    return stages().get(0).name();
  }

  /** Returns the stages, in descending order of their working cycles. */
  List<Stage> stages();

  /** Returns the channels that have carried something, in the order of the source. */
  List<Channel> channels();

  /**
   * Writes a timeline for Perfetto that shows when each stage waits and how full each channel is.
   * One cycle appears as one microsecond.
   */
  void writeTrace(Path file);
}
