package dev.sluice.internal.runtime.form.chunk;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.chunk.ChunkedLoop;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the runs of a loop have shown of how soon it forgets its state. It only guides the next
 * guess; every seam is still checked.
 *
 * <p>Probes, which are small batches that do not count, first double the chunks and their warm-up
 * together until the seams hold. Then they halve the way to the shortest warm-up for chunks of that
 * length, which is far shorter where a chunk starts just as the state starts anew.
 */
final class WarmUpSearch {
  private static final long SHORTEST = 16;
  private static final long LONGEST_OF_VARIABLES = 1 << 16;
  private static final long LONGEST_OF_ARRAYS = 1 << 18;

  /**
   * A loop that has not forgotten is tried again after so many launches, as other data may let it.
   */
  private static final int PATIENCE = 64;

  private final ChunkedLoop loop;
  private final boolean isEager;
  private final List<Obstacle> guessed;

  /** The ticks of a warm-up, and a power of two that those of a chunk are a multiple of. */
  long warmUp;

  long period;

  /** Whether the probes have ended. */
  boolean proven;

  /** Why the loop is serial, and the state that last differed at a seam. */
  @Nullable String refusal;

  @Nullable Obstacle suspect;

  /** The longest warm-up that has failed with this period, and the shortest that has held, or 0. */
  private long failing;

  private long holding;

  /** While a shorter period is probed, the one that has held; else 0. */
  private long longerPeriod;

  private int launches;

  /**
   * The ticks of all launches, if those tell them, and the ticks' worth of time that probes have
   * taken.
   */
  private double launchedTicks;

  private double probedTicks;

  WarmUpSearch(ChunkedLoop loop, boolean isEager) {
    this.isEager = isEager;
    this.loop = loop;
    guessed = loop.guessed();
    reset();
  }

  private void reset() {
    refusal = null;
    proven = guessed.isEmpty();
    probe(proven ? 0 : loop.byRows ? 1 : Math.max(isEager ? 1 : SHORTEST, loop.depth()));
  }

  private void probe(long ticks) {
    period = Long.highestOneBit(Math.max(1, 2 * ticks - 1));
    warmUp = ticks == 0 ? 0 : period;
    failing = 0;
    holding = 0;
    longerPeriod = 0;
    if (period
        > Math.max(
            loop.arrays.isEmpty() ? LONGEST_OF_VARIABLES : LONGEST_OF_ARRAYS, 4 * loop.depth())) {
      refusal = suspect == null ? null : suspect.getMessage();
    }
  }

  /**
   * Gives the loop up and returns false if the next probe would cost too much. Until one has held,
   * probes may take a tenth of the time of the serial launches.
   *
   * @param slowness how many ticks the serial form runs in the time that a chunk takes for one
   */
  boolean affordsProbe(long slowness) {
    if (proven
        || isEager
        || holding > 0
        || probedTicks + costOfProbe(slowness) <= launchedTicks / 10) {
      return true;
    }
    refuse("its stream is too short for chunks");
    if (suspect != null && probedTicks > 0) {
      refusal =
          suspect.getMessage()
              + " within "
              + period / 2
              + " iterations, and a longer trial would not pay";
    }
    return false;
  }

  void probes(long slowness) {
    probedTicks += costOfProbe(slowness);
  }

  /** A chunk runs its warm-up, and then twice as many ticks. */
  private double costOfProbe(long slowness) {
    return 3.0 * (double) period * (double) slowness;
  }

  /** Takes the ticks of a launch, which are infinite where nobody knows them. */
  void launched(double ticks) {
    launchedTicks += ticks;
    if (refusal != null && ++launches % PATIENCE == 0) {
      reset();
    }
  }

  /** Learns from a batch, unless another compute unit's has changed the guess since it began. */
  void learn(ChunkBatch batch) {
    if (batch.failed > 0) {
      suspect =
          batch.differing < guessed.size()
              ? guessed.get((int) batch.differing)
              : new Obstacle(
                  loop.source.at(), "a loop that the data steers does not end in a warm-up");
    }
    if (batch.warmUp != warmUp || batch.isProbe == proven || (batch.interrupted && batch.isProbe)) {
      return;
    }
    if (!proven) {
      probed(batch.failed == 0);
    } else if (2 * batch.failed >= batch.chunks - 1 && batch.failed > 0) {
      proven = false;
      probe(2 * Math.max(1, warmUp));
    } else if (batch.failed > 0
        && (batch.good < batch.chunks
            || warmUp < batch.length
            || 8 * batch.failed > batch.chunks)) {
      warmUp += (warmUp + 1) / 2;
    }
  }

  private void probed(boolean held) {
    if (longerPeriod != 0) {
      period = held ? period : longerPeriod;
      longerPeriod = 0;
      proven = true;
      return;
    }
    if (!held && holding == 0) {
      probe(2 * period);
      return;
    }
    holding = held ? warmUp : holding;
    failing = held ? failing : warmUp;
    proven = holding - failing <= Math.max(isEager ? 1 : SHORTEST / 2, holding / 16);
    // A filter forgets at a pace that varies, and a probe sees few seams.
    warmUp =
        !proven
            ? (failing + holding) / 2
            : !loop.arrays.isEmpty() || isEager ? holding : 2 * holding;
    // The first period comes from the size of the state, which may be far more than its age.
    long shorter = Long.highestOneBit(4 * warmUp - 1);
    if (proven && shorter < period) {
      longerPeriod = period;
      period = shorter;
      proven = false;
    }
  }

  /** Gives the loop up, and returns true. */
  boolean refuse(String why) {
    refusal = new Obstacle(loop.source.at(), why).getMessage();
    return true;
  }
}
