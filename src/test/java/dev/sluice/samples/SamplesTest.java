package dev.sluice.samples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The samples against plain Java. */
class SamplesTest extends OnDevice {
  private static final int WIDTH = 12;
  private static final int HEIGHT = 9;

  private final Picture picture = Picture.generated(WIDTH, HEIGHT);

  @Test
  @Needs(Need.SOUND_COMPILER)
  void conjugateGradientsSolveATridiagonalSystem() {
    int size = 40;
    int[] starts = IntStream.rangeClosed(0, size).map(row -> 3 * row).toArray();
    int[] columns =
        IntStream.range(0, 3 * size).map(at -> (at / 3 + at % 3 + size - 1) % size).toArray();
    float[] values = new float[3 * size];
    float[] b = new float[size];
    for (int at = 0; at < values.length; at++) {
      values[at] = at % 3 == 1 ? 2.5f : -1;
      b[at / 3] += values[at] * (columns[at] % 7);
    }
    float[] x = ConjugateGradient.solve(cl, starts, columns, values, b, 1e-6f, 100);
    IntStream.range(0, size).forEach(i -> assertThat(x[i]).isCloseTo(i % 7, within(1e-3f)));
  }

  @Test
  void denoisingGivesWhatJavaGives() {
    float[] given = picture.planes();
    float[] smooth = given.clone();
    double[][] p = new double[2][given.length];
    double step = Denoise.TAU / Denoise.WEIGHT;
    float[] before = given.clone();
    for (int iteration = 0; iteration < Denoise.ROUND * Denoise.MOST_ROUNDS; iteration++) {
      if (iteration > 0 && iteration % Denoise.ROUND == 0) {
        if (IntStream.range(0, given.length)
            .allMatch(i -> Math.abs(smooth[i] - before[i]) <= Denoise.SETTLED)) {
          break;
        }
        System.arraycopy(smooth, 0, before, 0, given.length);
      }
      for (int i = 0; i < given.length; i++) {
        double[] slope = {
          i % WIDTH + 1 < WIDTH ? smooth[i + 1] - smooth[i] : 0,
          i / WIDTH % HEIGHT + 1 < HEIGHT ? smooth[i + WIDTH] - smooth[i] : 0
        };
        for (int d = 0; d < 2; d++) {
          p[d][i] = (p[d][i] + step * slope[d]) / (1 + step * Math.hypot(slope[0], slope[1]));
        }
      }
      for (int i = 0; i < given.length; i++) {
        smooth[i] =
            (float)
                (given[i]
                    + Denoise.WEIGHT
                        * (p[0][i]
                            - (i % WIDTH > 0 ? p[0][i - 1] : 0)
                            + p[1][i]
                            - (i / WIDTH % HEIGHT > 0 ? p[1][i - WIDTH] : 0)));
      }
    }
    assertThat(Denoise.run(cl, picture).picture().planes()).containsExactly(smooth, within(1e-4f));
  }

  @Test
  void edgesAreWhatJavaFinds() {
    int pixels = WIDTH * HEIGHT;
    IntToDoubleFunction grey =
        i ->
            0.299 * picture.planes()[i]
                + 0.587 * picture.planes()[pixels + i]
                + 0.114 * picture.planes()[2 * pixels + i];
    float[] expected = new float[pixels];
    Arrays.fill(expected, 1);
    for (int y = 1; y < HEIGHT - 1; y++) {
      for (int i = y * WIDTH + 1; i < (y + 1) * WIDTH - 1; i++) {
        double[] slope = new double[2];
        for (int k = -1; k <= 1; k++) {
          slope[0] +=
              (2 - Math.abs(k))
                  * (grey.applyAsDouble(i + k * WIDTH + 1) - grey.applyAsDouble(i + k * WIDTH - 1));
          slope[1] +=
              (2 - Math.abs(k))
                  * (grey.applyAsDouble(i + WIDTH + k) - grey.applyAsDouble(i - WIDTH + k));
        }
        expected[i] = (float) (1 - Math.min(1, Math.hypot(slope[0], slope[1])));
      }
    }
    assertThat(Arrays.copyOf(Edges.run(cl, picture).picture().planes(), pixels))
        .containsExactly(expected, within(1e-5f));
  }

  @Test
  void quicksortSorts() {
    int[] values = new Random(1).ints(Need.SPEED.isMet() ? 3001 : 100, -500, 500).toArray();
    assertThat(Quicksort.sort(cl, values)).isEqualTo(IntStream.of(values).sorted().toArray());
  }

  @Test
  void theSearchFindsTheDistancesOnAGrid() {
    IntFunction<IntStream> neighbours =
        node ->
            IntStream.of(
                node % WIDTH + 1 < WIDTH ? node + 1 : node,
                node + WIDTH < WIDTH * HEIGHT ? node + WIDTH : node);
    int[] targets = IntStream.range(0, WIDTH * HEIGHT).flatMap(neighbours).toArray();
    assertThat(
            BreadthFirst.distances(
                cl,
                IntStream.rangeClosed(0, WIDTH * HEIGHT).map(node -> 2 * node).toArray(),
                targets,
                1))
        .isEqualTo(
            IntStream.range(0, WIDTH * HEIGHT)
                .map(node -> node % WIDTH == 0 ? -1 : node % WIDTH - 1 + node / WIDTH)
                .toArray());
  }

  private static Picture waves(double right, double down) {
    float[] planes = new float[3 * 64 * 64];
    for (int i = 0; i < planes.length; i++) {
      double x = i % 64 - right;
      double y = (i >> 6 & 63) - down;
      planes[i] =
          (float) (0.5 + 0.2 * Math.sin(0.23 * x + 0.1 * y) + 0.2 * Math.cos(0.19 * y - 0.07 * x));
    }
    return new Picture(64, 64, planes);
  }

  @Test
  @Needs(Need.SPEED)
  void opticalFlowRecoversAKnownShift() {
    float[] flow = OpticalFlow.between(cl, waves(0, 0), waves(2.5, -1.25));
    for (int pixel : new int[] {20 * 64 + 20, 32 * 64 + 32, 44 * 64 + 25}) {
      assertThat(Arrays.copyOfRange(flow, 2 * pixel, 2 * pixel + 2))
          .containsExactly(new float[] {2.5f, -1.25f}, within(0.05f));
    }
  }
}
