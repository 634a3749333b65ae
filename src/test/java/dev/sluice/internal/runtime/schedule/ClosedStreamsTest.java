package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static dev.sluice.type.ElementType.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.Pipe;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.type.Fallback;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What becomes of a stream whose ends are closed, and of the next one. */
@Needs(Need.ONE_DRIVER)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ClosedStreamsTest {
  private final Sluice cl =
      Driver.builder().fallback(Fallback.ALWAYS).timeout(Duration.ofSeconds(60)).open();

  /** Each test has a kernel with channels of its own, so that one build serves all. */
  private final Program program =
      cl.programText(
              Driver.CHANNELS
                  + """
                  #define IO(name) channel int name __attribute__((io(#name)));
                  #define ENDS(name) IO(name##_in) IO(name##_out)
                  #define READ read_channel_intel
                  #define WRITE write_channel_intel
                  ENDS(gain) IO(control) ENDS(one) ENDS(own) ENDS(both) IO(monitor) ENDS(cut) ENDS(late)
                  ENDS(stretch) IO(stop) IO(tones) ENDS(deep) IO(beats)
                  kernel void beat(void) { WRITE(beats, 7); }
                  kernel void stray(global int *flag) { flag[*flag + 1] = 0; }
                  channel int queue __attribute__((depth(1024)));
                  kernel void head(void) { for (;;) WRITE(queue, READ(deep_in)); }
                  kernel void tail(void) {
                    for (;;) for (int v = READ(queue), i = 0; i < 100; i++) WRITE(deep_out, v);
                  }
                  kernel void gain(void) {
                    for (bool is;;) { int v = READ(gain_in); read_channel_nb_intel(control, &is); WRITE(gain_out, v); }
                  }
                  kernel void one(void) { WRITE(one_out, READ(one_in)); }
                  __attribute__((max_global_work_dim(0))) __attribute__((autorun))
                  kernel void own(void) { for (;;) WRITE(own_out, READ(own_in)); }
                  kernel void both(void) { for (;;) { int v = READ(both_in); WRITE(monitor, v); WRITE(both_out, v); } }
                  kernel void cut(void) { for (;;) WRITE(cut_out, READ(cut_in)); }
                  kernel void late(void) { for (;;) WRITE(late_out, READ(late_in)); }
                  kernel void stretch(void) {
                    for (;;) for (int v = READ(stretch_in), i = 0; i < 10000; i++) WRITE(stretch_out, v);
                  }
                  kernel void count(global long *polls) {
                    for (bool is;; ++*polls) if (read_channel_nb_intel(stop, &is) == 1 && is) return;
                  }
                  kernel void tone(void) { for (int i = 0;; i = i * i + 1) WRITE(tones, i); }
                  """)
          .build();

  @AfterEach
  void nothingHasFailed() {
    cl.finish();
  }

  @AfterAll
  void close() {
    cl.close();
  }

  @Test
  void aLoopThatStopsBetweenTwoLaunchesDoesNotEndItsStreamWell() {
    DeviceBuffer<int[]> flag = cl.buffer(INT, 1);
    try (Pipe<int[]> beats = program.io("beats", INT, 4)) {
      Event loop =
          cl.sequence(program.kernel("beat"), program.kernel("stray").args(flag))
              .repeatUntil(flag, 100)
              .launch();
      assertThatThrownBy(loop::await).hasMessageContaining("at the index 1");
      assertThat(beats.read(1)).containsExactly(7);
      assertThatThrownBy(beats::drain).hasMessageContaining("at the index 1");
    }
  }

  /** Each stream leaves all results but its first unread. */
  private void runStreams(String name, int length, Runnable launch) {
    for (int stream = 1; stream < 9; stream++) {
      int[] packets = new int[length];
      Arrays.fill(packets, stream);
      try (Pipe<int[]> in = program.io(name + "_in", INT, 4);
          Pipe<int[]> out = program.io(name + "_out", INT, 4)) {
        launch.run();
        in.write(packets);
        assertThat(out.read(1)).containsExactly(stream);
      }
    }
  }

  @Test
  void aControlChannelMayStayOpenOrNeverOpen() {
    runStreams("gain", 20, program.kernel("gain")::launch);
    try (Pipe<int[]> control = program.io("control", INT, 4)) {
      control.write(new int[1]);
      runStreams("gain", 20, program.kernel("gain")::launch);
    }
  }

  @Test
  void aLoopFinishesItsClosedStream() {
    runStreams("one", 20, program.kernel("one").repeat(20)::launch);
  }

  @Test
  void anAutorunKernelFinishesItsClosedStream() {
    runStreams("own", 20, () -> {});
  }

  @Test
  void aStageMaySendThousandsForEachPacket() {
    for (int stream = 1; stream < 3; stream++) {
      try (Pipe<int[]> in = program.io("stretch_in", INT, 4);
          Pipe<int[]> out = program.io("stretch_out", INT, 4)) {
        program.kernel("stretch").launch();
        in.write(new int[] {stream});
        assertThat(out.read(1)).containsExactly(stream);
      }
    }
  }

  @Test
  void whatWaitsBetweenStagesIsWorkedOff() {
    for (int stream = 1; stream < 3; stream++) {
      int[] packets = new int[stream == 1 ? 1000 : 1];
      Arrays.fill(packets, stream);
      try (Pipe<int[]> in = program.io("deep_in", INT, 32);
          Pipe<int[]> out = program.io("deep_out", INT, 32)) {
        cl.pipeline(program.kernel("head"), program.kernel("tail")).launch();
        in.write(packets);
        assertThat(out.read(1)).containsExactly(stream);
      }
    }
  }

  @Test
  void aClosedOutputDoesNotHoldUpAnOpenOne() {
    try (Pipe<int[]> in = program.io("both_in", INT, 4);
        Pipe<int[]> out = program.io("both_out", INT, 4)) {
      program.io("monitor", INT, 4).close();
      program.kernel("both").launch();
      for (int i = 0; i < 100; i++) {
        in.write(new int[] {i});
        assertThat(out.read(1)).containsExactly(i);
      }
    }
  }

  @Test
  void aKernelThatPollsUntilItIsToldToStopGetsTheNextEnd() {
    Event count;
    try (Pipe<int[]> stop = program.io("stop", INT, 4)) {
      count = program.kernel("count").args(cl.buffer(LONG, 1)).launch();
      stop.write(new int[] {0});
    }
    try (Pipe<int[]> stop = program.io("stop", INT, 4)) {
      stop.write(new int[] {1});
      count.await();
    }
  }

  @Test
  void anEndlessSourceEndsWithItsOutput() {
    Event tone;
    try (Pipe<int[]> tones = program.io("tones", INT, 4)) {
      tone = program.kernel("tone").launch();
      assertThat(tones.read(4)).containsExactly(0, 1, 2, 5);
    }
    tone.await();
  }

  @Test
  void anOutputThatOpensAfterItsLaunchLosesNothing() {
    for (int stream = 1; stream < 4; stream++) {
      try (Pipe<int[]> in = program.io("late_in", INT, 4)) {
        in.write(new int[] {stream, -stream});
      }
      program.kernel("late").launch().await();
      try (Pipe<int[]> out = program.io("late_out", INT, 4)) {
        assertThat(out.drain()).containsExactly(stream, -stream);
      }
    }
  }

  @Test
  void theFailureOfASourceDoesNotReachTheNextStream() {
    try (Pipe<int[]> out = program.io("cut_out", INT, 4);
        Pipe<int[]> in = program.io("cut_in", INT, 4)) {
      program.kernel("cut").launch();
      in.subscriber().onError(new IllegalStateException("no signal"));
      assertThatThrownBy(out::drain).hasMessageContaining("no signal");
    }
    try (Pipe<int[]> out = program.io("cut_out", INT, 4)) {
      assertThat(out.drain()).isEmpty();
      try (Pipe<int[]> in = program.io("cut_in", INT, 4)) {
        program.kernel("cut").launch();
        in.write(new int[] {7});
      }
      assertThat(out.drain()).containsExactly(7);
    }
  }
}
