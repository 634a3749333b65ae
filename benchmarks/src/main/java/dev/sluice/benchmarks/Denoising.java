package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.FLOAT;

import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.Sluice;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.openjdk.jmh.annotations.Param;

/** 100 iterations of the denoising sample's three kernels, against plain JOCL. */
public class Denoising extends Pair {
  private static final String SOURCE = "kernels/samples/denoise.cl";

  @Param("2048")
  public int variant;

  @Override
  Runnable prepareBaseline() {
    Jocl cl = new Jocl(Checks.source(SOURCE), "-DTAU=0.25f -DWEIGHT=0.1f");
    float[] noisy = Checks.random(variant * variant);
    List<cl_mem> fields =
        Stream.generate(() -> cl.buffer(new float[noisy.length])).limit(3).toList();
    cl_mem smooth = cl.buffer(noisy);
    cl_kernel[] kernels = {
      cl.kernel("gradient", smooth, fields.get(0), fields.get(1)),
      cl.kernel("divergence", fields.toArray()),
      cl.kernel("update", cl.buffer(noisy), fields.get(2), smooth)
    };
    long[] range = {variant, variant};
    return checked(
        noisy,
        () -> cl.read(smooth, new float[noisy.length]),
        iterations -> {
          for (int i = 0; i < 3 * iterations; i++) {
            cl.launch(kernels[i % 3], range, null);
          }
          cl.finish();
        });
  }

  @Override
  Runnable prepareSluice() {
    Sluice cl = Checks.open();
    Program program =
        cl.programResource(SOURCE).define("TAU", 0.25f).define("WEIGHT", 0.1f).build();
    float[] noisy = Checks.random(variant * variant);
    List<DeviceBuffer<float[]>> fields =
        Stream.generate(() -> cl.buffer(FLOAT, noisy.length)).limit(3).toList();
    DeviceBuffer<float[]> smooth = cl.upload(noisy);
    KernelCall[] calls = {
      program.kernel("gradient").args(smooth, fields.get(0), fields.get(1)).over(variant, variant),
      program.kernel("divergence").args(fields.toArray()).over(variant, variant),
      program.kernel("update").args(cl.upload(noisy), fields.get(2), smooth).over(variant, variant)
    };
    return checked(noisy, smooth::read, iterations(cl, calls));
  }

  /** Returns what runs the calls so many times, and waits. */
  IntConsumer iterations(Sluice cl, KernelCall[] calls) {
    return iterations -> {
      for (int i = 0; i < 3 * iterations - 1; i++) {
        calls[i % 3].launch();
      }
      calls[2].launch().await();
    };
  }

  int checkedIterations() {
    return 3;
  }

  Runnable checked(float[] noisy, Supplier<float[]> result, IntConsumer run) {
    run.accept(checkedIterations());
    float[] smooth = noisy.clone();
    double[][] p = new double[2][noisy.length];
    for (int iteration = 0; iteration < checkedIterations(); iteration++) {
      for (int i = 0; i < noisy.length; i++) {
        double[] slope = {
          i % variant + 1 < variant ? smooth[i + 1] - smooth[i] : 0,
          i + variant < noisy.length ? smooth[i + variant] - smooth[i] : 0
        };
        for (int d = 0; d < 2; d++) {
          p[d][i] =
              (p[d][i] + 2.5 * slope[d])
                  / (1 + 2.5 * Math.sqrt(slope[0] * slope[0] + slope[1] * slope[1]));
        }
      }
      for (int i = 0; i < noisy.length; i++) {
        smooth[i] =
            (float)
                (noisy[i]
                    + 0.1
                        * (p[0][i]
                            - (i % variant > 0 ? p[0][i - 1] : 0)
                            + p[1][i]
                            - (i >= variant ? p[1][i - variant] : 0)));
      }
    }
    Checks.close(result.get(), i -> smooth[i], 1e-4);
    return () -> run.accept(100);
  }
}
