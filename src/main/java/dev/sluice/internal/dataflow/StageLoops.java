package dev.sluice.internal.dataflow;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.analysis.Obstacle;
import dev.sluice.internal.analysis.ParallelLoop;
import dev.sluice.internal.analysis.Reading;
import dev.sluice.internal.lang.Limits;
import dev.sluice.internal.lower.ParallelStages;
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
      unexamined.addAll(Limits.onDeepStack(() -> stages.readings(kernel)));
    } catch (Obstacle e) {
      refuse(e);
    }
  }

  /**
   * Returns what a function makes of the first loop for which it throws no obstacle, or throws the
   * first obstacle.
   */
  synchronized <T> T first(Function<ParallelLoop, T> use) {
    Obstacle first = null;
    for (int i = 0; i < examined.size() || examineNext(); i++) {
      try {
        return use.apply(examined.get(i).get());
      } catch (Obstacle e) {
        first = first == null ? e : first;
      }
    }
    throw requireNonNull(first);
  }

  private boolean examineNext() {
    Reading reading = unexamined.poll();
    if (reading != null) {
      try {
        ParallelLoop loop = Limits.onDeepStack(() -> stages.examine(reading));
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
