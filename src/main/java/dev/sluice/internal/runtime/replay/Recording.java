package dev.sluice.internal.runtime.replay;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What the stages of a run did with their channels. Stages whose calls all block do the same with
 * any depths, so one recording answers for all.
 *
 * @param channels by the numbers of their rings
 */
public record Recording(List<Run> runs, List<Channel> channels) {
  /** Starts the advice at the end of a deadlock's message. */
  public static final String FINISHES = "\nnote: it finishes with ";

  /** What is asked of a stage before a run counts as finished. */
  public enum Duty {
    /** A launch, which must end. */
    ENDS,
    /** An endless stage that leaves results, and must do all that it did. */
    DRAINS,
    /** An endless stage that only has to keep the others going. */
    SERVES,
    /**
     * An endless stage that needs no input, and whose calls were cut off by the recording's end.
     */
    RUNS_FREE
  }

  /**
   * One launch of a stage, or all that an endless stage or a compute unit did.
   *
   * @param lastCycles those that it spent after its last call
   * @param after the runs that must end before it starts
   * @param overlaps whether it has work-groups with barriers, of which a board runs several at once
   */
  public record Run(
      String name,
      Duty duty,
      StageCalls calls,
      long lastCycles,
      List<Integer> after,
      boolean overlaps) {
    boolean mustFinish() {
      return duty == Duty.ENDS || duty == Duty.DRAINS;
    }
  }

  /**
   * One ring.
   *
   * @param fill what it held when the recording began
   * @param outside whether a feed or a tap stands at one end, so that it never makes a stage wait
   */
  public record Channel(String name, long depth, long elementBytes, long fill, boolean outside) {}

  /** Returns the declared depths. */
  public long[] depths() {
    return channels.stream().mapToLong(Channel::depth).toArray();
  }

  /** Returns the advice that names the channels which need more than they declare. */
  public String advice(long[] depths) {
    String deeper =
        IntStream.range(0, depths.length)
            .filter(ring -> depths[ring] > channels.get(ring).depth)
            .mapToObj(ring -> depthOn(depths[ring], channels.get(ring).name))
            .collect(Collectors.joining(", "));
    return deeper.isEmpty() ? "" : FINISHES + deeper;
  }

  public static String depthOn(long depth, String channel) {
    return "depth(" + depth + ") on '" + channel + "'";
  }
}
