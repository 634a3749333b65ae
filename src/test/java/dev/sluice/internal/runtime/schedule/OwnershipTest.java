package dev.sluice.internal.runtime.schedule;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.Event;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.Pipe;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.DependencyException;
import dev.sluice.error.KernelException;
import dev.sluice.type.Fallback;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Elements belong to the launch that wrote them, and a failure goes where they would have gone. */
@Needs(Need.ONE_DRIVER)
class OwnershipTest {
  private static final String SOURCE =
      """
      #pragma OPENCL EXTENSION cl_intel_channels : enable
      channel int link __attribute__((depth(8))), polled __attribute__((depth(8)));
      channel int in, out, never, level, relayed;
      channel int port __attribute__((io("port")));
      kernel void send(global int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i]); }
      kernel void take(global int *gain, global int *y) { for (int i = 0; i < 2; i++) y[i] = *gain * read_channel_intel(link); }
      kernel void offer(int unit) { for (int i = 1; i <= 2; i++) write_channel_intel(polled, i * unit); }
      kernel void gather(global int *y) {
        for (int idle = 0; idle < 20000; idle++) {
          bool moved;
          int value = read_channel_nb_intel(polled, &moved);
          if (moved) { *y += value; idle = 0; }
        }
      }
      kernel void ask(global int *x) { for (int i = 0; i < 2; i++) write_channel_intel(in, x[i]); }
      __attribute__((autorun)) kernel void number(void) { for (int n = 0;; n++) write_channel_intel(out, read_channel_intel(in) + n); }
      kernel void hear(global int *y) { for (int i = 0; i < 2; i++) y[i] = read_channel_intel(out); }
      kernel void emit(global int *x) { for (int i = 0; i < 2; i++) write_channel_intel(port, x[i]); }
      kernel void release(void) { write_channel_intel(never, 0); }
      kernel void block(global int *x) { *x = read_channel_intel(never); }
      kernel void source(global int *x) { while (1) write_channel_intel(level, *x); }
      __attribute__((autorun)) kernel void relay(void) { while (1) write_channel_intel(relayed, read_channel_intel(level)); }
      kernel void sample(global int *y) { for (int i = 0; i < 100; i++) y[i] = read_channel_intel(relayed); }
      """;

  private final Sluice cl = Driver.builder().fallback(Fallback.ALWAYS).open();
  private final Program program = cl.programText(SOURCE).build();
  private final DeviceBuffer<int[]> one = cl.upload(new int[] {1});

  @AfterEach
  void close() {
    cl.close();
  }

  private KernelCall send(int... values) {
    return program.kernel("send").args(cl.upload(values), values.length);
  }

  private DeviceBuffer<int[]> taken(DeviceBuffer<int[]> gain) {
    DeviceBuffer<int[]> y = cl.buffer(INT, 2);
    program.kernel("take").args(gain, y).launch();
    return y;
  }

  /** Returns a buffer whose writer has been cancelled. */
  private DeviceBuffer<int[]> spoiled() {
    DeviceBuffer<int[]> x = cl.buffer(INT, 2);
    Event blocked = program.kernel("block").args(x).launch();
    assertThat(blocked.cancel()).isTrue();
    assertThatThrownBy(blocked::await).isInstanceOf(CancelledException.class);
    return x;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPipelineGetsNothingOfALaterLaunch(boolean laterIsAPipeline) {
    DeviceBuffer<int[]> first = cl.buffer(INT, 1);
    DeviceBuffer<int[]> second = cl.buffer(INT, 1);
    KernelCall later = program.kernel("offer").args(100);
    KernelCall gather = program.kernel("gather").args(second);
    Pipeline earlier =
        cl.pipeline(program.kernel("offer").args(1), program.kernel("gather").args(first));
    earlier.launch();
    if (laterIsAPipeline) {
      cl.pipeline(later, gather).launch();
    } else {
      later.launch().await();
      gather.launch();
    }
    assertThat(first.read()).containsExactly(3);
    assertThat(second.read()).containsExactly(300);
  }

  @Test
  void aStarvedPipelineDoesNotWaitForTheNext() {
    Event starved =
        cl.pipeline(send(1), program.kernel("take").args(one, cl.buffer(INT, 2))).launch();
    DeviceBuffer<int[]> y = cl.buffer(INT, 2);
    cl.pipeline(send(3, 4), program.kernel("take").args(one, y)).launch();
    assertThatThrownBy(starved::await).isInstanceOf(DeadlockException.class);
    assertThat(y.read()).containsExactly(3, 4);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void framesFailFromTheBadOneUntilTheFailureIsSeen(boolean readerFails) {
    DeviceBuffer<int[]> bad = spoiled();
    send(1, 2).launch();
    DeviceBuffer<int[]> before = taken(one);
    (readerFails ? send(3, 4) : program.kernel("send").args(bad, 2)).launch();
    DeviceBuffer<int[]> failed = taken(readerFails ? bad : one);
    send(5, 6).launch();
    DeviceBuffer<int[]> unaware = taken(one);
    assertThat(before.read()).containsExactly(1, 2);
    assertThatThrownBy(failed::read).isInstanceOf(DependencyException.class);
    assertThatThrownBy(unaware::read).hasCauseInstanceOf(CancelledException.class);
    send(7, 8).launch();
    assertThat(taken(one).read()).containsExactly(7, 8);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBadAccessReachesTheReader(boolean isSeenFirst) {
    Event sent = program.kernel("send").args(one, 2).launch();
    if (isSeenFirst) {
      assertThatThrownBy(sent::await).isInstanceOf(KernelException.class);
    }
    assertThatThrownBy(taken(one)::read).hasMessageContaining("its length is 1");
    send(7, 8).launch();
    assertThat(taken(one).read()).containsExactly(7, 8);
  }

  @Test
  void aHostEndGetsTheEarlierPacketsAndThenTheFailure() {
    Pipe<int[]> port = program.io("port", INT, 16);
    DeviceBuffer<int[]> bad = spoiled();
    program.kernel("emit").args(cl.upload(new int[] {1, 2})).launch();
    program.kernel("emit").args(bad).launch();
    assertThat(port.read(2)).containsExactly(1, 2);
    assertThatThrownBy(port::drain).isInstanceOf(DependencyException.class);
  }

  @Test
  void aFailureDoesNotWaitForAnEndlessKernelThatTheHostKeepsAlive() {
    Program live =
        cl.programText(
                """
                #pragma OPENCL EXTENSION cl_intel_channels : enable
                channel int frames;
                channel int gain __attribute__((io("gain"))), out __attribute__((io("out")));
                kernel void send(global int *x) { write_channel_intel(frames, *x); }
                kernel void scale(void) {
                  while (1) write_channel_intel(out, read_channel_intel(gain) * read_channel_intel(frames));
                }
                """)
            .build();
    Pipe<int[]> out = live.io("out", INT, 4);
    live.io("gain", INT, 4).write(new int[] {5, 6});
    DeviceBuffer<int[]> bad = spoiled();
    live.kernel("scale").launch();
    live.kernel("send").args(one).launch().await();
    live.kernel("send").args(bad).launch();
    Event later = live.kernel("send").args(one).launch();
    assertThatThrownBy(() -> later.await(Duration.ofSeconds(20)))
        .isInstanceOf(DependencyException.class);
    assertThat(out.read(1)).containsExactly(5);
    assertThatThrownBy(out::drain).isInstanceOf(DependencyException.class);
  }

  @Test
  void aCancelBeforeTheStartRestartsTheAutorunKernels() {
    DeviceBuffer<int[]> y = cl.buffer(INT, 2);
    DeviceBuffer<int[]> busy = cl.buffer(INT, 2);
    KernelCall ask = program.kernel("ask").args(cl.buffer(INT, 2));
    Pipeline numbering = cl.pipeline(ask, program.kernel("hear").args(y));
    numbering.launch();
    numbering.launch();
    assertThat(y.read()).containsExactly(2, 3);
    program.kernel("block").args(busy).launch();
    Event waiting =
        cl.pipeline(program.kernel("ask").args(busy), program.kernel("hear").args(busy)).launch();
    assertThat(waiting.cancel()).isTrue();
    program.kernel("release").launch();
    numbering.launch();
    assertThat(y.read()).containsExactly(0, 1);
  }

  /** Only the slice at 0 starts where a sub-buffer may. */
  @ParameterizedTest
  @ValueSource(ints = {0, 3})
  void aReaderOnOneSliceLetsItsWriterStartOnAnother(int readerAt) {
    DeviceBuffer<int[]> both = cl.upload(new int[] {1, 2, 0, 1, 2});
    program.kernel("take").args(cl.upload(new int[] {10}), both.slice(readerAt, 2)).launch();
    program.kernel("send").args(both.slice(3 - readerAt, 2), 2).launch();
    assertThat(both.read(readerAt, 2)).containsExactly(10, 20);
  }

  /** A board has one element in each of the two channels and in each of the two kernels. */
  @Test
  void anEndlessKernelSeesALaterWriteAsSoonAsOnABoard() {
    DeviceBuffer<int[]> y = cl.buffer(INT, 100);
    Pipeline sampling =
        cl.pipeline(program.kernel("source").args(one), program.kernel("sample").args(y));
    sampling.launch();
    one.write(new int[] {2});
    sampling.launch();
    assertThat(Arrays.copyOfRange(y.read(), 4, 100)).containsOnly(2);
  }
}
