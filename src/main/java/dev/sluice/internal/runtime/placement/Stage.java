package dev.sluice.internal.runtime.placement;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Bounds;
import dev.sluice.internal.compiler.ir.Inputs;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.pipe.PipeState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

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

  /**
   * Describes a stage with its launch. An autorun kernel, and one that is not launched, has none.
   */
  public static Stage of(
      int number,
      Routine kernel,
      List<Long> unit,
      Status status,
      @Nullable Launch launch,
      boolean needsGroups) {
    Map<String, Long> values = new HashMap<>();
    IntStream.range(0, 3).forEach(d -> values.put(Shape.UNIT + d, unit.get(d)));
    if (launch == null) {
      return new Stage(
          number, kernel.name(), status, Shape.SINGLE, new Inputs(values), Map.of(), false);
    }
    Map<String, Integer> pipes = new HashMap<>();
    for (int i = 0; i < launch.arguments().size(); i++) {

      if (launch.arguments().get(i) instanceof PipeState pipe) {
        pipes.put(kernel.parameters().get(i).name(), pipe.ring());
      }
    }
    values.putAll(launch.integers(kernel));
    Range range = launch.range();
    Shape shape =
        range.items() == 1 && range.global().size() == 1 && range.start(0) == 0
            ? Shape.SINGLE
            : new Shape(
                range.groupItems() > 1 && needsGroups ? Shape.Mode.GROUP : Shape.Mode.ITEMS,
                range.global().size(),
                IntStream.range(0, 3).mapToObj(range::groupSize).toList());
    List<Access> accesses = launch.accesses();
    boolean aliased =
        IntStream.range(0, accesses.size())
            .anyMatch(
                i ->
                    accesses.subList(0, i).stream()
                        .anyMatch(other -> Topology.conflict(accesses.get(i), other)));
    return new Stage(number, kernel.name(), status, shape, new Inputs(values), pipes, aliased);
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
      long index = new Bounds(inputs).exactly(port.indexes().get(i)).orElse(-1);
      if (index < 0 || index >= extents.get(i)) {
        return OptionalInt.empty();
      }
      flat = flat * extents.get(i) + index;
    }
    return OptionalInt.of(channels.firstRing(port.channel()) + (int) flat);
  }

  boolean knows(Port port) {
    return port.indexes().stream().allMatch(index -> new Bounds(inputs).exactly(index).isPresent());
  }

  long size(int dimension) {
    return inputs.values().getOrDefault(Shape.SIZE + dimension, 1L);
  }
}
