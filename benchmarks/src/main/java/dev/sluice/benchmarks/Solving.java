package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.samples.ConjugateGradient;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.openjdk.jmh.annotations.Param;

/**
 * The conjugate-gradient sample on a five-point grid, against plain JOCL with hand-fused kernels.
 * That keeps its scalars on the device too, and reads the residual in each round to know when to
 * stop.
 */
public class Solving extends Pair {
  private static final String SOURCE = "kernels/samples/conjugate_gradient.cl";
  private static final float TOLERANCE = 1e-5f;
  private static final int MOST_ROUNDS = 1000;

  @Param("512")
  public int variant;

  /** A system on a torus, and its solution. */
  private static final class Grid {
    final int[] starts;
    final int[] columns;
    final float[] values;
    final float[] solution;
    final float[] b;

    Grid(int side) {
      int size = side * side;
      int[] steps = {-side, -1, 0, 1, side};
      starts = IntStream.rangeClosed(0, size).map(row -> 5 * row).toArray();
      columns =
          IntStream.range(0, 5 * size)
              .map(at -> Math.floorMod(at / 5 + steps[at % 5], size))
              .toArray();
      values = new float[5 * size];
      solution = Checks.random(size);
      b = new float[size];
      for (int at = 0; at < values.length; at++) {
        values[at] = at % 5 == 2 ? 4.01f : -1;
        b[at / 5] += values[at] * solution[columns[at]];
      }
    }

    /** The second run shows that none depends on the one before. */
    Runnable checked(Supplier<float[]> x, Runnable run) {
      run.run();
      run.run();
      Checks.close(x.get(), i -> solution[i], 0.01);
      return run;
    }
  }

  @Override
  Runnable prepareBaseline() {
    Grid grid = new Grid(variant);
    int size = grid.b.length;
    FusedDot dot = new FusedDot(Checks.source(SOURCE));
    Jocl cl = dot.cl;
    cl_mem b = cl.buffer(grid.b);
    cl_mem zeros = cl.buffer(new float[size]);
    cl_mem x = cl.buffer(grid.b);
    cl_mem r = cl.buffer(grid.b);
    cl_mem p = cl.buffer(grid.b);
    cl_mem q = cl.buffer(grid.b);
    cl_mem pq = cl.buffer(new float[1]);
    List<cl_mem> rr = List.of(cl.buffer(new float[1]), cl.buffer(new float[1]));
    cl_kernel multiply =
        cl.kernel(
            "multiply",
            cl.buffer(grid.starts),
            cl.buffer(grid.columns),
            cl.buffer(grid.values),
            p,
            q);
    Runnable curvature = dot.of(p, q, size, pq);
    List<Runnable> residual = rr.stream().map(result -> dot.of(r, r, size, result)).toList();
    List<cl_kernel> advance =
        rr.stream().map(now -> cl.kernel("advance", now, pq, p, q, x, r)).toList();
    List<cl_kernel> turn =
        List.of(
            cl.kernel("turn", rr.get(1), rr.get(0), r, p),
            cl.kernel("turn", rr.get(0), rr.get(1), r, p));
    long[] range = {size};
    float[] length = new float[1];
    return grid.checked(
        () -> cl.read(x, new float[size]),
        () -> {
          cl.copy(zeros, x, size);
          cl.copy(b, r, size);
          cl.copy(b, p, size);
          residual.get(0).run();
          float limit = TOLERANCE * TOLERANCE * cl.read(rr.get(0), length)[0];
          for (int round = 0; round < MOST_ROUNDS && length[0] > limit; round++) {
            cl.launch(multiply, range, null);
            curvature.run();
            cl.launch(advance.get(round % 2), range, null);
            residual.get(1 - round % 2).run();
            cl.launch(turn.get(round % 2), range, null);
            cl.read(rr.get(1 - round % 2), length);
          }
        });
  }

  @Override
  Runnable prepareSluice() {
    Grid grid = new Grid(variant);
    Sluice cl = Checks.open();
    KernelCall multiply =
        cl.programResource(SOURCE)
            .build()
            .kernel("multiply")
            .arg("starts", cl.upload(grid.starts))
            .arg("columns", cl.upload(grid.columns))
            .arg("values", cl.upload(grid.values));
    DeviceBuffer<float[]> x = cl.buffer(FLOAT, grid.b.length);
    Command solver =
        ConjugateGradient.solver(
            cl,
            Algorithms.on(cl).commands(),
            multiply,
            cl.upload(grid.b),
            x,
            TOLERANCE,
            MOST_ROUNDS);
    return grid.checked(x::read, () -> solver.launch().await());
  }
}
