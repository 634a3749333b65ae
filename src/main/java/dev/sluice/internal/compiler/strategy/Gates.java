package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ir.NormalForm;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Stands in for the declared depths between stages that share a buffer. A depth keeps a stage from
 * running far ahead of the stages that it feeds, and a design may rely on that: its reader may come
 * back to bytes that its writer has stored since. A gate stops the first stage only where it would
 * touch such bytes, so the rings can be long everywhere else.
 *
 * @param sharers the stages that share a buffer
 * @param meeting those of them that may touch the same bytes
 * @param gated the stage that has gates, if any
 */
public record Gates(
    Set<Integer> sharers, Set<Integer> meeting, Set<Integer> gated, List<Gate> gates) {
  public static final Gates NONE = new Gates(Set.of(), Set.of(), Set.of(), List.of());

  /** No more than so many elements are written to a ring until so many are read from another. */
  public record Gate(int ring, long written, int awaited, long read) {}

  /**
   * Returns the gates for a network that does not hold its sharers, unless they could wait for each
   * other. Throws an {@link Obstacle} if the counters do not tell where they must be.
   */
  static Optional<Gates> of(
      Request request, Network network, ChannelGraph channels, Function<Stage, NormalForm> forms) {
    Gates found =
        new Gates(request.sharing().stages(), new HashSet<>(), new HashSet<>(), new ArrayList<>());
    Flow flow = new Flow(request, network, channels, forms);
    for (Sharing.Overlap overlap : request.sharing().overlaps()) {
      if (!flow.uses(overlap.one()) || !flow.uses(overlap.other())) {
        continue;
      }
      boolean forward = flow.feeds(overlap.one().stage(), overlap.other().stage());
      Sharing.End first = forward ? overlap.one() : overlap.other();
      RunAhead lead = new RunAhead(flow, first, forward ? overlap.other() : overlap.one());
      if (lead.meets()) {
        found.meeting.addAll(List.of(overlap.one().stage(), overlap.other().stage()));
        if (found.gates.addAll(lead.gates())) {
          found.gated.add(first.stage());
        }
      }
    }

    // Two stages with gates, or one beside exact rings, could wait for each other.
    return Optional.of(found)
        .filter(
            any -> found.gated.size() <= 1 && (found.meeting.isEmpty() || network.exact.isEmpty()));
  }
}
