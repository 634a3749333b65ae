package dev.sluice.benchmarks;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.util.stream.IntStream;

/**
 * The front end and the passes on 50,000 lines, against ten runs on 5,000. A ratio near 1 says that
 * the time grows in step.
 */
public class FrontEnd extends Pair {
  static final int LINES = 50_000;

  private static Runnable lowering(int lines, int times) {
    SourceFile file =
        SourceFile.of(
            "large.cl",
            IntStream.range(0, lines / 10)
                .mapToObj(
                    i ->
                        """
                        #define GAIN@ (@ + 1)
                        int scaled@(const int *from, int n) {
                          int sum = 0;
                          for (int i = 0; i < n; i++) sum += from[i] * GAIN@ / n;
                          return sum;
                        }
                        kernel void run@(global int *y, int n) {
                          int own = scaled@(y, n);
                          y[get_global_id(0)] = work_group_reduce_add(own);
                        }
                        """
                            .replace("@", String.valueOf(i)))
                .collect(joining()));
    Options options = Options.of(Fallback.ALWAYS);
    return () ->
        IntStream.range(0, times)
            .forEach(
                any ->
                    Checks.equal(
                        DeepStack.call(
                                () ->
                                    new Lowering(
                                        Source.read(file, options, Target.PLAIN),
                                        options,
                                        Target.PLAIN))
                            .unit()
                            .kernels()
                            .size(),
                        lines / 10));
  }

  @Override
  Runnable prepareBaseline() {
    return lowering(LINES / 10, 10);
  }

  @Override
  Runnable prepareSluice() {
    return lowering(LINES, 1);
  }
}
