package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.type.Plan;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A kernel leaves commands in a channel, and the pipeline after it polls them. */
@Needs({Need.SPEED, Need.ONE_DRIVER})
class PrimedSequenceTest extends OnDevice {
  private static final int SIZE = 5_000;
  private static final String SOURCE =
      """
      channel int gains __attribute__((depth(8)));
      channel int raw;
      kernel void prime(global const int *x, global int *zero, int count) {
        for (int i = 0; i < count; i++) write_channel_intel(gains, x[i]);
        *zero = x[9];
      }
      kernel void feed(global const int *x, global const int *zero, int n) {
        for (int i = 0; i < n; i++) write_channel_intel(raw, x[i] - *zero);
      }
      kernel void scale(global int *y, int n) {
        int gain = 1;
        for (int i = 0; i < n; i++) {
          int sample = read_channel_intel(raw);
          bool arrived;
          int next = read_channel_nb_intel(gains, &arrived);
          if (arrived) gain = next;
          y[i] = sample * gain;
        }
      }
      """;

  private final Random random = new Random(1);
  private final Program program = channels(SOURCE).build();
  private final DeviceBuffer<int[]> x = cl.buffer(INT, SIZE);
  private final DeviceBuffer<int[]> y = cl.buffer(INT, SIZE);
  private final DeviceBuffer<int[]> zero = cl.buffer(INT, 1);
  private int[] input = {};

  private KernelCall prime(int count) {
    return program.kernel("prime").args(x, zero, count);
  }

  private Pipeline stream(int length) {
    return cl.pipeline(
        program.kernel("feed").args(x, zero, length), program.kernel("scale").args(y, length));
  }

  private void runOnNewInput(Command command) {
    input = random.ints(SIZE, -999, 999).toArray();
    x.write(input);
    command.launch().await();
  }

  /** Takes the commands as the places in the input from which they come. */
  private void assertGains(int length, int... commands) {
    assertThat(y.read(0, length))
        .isEqualTo(
            IntStream.range(0, length)
                .map(
                    i ->
                        (input[i] - input[9])
                            * (commands.length == 0
                                ? 1
                                : input[commands[Math.min(i, commands.length - 1)]]))
                .toArray());
  }

  private static boolean isSerial(Command command) {
    return command.explain().stages().get(0).form() == Plan.Form.SERIAL;
  }

  @Test
  void aRepeatedSequenceBecomesOneChainAndLeavesTheChannelEmpty() {
    Command sequence = cl.sequence(prime(3), stream(SIZE));
    for (int round = 0; round < 3; round++) {
      runOnNewInput(sequence);
      assertGains(SIZE, 0, 1, 2);
      assertThat(isSerial(prime(3))).isEqualTo(round == 0);
    }
    stream(SIZE).launch();
    assertGains(SIZE);
  }

  /** The copies have yet to run when the first kernel has ended and nothing else moves. */
  @Test
  void aPipelineWaitsAsAWholeForACommandBetweenThem() {
    DeviceBuffer<int[]> spare = cl.buffer(INT, 1);
    Pipeline pipeline = stream(SIZE);
    runOnNewInput(cl.sequence(prime(3), cl.copy(zero, spare), cl.copy(spare, zero), pipeline));
    assertGains(SIZE, 0, 1, 2);
    assertThat(pipeline.explain().stages()).noneMatch(stage -> stage.form() == Plan.Form.SERIAL);
  }

  @Test
  void otherCountsOfCommandsGiveTheirOwnResults() {
    runOnNewInput(cl.sequence(prime(2), stream(SIZE)));
    runOnNewInput(cl.sequence(prime(3), stream(SIZE)));
    assertGains(SIZE, 0, 1, 2);
    runOnNewInput(cl.sequence(prime(2), stream(SIZE)));
    assertGains(SIZE, 0, 1);
    runOnNewInput(cl.sequence(prime(2), prime(2), stream(SIZE)));
    assertGains(SIZE, 0, 1, 0, 1);
  }

  @Test
  void commandsThatAPipelineLeavesReachTheNext() {
    Command sequence = cl.sequence(prime(3), stream(2));
    runOnNewInput(sequence);
    assertGains(2, 0, 1);
    sequence.launch();
    assertGains(2, 2, 0);
    stream(SIZE).launch();
    assertGains(SIZE, 1, 2);
  }
}
