package example;

import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import dev.sluice.algorithms.Algorithms;
import dev.sluice.algorithms.Expression;
import dev.sluice.algorithms.Operator;
import example.kernels.PowersProgram;
import example.kernels.PowersProgram.Pair;
import java.util.Arrays;

/** Uses the installed library as a module. */
public final class Main {

  private Main() {}

  public static void main(String[] args) {
    try (Sluice cl = Sluice.open()) {
      DeviceBuffer<int[]> x = cl.upload(new int[] {1, 2, 3});
      PowersProgram.build(cl).raise(x).over(3).launch();
      Algorithms algorithms = Algorithms.on(cl);
      DeviceBuffer<Pair[]> pairs =
          cl.upload(new Pair[] {new Pair(1, 0), new Pair(0, 1), new Pair(0, 0)});
      algorithms.map(Expression.of("x + p.a - p.b").with("x", x).with("p", pairs), x);
      algorithms.inclusiveScan(x, Operator.SUM, x);
      System.out.println(Sluice.class.getModule().getName() + " " + Arrays.toString(x.read()));
    }
  }
}
