package dev.sluice.internal.runtime.replay;

import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds depths with which a recording finishes, and of which none can be lowered alone.
 *
 * <p>One replay starts from the smallest depths, and at each deadlock deepens one of its full
 * channels by one. That channel needs its depth for as long as the deadlock's other full channels,
 * its rivals, keep theirs. So only a channel whose rivals grew later takes a replay of its own.
 */
public final class LeastDepths {
  /** The full rings of a deadlock, with the depths that they had after one of them had grown. */
  private static final class Proof {
    private final int[] rings;
    private final long[] depths;

    Proof(int[] rings, long[] now) {
      this.rings = rings;
      depths = new long[rings.length];
      for (int i = 0; i < rings.length; i++) {
        depths[i] = now[rings[i]];
      }
    }

    boolean holdsFor(long[] now) {
      return IntStream.range(0, rings.length).allMatch(i -> now[rings[i]] <= depths[i]);
    }
  }

  private LeastDepths() {}

  /** Returns the depth of each ring. None is below its floor. */
  public static long[] of(Recording recording, long[] floors) {
    long[] depths = floors.clone();
    @Nullable Proof[] proofs = new Proof[depths.length];
    Replay replay = new Replay(recording, depths, null);
    for (int[] full = replay.play(); full.length > 0; full = replay.play()) {
      int chosen = full[0];
      for (int ring : full) {
        chosen = isCheaper(recording, ring, chosen) ? ring : chosen;
      }
      replay.grow(chosen);
      proofs[chosen] = new Proof(full, depths);
    }
    for (int ring = 0; ring < depths.length; ring++) {
      Proof proof = proofs[ring];
      if (proof != null && !proof.holdsFor(depths)) {
        depths[ring] = alone(recording, depths, ring, floors[ring]);
      }
    }
    return depths;
  }

  /**
   * Lowers one of some depths that pass a test, to the least from a floor on with which they still
   * do.
   */
  public static void lower(long[] depths, int ring, long floor, Predicate<long[]> test) {
    long enough = depths[ring];
    long tooFew = floor - 1;
    // Most channels need their floor, or all that they have.
    for (int round = 0; tooFew + 1 < enough; round++) {
      depths[ring] = round == 0 ? floor : round == 1 ? enough - 1 : (tooFew + enough) / 2;
      if (test.test(depths)) {
        enough = depths[ring];
      } else {
        tooFew = depths[ring];
      }
    }
    depths[ring] = enough;
  }

  /**
   * Narrow elements take the least memory, and a channel that is declared deep is meant as the
   * buffer.
   */
  private static boolean isCheaper(Recording recording, int ring, int other) {
    Recording.Channel a = recording.channels().get(ring);
    Recording.Channel b = recording.channels().get(other);
    return a.elementBytes() != b.elementBytes()
        ? a.elementBytes() < b.elementBytes()
        : a.depth() != b.depth() ? a.depth() > b.depth() : ring < other;
  }

  /** Returns the least depth of one ring, while the others keep theirs. */
  private static long alone(Recording recording, long[] enough, int ring, long floor) {
    long[] depths = enough.clone();
    depths[ring] = floor;
    Replay replay = new Replay(recording, depths, null);
    while (depths[ring] < enough[ring] && replay.play().length > 0) {
      replay.grow(ring);
    }
    return depths[ring];
  }
}
