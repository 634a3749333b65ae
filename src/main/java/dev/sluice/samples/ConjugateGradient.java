package dev.sluice.samples;

import static dev.sluice.algorithms.Operator.SUM;
import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Scope;
import dev.sluice.Sluice;
import dev.sluice.algorithms.AlgorithmCommands;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Expression;
import java.util.Map;

/**
 * Solves A x = b for a sparse matrix that is symmetric and positive definite. It has one kernel of
 * its own. All scalars stay on the device, which also decides when to stop.
 */
public final class ConjugateGradient {
  private ConjugateGradient() {}

  /**
   * Returns x once the residual is at most a tolerance times b in length, or after so many rounds.
   * The entries of row i have the indexes from {@code starts[i]} up to {@code starts[i + 1]}.
   */
  @SuppressWarnings("try") // The scope closes the program and the buffers.
  public static float[] solve(
      Sluice cl,
      int[] starts,
      int[] columns,
      float[] values,
      float[] b,
      float tolerance,
      int mostRounds) {
    try (Scope scope = cl.scope();
        Algorithms algorithms = Algorithms.on(cl)) {
      KernelCall multiply =
          cl.programResource("kernels/samples/conjugate_gradient.cl")
              .build()
              .kernel("multiply")
              .arg("starts", cl.upload(starts))
              .arg("columns", cl.upload(columns))
              .arg("values", cl.upload(values));
      DeviceBuffer<float[]> x = cl.buffer(FLOAT, b.length);
      solver(cl, algorithms.commands(), multiply, cl.upload(b), x, tolerance, mostRounds).launch();
      return x.read();
    }
  }

  /**
   * Returns a command that solves for x, given a kernel that sets its parameter y to A times its
   * parameter x.
   */
  public static Command solver(
      Sluice cl,
      AlgorithmCommands does,
      KernelCall multiply,
      DeviceBuffer<float[]> b,
      DeviceBuffer<float[]> x,
      float tolerance,
      int mostRounds) {
    DeviceBuffer<float[]> r = cl.buffer(FLOAT, b.size());
    DeviceBuffer<float[]> p = cl.buffer(FLOAT, b.size());
    DeviceBuffer<float[]> q = cl.buffer(FLOAT, b.size());
    DeviceBuffer<float[]> bb = cl.buffer(FLOAT, 1);
    DeviceBuffer<float[]> rr = cl.buffer(FLOAT, 1);
    DeviceBuffer<float[]> pq = cl.buffer(FLOAT, 1);
    DeviceBuffer<float[]> old = cl.buffer(FLOAT, 1);
    DeviceBuffer<int[]> done = cl.buffer(INT, 1);
    Map<String, ?> names =
        Map.of(
            "x", x, "r", r, "p", p, "q", q, "bb", bb, "rr", rr, "pq", pq, "old", old, "t",
            tolerance);
    Command length = does.reduce(Expression.of("r * r").with(names), SUM, rr);
    Command round =
        cl.sequence(
            multiply.arg("x", p).arg("y", q).over(b.size()),
            does.reduce(Expression.of("p * q").with(names), SUM, pq),
            does.map(Expression.of("pq > 0 ? x + rr / pq * p : x").with(names), x),
            does.map(Expression.of("pq > 0 ? r - rr / pq * q : r").with(names), r),
            cl.copy(rr, old),
            length,
            does.map(Expression.of("r + rr / old * p").with(names), p),
            does.map(Expression.of("rr <= t * t * bb").with(names), done));

    Command start =
        cl.sequence(cl.fill(x, 0), cl.copy(b, r), cl.copy(b, p), length, cl.copy(rr, bb));
    return cl.sequence(start, round.repeatUntil(done, mostRounds));
  }
}
