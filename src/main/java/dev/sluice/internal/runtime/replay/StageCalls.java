package dev.sluice.internal.runtime.replay;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.stage.CallLog;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The channel calls of one stage, in their order, as entries of a {@link CallLog}. They are kept in
 * blocks, and equal blocks are kept once, so a loop that repeats itself takes next to no memory.
 */
public final class StageCalls {
  private static final int BLOCK = 512;

  /** The distinct blocks of all stages of a run. */
  public static final class Store {
    private final Map<LongBuffer, long[]> blocks = new HashMap<>();
    private final long mostBlocks = Runtime.getRuntime().maxMemory() / 2 / (8 * BLOCK);

    private long[] kept(long[] block) {
      if (blocks.size() == mostBlocks) {
        throw new KernelException(
            "the record of this run's channel calls passes half of Java's memory; use a shorter"
                + " input, or give Java more with -Xmx");
      }
      return blocks.computeIfAbsent(LongBuffer.wrap(block), key -> block);
    }
  }

  private final Store store;
  private final List<long[]> blocks = new ArrayList<>();

  /** The bit for a ring's reading end is twice its number, and the next is for its writing end. */
  private final BitSet ends = new BitSet();

  private long[] latest = {};
  private long[] open = new long[BLOCK];
  private int filled;

  public StageCalls(Store store) {
    this.store = store;
  }

  public void add(long entry) {
    open[filled++] = entry;
    if (filled == BLOCK) {
      seal();
    }
  }

  /** Makes the calls so far visible. */
  public void seal() {
    long[] block = filled == BLOCK ? open : Arrays.copyOf(open, filled);
    if (!Arrays.equals(block, latest)) {
      latest = store.kept(block);
      open = new long[BLOCK];
      for (long entry : block) {
        if (!CallLog.missed(entry)) {
          ends.set(end(CallLog.ring(entry), CallLog.writes(entry)));
        }
      }
    }
    if (filled > 0) {
      blocks.add(latest);
    }
    filled = 0;
  }

  static int end(int ring, boolean writes) {
    return 2 * ring + (writes ? 1 : 0);
  }

  /** Returns whether some call has moved an element at an end of a ring. */
  public boolean uses(int ring, boolean writes) {
    return ends.get(end(ring, writes));
  }

  long count() {
    return blocks.stream().mapToLong(block -> block.length).sum();
  }

  IntStream ends() {
    return ends.stream();
  }

  List<long[]> blocks() {
    return blocks;
  }
}
