package dev.sluice.samples;

import static dev.sluice.type.ElementType.INT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.List;
import java.util.stream.IntStream;

/** A breadth-first search whose frontier goes back and forth between two pipes. */
public final class BreadthFirst {
  private BreadthFirst() {}

  /**
   * Returns each node's distance from a root, or -1. The edges of node n lead to {@code
   * targets[starts[n]]} up to {@code targets[starts[n + 1]]}.
   */
  public static int[] distances(Sluice cl, int[] starts, int[] targets, int root) {
    int nodes = starts.length - 1;
    try (Program program = cl.programResource("kernels/samples/breadth_first.cl").build();
        DeviceBuffer<int[]> edgeStarts = cl.upload(starts);
        DeviceBuffer<int[]> edgeTargets = cl.upload(targets);
        DeviceBuffer<int[]> distances =
            cl.upload(IntStream.range(0, nodes).map(node -> node == root ? 0 : -1).toArray());
        Pipe<int[]> odd = cl.pipe(INT, nodes);
        Pipe<int[]> even = cl.pipe(INT, nodes)) {
      List<Pipe<int[]>> frontiers = List.of(even, odd);
      even.write(new int[] {root});
      long size = 1;
      for (int level = 1; size > 0; level++) {
        Pipe<int[]> next = frontiers.get(level % 2);
        // One group size for all levels spares PoCL a compilation for each.
        program
            .kernel("expand")
            .args(edgeStarts, edgeTargets, distances, level, frontiers.get(1 - level % 2), next)
            .over((size + 63) / 64 * 64)
            .groupSize(64)
            .launch();
        size = next.count();
      }
      return distances.read();
    }
  }
}
