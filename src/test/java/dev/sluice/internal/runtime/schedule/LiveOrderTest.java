package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlineException;
import dev.sluice.type.Fallback;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which commands and which launch an element from the host meets. */
@Needs(Need.ONE_DRIVER)
class LiveOrderTest {
  private final Sluice cl = Driver.builder().fallback(Fallback.ALWAYS).open();

  @AfterEach
  void close() {
    cl.close();
  }

  private Program build(String kernel, String... channels) {
    StringBuilder text = new StringBuilder(Driver.CHANNELS);
    for (String name : channels) {
      text.append("channel int " + name + " __attribute__((io(\"" + name + "\")));\n");
    }
    return cl.programText(text + kernel).build();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void dataDoesNotOvertakeAFullEndOfCommands(boolean opensLate) {
    Program program =
        build(
            """
            kernel void stage(void) {
              for (int last = 0;;) {
                int value = read_channel_intel(in);
                for (bool is = true; is;) {
                  int command = read_channel_nb_intel(control, &is);
                  if (is) last = command;
                }
                write_channel_intel(out, value + last);
              }
            }
            """,
            "control",
            "in",
            "out");
    int commands = 10_000;
    Pipe<int[]> in = program.io("in", INT, 4);
    Pipe<int[]> out = program.io("out", INT, 4);
    Pipe<int[]> control = opensLate ? null : program.io("control", INT, commands);
    program.kernel("stage").launch();
    in.write(new int[] {1});
    assertThat(out.read(1)).containsExactly(1);
    control = opensLate ? program.io("control", INT, commands) : control;
    control.write(IntStream.rangeClosed(1, commands).toArray());
    in.write(new int[] {1});
    assertThat(out.read(1)).containsExactly(1 + commands);
  }

  /** A third end keeps the scheduler at work while the host writes the other two. */
  @Test
  void polledDataDoesNotOvertakeACommand() {
    Program program =
        build(
            """
            kernel void stage(void) {
              for (int gain = 0;;) {
                bool has, is;
                read_channel_nb_intel(noise, &is);
                int value = read_channel_nb_intel(in, &has);
                int command = read_channel_nb_intel(control, &is);
                if (is) gain = command;
                if (has) write_channel_intel(out, gain * value);
              }
            }
            """,
            "control",
            "noise",
            "in",
            "out");
    Pipe<int[]> control = program.io("control", INT, 4);
    Pipe<int[]> noise = program.io("noise", INT, 4);
    Pipe<int[]> in = program.io("in", INT, 4);
    Pipe<int[]> out = program.io("out", INT, 4);
    program.kernel("stage").launch();
    SplittableRandom random = new SplittableRandom(1);
    for (int gain = 1; gain <= 5_000; gain++) {
      noise.write(new int[1]);
      for (long until = System.nanoTime() + random.nextInt(100_000); System.nanoTime() < until; ) {
        Thread.onSpinWait();
      }
      control.write(new int[] {gain});
      in.write(new int[] {1});
      assertThat(out.read(1)).containsExactly(gain);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 1 << 16})
  void whatALaunchHasReadDoesNotReachOneWithOtherArguments(int packets) {
    Program program =
        build(
            """
            kernel void stage(int gain) {
              for (;;) {
                int tens = read_channel_intel(in), ones = read_channel_intel(in);
                write_channel_intel(out, gain * (10 * tens + ones));
              }
            }
            """,
            "in",
            "out");
    Pipe<int[]> out = program.io("out", INT, packets);
    for (int gain = 1; gain <= 2; gain++) {
      try (Pipe<int[]> in = program.io("in", INT, packets)) {
        Event launch = program.kernel("stage").args(gain).launch();
        in.write(new int[] {1, 2, 3});
        in.end();
        assertThat(out.drain()).containsExactly(12 * gain);
        launch.await();
      }
    }
  }

  private Program relay() {
    return build(
        "kernel void relay(void) { for (;;) write_channel_intel(out, read_channel_intel(in)); }",
        "in",
        "out");
  }

  @Test
  void thePacketsOfAClosedEndComeBeforeThoseOfTheNext() {
    Program program = relay();
    for (int i = 0; i < 3; i++) {
      try (Pipe<int[]> in = program.io("in", INT, 16)) {
        in.write(new int[] {2 * i, 2 * i + 1});
      }
    }
    Pipe<int[]> out = program.io("out", INT, 16);
    program.kernel("relay").launch();
    assertThat(out.drain()).containsExactly(0, 1, 2, 3, 4, 5);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noUnreadResultOfAClosedStreamReachesTheNext(boolean awaits) {
    Program program = relay();
    for (int stream = 1; stream < 17; stream++) {
      int[] packets = new int[stream];
      Arrays.fill(packets, stream);
      Event relay;
      try (Pipe<int[]> in = program.io("in", INT, 4);
          Pipe<int[]> out = program.io("out", INT, 4)) {
        relay = program.kernel("relay").launch();
        in.write(packets);
        assertThat(out.read(1)).containsExactly(stream);
        in.write(packets);
      }
      if (awaits) {
        relay.await();
      }
    }
  }

  @Test
  void aStageThatSendsMuchForEachPacketFinishesItsClosedStream() {
    Program program =
        build(
            """
            kernel void stretch(void) {
              for (;;) for (int v = read_channel_intel(in), i = 0; i < 200; i++) write_channel_intel(out, v);
            }
            """,
            "in",
            "out");
    for (int stream = 1; stream < 4; stream++) {
      try (Pipe<int[]> in = program.io("in", INT, 4);
          Pipe<int[]> out = program.io("out", INT, 4)) {
        program.kernel("stretch").launch();
        in.write(new int[] {stream, -1, -1});
        assertThat(out.read(1)).containsExactly(stream);
      }
    }
  }

  @Test
  void aStageThatSendsForEverEndsWithItsClosedEnds() {
    Program program =
        build(
            "kernel void drone(void) {"
                + " for (int tone = read_channel_intel(in);;) write_channel_intel(out, tone); }",
            "in",
            "out");
    Event drone;
    try (Pipe<int[]> in = program.io("in", INT, 4);
        Pipe<int[]> out = program.io("out", INT, 4)) {
      drone = program.kernel("drone").launch();
      in.write(new int[] {7, 8});
      assertThat(out.read(1)).containsExactly(7);
    }
    drone.await(Duration.ofSeconds(30));
  }

  @Test
  void noPacketOfACancelledStreamReachesTheNext() {
    Program program = relay();
    for (int stream = 1; stream < 4; stream++) {
      try (Pipe<int[]> in = program.io("in", INT, 4);
          Pipe<int[]> out = program.io("out", INT, 4)) {
        Event relay = program.kernel("relay").launch();
        in.write(new int[] {stream});
        assertThat(out.read(1)).containsExactly(stream);
        assertThatThrownBy(() -> in.write(new int[10_000], Duration.ofMillis(50)))
            .isInstanceOf(DeadlineException.class);
        relay.cancel();
        assertThatThrownBy(relay::await).isInstanceOf(CancelledException.class);
      }
    }
  }
}
