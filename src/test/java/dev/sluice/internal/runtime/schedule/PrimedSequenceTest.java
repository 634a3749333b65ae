package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.OnDevice;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.error.DependencyException;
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
      channel int raw, late;
      channel int few __attribute__((depth(64)));
      kernel void take(global int *to) { *to = read_channel_intel(late); }
      kernel void give(global const int *from) { write_channel_intel(late, *from); }
      kernel void poke(global int *to, int at) { to[at] = 1; }
      kernel void send(global int *copy, global const int *x) {
        for (int i = 0; i < 32; i++) write_channel_intel(few, copy[i] = x[i]);
      }
      kernel void add(global int *y, global const int *zero) {
        for (int i = 0; i < 32; i++) y[i] = read_channel_intel(few) + *zero;
      }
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

  private Command repeated(Command command) {
    for (int round = 0; round < 3; round++) {
      runOnNewInput(command);
    }
    return command;
  }

  @Test
  void thePrimerEndsWhileThePipelineWaitsForALaterCommand() {
    Command sequence = repeated(cl.sequence(prime(3), stream(SIZE)));
    program.kernel("take").args(y).launch();
    sequence.launch();
    program.kernel("give").args(zero).launch();
    assertGains(SIZE, 0, 1, 2);
  }

  @Test
  void oneStageOfARepeatedPipelineEndsWhileAnotherWaitsForALaterCommand() {
    DeviceBuffer<int[]> copy = cl.buffer(INT, 32);
    Command pipeline =
        repeated(
            cl.pipeline(program.kernel("send").args(copy, x), program.kernel("add").args(y, zero)));
    program.kernel("take").args(zero).launch();
    pipeline.launch();
    program.kernel("give").args(copy).launch();
    assertThat(y.read(31, 1)).containsExactly(input[31] + input[0]);
  }

  private Command repeatedOver(DeviceBuffer<int[]> samples) {
    return repeated(
        cl.sequence(
            prime(3),
            cl.pipeline(
                program.kernel("feed").args(samples, zero, SIZE),
                program.kernel("scale").args(y, SIZE))));
  }

  @Test
  void aSpoiledBufferOfThePipelineLeavesThePrimersResult() {
    DeviceBuffer<int[]> samples = cl.upload(new int[SIZE]);
    Command sequence = repeatedOver(samples);
    program.kernel("poke").args(samples, SIZE).launch();
    Event event = sequence.launch();
    assertThat(zero.read()).containsExactly(input[9]);
    assertThatThrownBy(event::await).isInstanceOf(DependencyException.class);
  }

  @Test
  void cancellingAnInputOfThePipelineLeavesThePrimersResult() {
    DeviceBuffer<int[]> samples = cl.upload(new int[SIZE]);
    Command sequence = repeatedOver(samples);
    Event loop = program.kernel("poke").args(samples, 0).repeat(1L << 40).launch();
    Event event = sequence.launch();
    assertThat(loop.cancel()).isTrue();
    assertThat(zero.read()).containsExactly(input[9]);
    assertThatThrownBy(event::await).isInstanceOf(DependencyException.class);
  }

  @Test
  void commandsOfAPrimerThatWasOvertakenKeepTheirPlace() {
    Command sequence = repeated(cl.sequence(prime(3), stream(SIZE)));
    DeviceBuffer<int[]> held = cl.buffer(INT, 1);
    prime(3).launch().await();
    program.kernel("take").args(held).launch();
    Event overtaken = program.kernel("prime").args(x, held, 2).launch();
    stream(SIZE).launch().await();
    program.kernel("give").args(zero).launch();
    overtaken.await();
    sequence.launch();
    assertGains(SIZE, 0, 1, 0, 1, 2);
  }

  @Test
  void aLoopOverStagesWithEmptyRangesDoesNothing() {
    Pipeline empty =
        cl.pipeline(
            program.kernel("feed").args(x, zero, SIZE).over(0),
            program.kernel("scale").args(y, SIZE).over(0));
    runOnNewInput(empty.repeat(2));
    runOnNewInput(cl.sequence(prime(3).over(0), empty).repeat(2));
    assertThat(y.read()).containsOnly(0);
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
