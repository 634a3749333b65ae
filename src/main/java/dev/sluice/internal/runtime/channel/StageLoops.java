package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.fuse.ParallelStages;
import dev.sluice.internal.compiler.loop.ParallelLoop;
import dev.sluice.internal.compiler.loop.Reading;
import dev.sluice.internal.compiler.syntax.DeepStack;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The parallel loops that one stage may be taken as. Each is examined when a launch first needs it.
 * Thread-safe.
 */
final class StageLoops {
  private final ParallelStages stages;
  private final Deque<Reading> unexamined = new ArrayDeque<>();

  /** For each examined reading, what gives its loop or throws its obstacle. */
  private final List<Supplier<ParallelLoop>> examined = new ArrayList<>();

  StageLoops(ParallelStages stages, String kernel) {
    this.stages = stages;
    try {
      unexamined.addAll(DeepStack.call(() -> stages.readings(kernel)));
    } catch (Obstacle e) {
      refuse(e);
    }
  }

  /**
   * Returns what a function makes of the first loop for which it throws no obstacle. If there is
   * none, it throws the function's first obstacle, which is the nearest miss, or else the first
   * reading's.
   */
  synchronized <T> T first(Function<ParallelLoop, T> use) {
    List<Obstacle> ofLoops = new ArrayList<>();
    List<Obstacle> ofUses = new ArrayList<>();
    for (int i = 0; i < examined.size() || examineNext(); i++) {
      ParallelLoop loop = null;
      try {
        loop = examined.get(i).get();
        return use.apply(loop);
      } catch (Obstacle e) {
        (loop == null ? ofLoops : ofUses).add(e);
      }
    }
    throw (ofUses.isEmpty() ? ofLoops : ofUses).get(0);
  }

  private boolean examineNext() {
    Reading reading = unexamined.poll();
    if (reading != null) {
      try {
        ParallelLoop loop = DeepStack.call(() -> stages.examine(reading));
        examined.add(() -> loop);
      } catch (Obstacle e) {
        examined.add(throwing(e));
      }
    }
    return reading != null;
  }

  /** Keeps the stage serial from now on. */
  synchronized void refuse(Obstacle reason) {
    unexamined.clear();
    examined.clear();
    examined.add(throwing(reason));
  }

  private static Supplier<ParallelLoop> throwing(Obstacle reason) {
    return () -> {
      throw reason;
    };
  }
}
