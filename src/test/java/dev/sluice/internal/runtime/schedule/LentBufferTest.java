package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.DeviceBuffer;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Program;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** A stage that only sends a buffer lets its reader take the elements from there. */
@Needs(Need.SPEED)
class LentBufferTest extends OnDevice {
  private static final int SIZE = 1 << 22;
  private static final int PART = 1 << 18;
  private static final String SOURCE =
      """
      channel int raw, smoothed;
      kernel void feed(global const int *x, int n) {
        for (int i = 0; i < n; i++) write_channel_intel(raw, x[i]);
      }
      kernel void smooth(int n) {
        int level = 0;
        for (int i = 0; i < n; i++) {
          level = (level >> 4) + read_channel_intel(raw);
          write_channel_intel(smoothed, level);
        }
      }
      kernel void take(global int *y, int n) {
        for (int i = 0; i < n; i++) y[i] = read_channel_intel(smoothed);
      }
      """;

  /** The second launch of take ends the loan, at a time when no stage can run. */
  @Test
  void aWriteAfterTheSendersEndDoesNotChangeWhatItSent() {
    Program program = channels(SOURCE).build();
    int[] input = new Random(1).ints(SIZE, 0, 9_999).toArray();
    int level = 0;
    for (int i = PART; i < SIZE; i++) {
      level = (level >> 4) + input[i];
    }
    DeviceBuffer<int[]> x = cl.upload(input);
    DeviceBuffer<int[]> y = cl.buffer(INT, SIZE);
    for (int round = 0; round < 16; round++) {
      x.write(SIZE - 1, new int[] {input[SIZE - 1]});
      program.kernel("take").args(y, PART).launch();
      program.kernel("take").args(y, SIZE - PART).launch();
      program.kernel("smooth").args(PART).launch();
      program.kernel("feed").args(x, SIZE).launch();
      x.write(SIZE - 1, new int[] {-7});
      assertThat(x.read(SIZE - 1, 1)).containsExactly(-7);
      program.kernel("smooth").args(SIZE - PART).launch();
      assertThat(y.read(SIZE - PART - 1, 1)).containsExactly(level);
    }
  }
}
