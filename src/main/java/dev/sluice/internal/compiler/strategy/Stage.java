package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/**
 * All that the choice of a form may depend on, of one stage or compute unit. It holds no buffer, so
 * equal launches are placed once.
 *
 * @param pipes the ring of each pipe parameter
 * @param aliased whether two of its parameters share memory that it writes
 */
public record Stage(
    int number,
    String kernel,
    Status status,
    Shape shape,
    Inputs inputs,
    Map<String, Integer> pipes,
    boolean aliased) {
  /** Whether a stage is to be placed. */
  public enum Status {
    IDLE,
    STARTING,
    RUNNING
  }

  /** Returns the ring of a port, if its indexes are known and within their array. */
  public OptionalInt ring(Port port, ChannelGraph channels) {
    if (port.channel().kind() == Variable.Kind.PARAMETER) {
      Integer ring = pipes.get(port.channel().name());
      return ring == null ? OptionalInt.empty() : OptionalInt.of(ring);
    }
    List<Long> extents = ChannelGraph.shape(port.channel());
    long flat = 0;
    for (int i = 0; i < extents.size(); i++) {
      long index = new Ranges(inputs).exactly(port.indexes().get(i)).orElse(-1);
      if (index < 0 || index >= extents.get(i)) {
        return OptionalInt.empty();
      }
      flat = flat * extents.get(i) + index;
    }
    return OptionalInt.of(channels.firstRing(port.channel()) + (int) flat);
  }

  boolean knows(Port port) {
    return port.indexes().stream().allMatch(index -> new Ranges(inputs).exactly(index).isPresent());
  }
}
