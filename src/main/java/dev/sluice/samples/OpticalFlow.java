package dev.sluice.samples;

import static dev.sluice.type.ElementType.DOUBLE2;
import static dev.sluice.type.ElementType.DOUBLE4;
import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.FLOAT2;
import static dev.sluice.type.ElementType.FLOAT4;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * TV-L1 optical flow from coarse to fine. Each level is one kernel, whose loop has {@code
 * grid_barrier()} in it.
 */
public final class OpticalFlow {
  private static final int SMALLEST_SIDE = 24;
  private static final int WARPS = 4;
  private static final int ITERATIONS = 30;

  private final Sluice cl;
  private final Program program;
  private final boolean doubles;
  private final List<DeviceBuffer<?>> made = new ArrayList<>();

  private OpticalFlow(Sluice cl, Program program) {
    this.cl = cl;
    this.program = program;
    doubles = cl.device().extensions().contains("cl_khr_fp64");
  }

  /**
   * Returns for each pixel of the first picture how far it has moved in the second, as x and y.
   * Both have one size.
   */
  public static float[] between(Sluice cl, Picture first, Picture second) {
    if (first.width() != second.width() || first.height() != second.height()) {
      throw new UsageException("the two pictures must have the same size");
    }
    int pixels = first.width() * first.height();
    try (Program program = cl.programResource("kernels/samples/flow.cl").build();
        DeviceBuffer<float[]> a = cl.upload(grey(first));
        DeviceBuffer<float[]> b = cl.upload(grey(second));
        DeviceBuffer<float[]> result = cl.buffer(FLOAT2, pixels)) {
      OpticalFlow solver = new OpticalFlow(cl, program);
      try {
        program
            .kernel("narrow")
            .args(solver.solve(a, b, first.width(), first.height()), result)
            .over(pixels)
            .launch();
        return result.read();
      } finally {
        solver.made.forEach(DeviceBuffer::close);
      }
    }
  }

  private static float[] grey(Picture picture) {
    float[] grey = new float[picture.width() * picture.height()];
    for (int i = 0; i < 3 * grey.length; i++) {
      grey[i % grey.length] += picture.planes()[i] / 3;
    }
    return grey;
  }

  private DeviceBuffer<?> buffer(ElementType<?> type, int pixels) {
    made.add(cl.buffer(type, pixels));
    return made.get(made.size() - 1);
  }

  private DeviceBuffer<?> solve(
      DeviceBuffer<?> first, DeviceBuffer<?> second, int width, int height) {
    DeviceBuffer<?> flow = buffer(doubles ? DOUBLE2 : FLOAT2, width * height);
    if (Math.min(width, height) >= 2 * SMALLEST_SIDE) {
      DeviceBuffer<?> coarse =
          solve(halved(first, width, height), halved(second, width, height), width / 2, height / 2);
      program
          .kernel("enlarge")
          .args(coarse, width / 2, height / 2, flow)
          .over(width, height)
          .launch();
    }
    program
        .kernel("solve")
        .args(
            first,
            second,
            flow,
            buffer(doubles ? DOUBLE4 : FLOAT4, width * height),
            WARPS,
            ITERATIONS)
        .over(width, height)
        .launch();
    return flow;
  }

  private DeviceBuffer<?> halved(DeviceBuffer<?> picture, int width, int height) {
    DeviceBuffer<?> small = buffer(FLOAT, (width / 2) * (height / 2));
    program
        .kernel("halve")
        .args(picture, width, height, small)
        .over(width / 2, height / 2)
        .launch();
    return small;
  }

  /**
   * Returns a flow over a picture as colours: the hue is its direction, and the saturation its
   * length.
   */
  public static Picture coloured(float[] flow, Picture over) {
    int pixels = flow.length / 2;
    double[] lengths =
        IntStream.range(0, pixels)
            .mapToDouble(i -> Math.hypot(flow[2 * i], flow[2 * i + 1]))
            .toArray();
    double longest =
        Math.max(
            1e-6, DoubleStream.of(lengths).sorted().skip(pixels * 99L / 100).findFirst().orElse(1));
    float[] planes = new float[3 * pixels];
    for (int i = 0; i < planes.length; i++) {
      int pixel = i % pixels;
      int plane = i / pixels;
      planes[i] =
          (float)
              (1
                  - Math.min(1, lengths[pixel] / longest)
                      * (1
                          - Math.cos(
                              Math.atan2(flow[2 * pixel + 1], flow[2 * pixel])
                                  - plane * 2 * Math.PI / 3))
                      / 2);
    }
    return new Picture(over.width(), over.height(), planes);
  }
}
