package dev.sluice.internal.compiler.transform.sweep;

import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.ir.Port;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A stage in a fused kernel.
 *
 * @param stage the number by which the host knows it
 * @param feeds for each port whose ring vanishes, the stage that writes it and its port
 */
public record Member(int stage, FlatLoop loop, Map<Port, Feed> feeds) {
  /** The writing end of a channel that vanishes. */
  public record Feed(Member writer, Port port) {}

  /** Returns it and all stages that are fused into it. */
  List<Member> withFeeders() {
    Set<Member> found = new LinkedHashSet<>();
    collect(found);
    return List.copyOf(found);
  }

  private void collect(Set<Member> found) {
    if (found.add(this)) {
      feeds.values().forEach(feed -> feed.writer.collect(found));
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Member that && stage == that.stage;
  }

  @Override
  public int hashCode() {
    return stage;
  }
}
