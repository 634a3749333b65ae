package dev.sluice.internal.runtime.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.stage.CallLog;
import dev.sluice.type.Cycles;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Random recordings, against a simulator that goes through the cycles one by one. */
class ReplayTest {
  private static final int SEEDS = 400;

  /** A call after so many cycles of work. */
  private record Call(int cycles, int ring, boolean writes) {}

  /** What the simulator finds. It has no cycles if the design hangs. */
  private record Outcome(OptionalLong cycles, long[] fullStalls) {}

  /**
   * The calls are those of one legal run with deep channels, in which some elements stay unread.
   */
  private static List<List<Call>> design(Random random, int rings) {
    int stages = 2 + random.nextInt(4);
    List<List<Call>> calls = Stream.<List<Call>>generate(ArrayList::new).limit(stages).toList();
    int[] writers = random.ints(rings, 0, stages).toArray();
    int[] readers = random.ints(rings, 0, stages).toArray();
    int[] fills = new int[rings];
    for (int burst = 0; burst < 60; burst++) {
      int ring = random.nextInt(rings);
      boolean writes = fills[ring] == 0 || random.nextInt(3) == 0;
      for (int left = writes ? 1 + random.nextInt(6) : fills[ring]; left > 0; left--) {
        fills[ring] += writes ? 1 : -1;
        calls
            .get(writes ? writers[ring] : readers[ring])
            .add(new Call(random.nextInt(3), ring, writes));
      }
    }
    return calls;
  }

  private static Recording recording(List<List<Call>> design, long[] depths) {
    StageCalls.Store store = new StageCalls.Store();
    List<Recording.Run> runs = new ArrayList<>();
    for (List<Call> own : design) {
      StageCalls calls = new StageCalls(store);
      own.forEach(call -> calls.add(CallLog.entry(call.cycles, call.ring, call.writes, false)));
      calls.seal();
      runs.add(
          new Recording.Run("k" + runs.size(), Recording.Duty.ENDS, calls, 1, List.of(), false));
    }
    return new Recording(
        runs,
        IntStream.range(0, depths.length)
            .mapToObj(ring -> new Recording.Channel("c" + ring, depths[ring], 4, 0, false))
            .toList());
  }

  private static Outcome simulate(List<List<Call>> design, long[] depths) {
    int[] next = new int[design.size()];
    int[] worked = new int[design.size()];
    long[] fills = new long[depths.length];
    long[] fullStalls = new long[depths.length];
    for (long cycle = 0; ; cycle++) {
      for (boolean moved = true; moved; ) {
        moved = false;
        for (int stage = 0; stage < next.length; stage++) {
          Call call =
              next[stage] < design.get(stage).size() ? design.get(stage).get(next[stage]) : null;
          if (call != null
              && worked[stage] == call.cycles
              && (call.writes ? fills[call.ring] < depths[call.ring] : fills[call.ring] > 0)) {
            fills[call.ring] += call.writes ? 1 : -1;
            next[stage]++;
            worked[stage] = 0;
            moved = true;
          }
        }
      }
      boolean works = false;
      boolean ended = true;
      for (int stage = 0; stage < next.length; stage++) {
        if (next[stage] < design.get(stage).size()) {
          Call call = design.get(stage).get(next[stage]);
          ended = false;
          if (worked[stage] < call.cycles) {
            worked[stage]++;
            works = true;
          } else if (call.writes) {
            fullStalls[call.ring]++;
          }
        }
      }
      if (!works) {
        return new Outcome(ended ? OptionalLong.of(cycle + 1) : OptionalLong.empty(), fullStalls);
      }
    }
  }

  private static long[] lowered(long[] depths, int ring) {
    long[] lower = depths.clone();
    lower[ring]--;
    return lower;
  }

  @Test
  void leastDepthsFinishAndNoneCanBeLowered() {
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      long[] floors = random.longs(2 + random.nextInt(6), 1, seed % 2 == 0 ? 2 : 5).toArray();
      List<List<Call>> design = design(random, floors.length);
      long[] depths = LeastDepths.of(recording(design, floors), floors);
      assertThat(simulate(design, depths).cycles).as("seed " + seed).isPresent();
      for (int ring = 0; ring < depths.length; ring++) {
        assertThat(depths[ring]).isGreaterThanOrEqualTo(floors[ring]);
        if (depths[ring] > floors[ring]) {
          assertThat(simulate(design, lowered(depths, ring)).cycles).as("seed " + seed).isEmpty();
        }
      }
    }
  }

  @Test
  void cyclesAndStallsAreThoseOfTheSimulator() {
    int finished = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      long[] depths = random.longs(2 + random.nextInt(6), 6, 24).toArray();
      List<List<Call>> design = design(random, depths.length);
      Outcome real = simulate(design, depths);
      Cycles cycles = CycleCount.of(recording(design, depths), null, List.of()).orElse(null);
      assertThat(cycles != null).as("seed " + seed).isEqualTo(real.cycles.isPresent());
      if (cycles == null) {
        continue;
      }
      finished++;
      assertThat(real.cycles).as("seed " + seed).hasValue(cycles.count());
      long[] deep = depths.clone();
      long[] fastest = depths.clone();
      for (Cycles.Channel channel : cycles.channels()) {
        int ring = Integer.parseInt(channel.name().substring(1));
        assertThat(channel.fullStalls()).isEqualTo(real.fullStalls[ring]);
        deep[ring] = channel.stallFreeDepth();
        fastest[ring] = channel.fastestDepth();
      }
      assertThat(simulate(design, deep).fullStalls).as("seed " + seed).containsOnly(0);
      assertThat(simulate(design, deep).cycles).hasValue(cycles.stallFreeCount());
      assertThat(simulate(design, fastest).cycles).hasValue(cycles.stallFreeCount());
      for (int ring = 0; ring < deep.length; ring++) {
        if (fastest[ring] > depths[ring]) {
          assertThat(simulate(design, lowered(fastest, ring)).cycles.orElseThrow())
              .isGreaterThan(cycles.stallFreeCount());
        }
        if (deep[ring] > depths[ring]) {
          assertThat(simulate(design, lowered(deep, ring)).fullStalls[ring])
              .as("seed " + seed)
              .isPositive();
        }
      }
    }
    assertThat(finished).isBetween(SEEDS / 4, SEEDS - 1);
  }
}
