package dev.sluice.internal.compiler.loop;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.ast.Routine;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One way to take a stage as a nest of loops. Where its iterations depend on each other in one
 * reading, they may not in the next.
 *
 * @param levels how many of its loops count iterations; those inside them belong to one iteration
 * @param flat the one loop that the kernel's nest stands for, if it was split into rows
 */
public record Reading(Routine kernel, int levels, @Nullable CountedLoop flat) {
  /** Returns the readings of a kernel, those with the most iterations first. */
  public static List<Reading> all(Routine kernel, ChannelGraph channels) {
    LoopNest nest = LoopNest.of(kernel, channels, Integer.MAX_VALUE);
    int levels = nest.levels().size();
    List<Reading> all = new ArrayList<>(List.of(new Reading(kernel, levels, null)));
    for (int fewer = levels - 1; fewer > 0; fewer--) {
      all.add(new Reading(kernel, fewer, null));
    }
    if (levels == 1) {
      all.addAll(FlatLoop.readings(kernel, nest));
    }
    return all;
  }
}
