package dev.sluice.internal.compiler.transform.fusion;

import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Port;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stage in a fused kernel.
 *
 * @param stage the number by which the host knows it
 * @param feeds for each port whose ring vanishes, the end that writes it
 */
public record Member(int stage, FlatLoop loop, Map<Port, End> feeds) {
  /** A stage's end of a channel. */
  public record End(Member member, Port port) {}

  /** Returns it and all stages that are fused into it. */
  public List<Member> withFeeders() {
    return List.copyOf(
        Graphs.reachable(
            List.of(this), member -> member.feeds.values().stream().map(End::member).toList()));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Member that && stage == that.stage;
  }

  @Override
  public int hashCode() {
    return stage;
  }

  @Override
  public String toString() {
    return loop.form.kernel().name();
  }
}
