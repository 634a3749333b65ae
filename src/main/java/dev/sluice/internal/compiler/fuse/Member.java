package dev.sluice.internal.compiler.fuse;

import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.loop.FlatLoop;
import java.util.Map;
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

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Member that && stage == that.stage;
  }

  @Override
  public int hashCode() {
    return stage;
  }
}
