package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.Sluice;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.type.Fallback;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The forms in which an endless stage between two host ends runs. */
@Needs(Need.ONE_DRIVER)
class LiveFormsTest {
  private static final int END = 1_000;
  private static final int[] X = new SplittableRandom(1).ints(20 * END, -1000, 1000).toArray();

  private final Sluice cl = Driver.builder().fallback(Fallback.ALWAYS).open();
  private Pipe<int[]> in;
  private Pipe<int[]> out;
  private Pipe<int[]> control;
  private KernelCall stage;

  @AfterEach
  void close() {
    cl.close();
  }

  private void start(Overrides overrides, String body) {
    ProgramBuilder builder =
        cl.programText(
            Driver.CHANNELS
                + """
                channel int in __attribute__((io("in")));
                channel int control __attribute__((io("control")));
                channel int out __attribute__((io("out")));
                #define TAKE read_channel_intel(in)
                #define GIVE(value) write_channel_intel(out, value);
                #define POLL { bool is; int g = read_channel_nb_intel(control, &is); if (is) gain = g; }
                """
                + "kernel void stage(void) { "
                + body
                + " }");
    Program program = Driver.with(overrides, builder).build();
    in = program.io("in", INT, END);
    out = program.io("out", INT, END);
    control = body.contains("POLL") ? program.io("control", INT, 4) : null;
    stage = program.kernel("stage");
    stage.launch();
  }

  private static int x(int i) {
    return i < 0 ? 0 : X[i];
  }

  /** Sends blocks of uneven lengths, and returns what the stage has done. */
  private String check(Overrides overrides, String body, IntUnaryOperator expected) {
    start(overrides, body);
    SplittableRandom random = new SplittableRandom(2);
    for (int from = 0, to; from < X.length; from = to) {
      to = Math.min(X.length, from + 1 + random.nextInt(random.nextBoolean() ? 5 : END));
      in.write(Arrays.copyOfRange(X, from, to));
      assertThat(out.read(to - from)).isEqualTo(IntStream.range(from, to).map(expected).toArray());
    }
    in.end();
    assertThat(out.drain()).isEmpty();
    return stage.explain().stages().get(0).reason();
  }

  /** The stream is twenty times as long as the loop that eager forms make. */
  @Test
  void aFilterRunsAsAFusedLoopForAnyLength() {
    String body =
        """
        int line[40] = {0};
        for (int last = 7;;) {
          for (int k = 39; k > 0; k--) line[k] = line[k - 1];
          line[0] = TAKE;
          GIVE(line[0] - 3 * line[39] + last)
          last = line[0];
        }
        """;
    assertThat(
            check(
                Overrides.NONE.withEagerForms(),
                body,
                i -> x(i) - 3 * x(i - 39) + (i == 0 ? 7 : x(i - 1))))
        .contains("its iterations are independent");
  }

  @Test
  void aCounterGoesOnCounting() {
    check(Overrides.NONE.withEagerForms(), "for (int i = 0;; i++) GIVE(TAKE + i)", i -> x(i) + i);
  }

  @Test
  void valuesThatGoRoundKeepTheirPhase() {
    check(
        Overrides.NONE.withEagerForms(),
        "for (int a = 1, b = 2, c = 3, t;; t = a, a = b, b = c, c = t) GIVE(TAKE * a)",
        i -> x(i) * (i % 3 + 1));
  }

  @Test
  void smallEndsKeepAStageInOneWorkItem() {
    assertThat(check(Overrides.NONE, "for (;;) GIVE(-TAKE)", i -> -x(i))).contains("too small");
  }

  /** {@code late} is the number of elements of a block that still have the gain before. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "false | 0 | | for (;;) { int v = TAKE; POLL GIVE(gain * v) }",
        "false | 1 | | for (;;) { POLL GIVE(gain * TAKE) }",
        "false | 0 | cpu | for (;;) { int v = TAKE; POLL GIVE(gain * v) }",
        "true | 0 | | for (;;) { int v = TAKE; POLL GIVE(gain * v) }",
        "true | 1 | | for (;;) { POLL GIVE(gain * TAKE) }",
        "true | 100 | | for (;;) { POLL for (int i = 0; i < 100; i++) GIVE(gain * TAKE) }"
      })
  void aCommandIsThereBeforeTheDataAfterIt(boolean inChunks, int late, String cpu, String loop) {
    Overrides overrides = inChunks ? Overrides.NONE.withEagerForms() : Overrides.NONE;
    start(
        overrides.withStart(Overrides.Start.AFTER_BUILDS).withCpuBeside(cpu == null ? "" : cpu),
        "int gain = 1; " + loop);
    for (int block = 0, gain = 1; block < X.length / END; block++) {
      int before = gain;
      if (block % 3 == 1) {
        gain = block + 1;
        control.write(new int[] {gain});
      }
      int[] sent = Arrays.copyOfRange(X, block * END, (block + 1) * END);
      in.write(sent);
      int[] got = out.read(END);
      // A stage that polls before it waits for its data may have done so already.
      int skipped = 0;
      while (skipped < late && got[skipped] == before * sent[skipped]) {
        skipped++;
      }
      for (int i = skipped; i < END; i++) {
        assertThat(got[i]).as("element %d of block %d", i, block).isEqualTo(gain * sent[i]);
      }
    }
    String reason = stage.explain().stages().get(0).reason();
    assertThat(reason.contains("it runs in chunks")).isEqualTo(inChunks);
    assertThat(reason.contains("on the CPU")).isEqualTo(cpu != null);
  }
}
