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
import dev.sluice.error.DeadlineException;
import dev.sluice.type.Fallback;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A chain of endless stages that the host feeds and drains. */
@Needs(Need.ONE_DRIVER)
class LiveStreamTest {
  private static final int END = 16;

  private final Sluice cl = Driver.builder().fallback(Fallback.ALWAYS).open();
  private final Program program =
      cl.programText(
              """
              #pragma OPENCL EXTENSION cl_intel_channels : enable
              channel int in __attribute__((io("in")));
              channel int control __attribute__((io("control")));
              channel int out __attribute__((io("out")));
              channel int link;
              kernel void add(void) { for (;;) write_channel_intel(link, 1 + read_channel_intel(in)); }
              kernel void scale(void) {
                for (int gain = 10;;) {
                  int value = read_channel_intel(link);
                  bool changed;
                  int wanted = read_channel_nb_intel(control, &changed);
                  if (changed) gain = wanted;
                  write_channel_intel(out, gain * value);
                }
              }
              """)
          .build();
  private final Pipe<int[]> in = program.io("in", INT, END);
  private final Pipe<int[]> control = program.io("control", INT, 4);
  private final Pipe<int[]> out = program.io("out", INT, END);
  private final Event live = cl.pipeline(program.kernel("add"), program.kernel("scale")).launch();

  @AfterEach
  void close() {
    cl.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theEndOfTheDataFlushesTheChain(boolean endsControl) {
    in.write(new int[] {0});
    assertThat(out.read(1)).containsExactly(10);
    control.write(new int[] {2});
    if (endsControl) {
      control.end();
    }
    in.write(IntStream.range(0, 3 * END).toArray());
    in.end();
    assertThat(out.drain()).isEqualTo(IntStream.range(0, 3 * END).map(i -> 2 * (i + 1)).toArray());
    live.await();
  }

  @Test
  void aStalledReaderHoldsTheWriterBack() {
    in.write(new int[1]);
    out.read(1);
    // Three rings, two ends, and an element in each stage.
    assertThatThrownBy(() -> in.write(new int[(3 * 4 + 2) * END + 3], Duration.ofMillis(500)))
        .isInstanceOf(DeadlineException.class);
  }

  @Test
  void thePacketsOfOneWriteStayTogether() {
    int length = 40 * END;
    CompletableFuture<Void> writers =
        CompletableFuture.allOf(
                IntStream.range(0, 3)
                    .mapToObj(
                        id ->
                            CompletableFuture.runAsync(
                                () -> in.write(IntStream.range(0, length).map(i -> id).toArray()),
                                work -> new Thread(work).start()))
                    .toArray(CompletableFuture<?>[]::new))
            .thenRun(in::end);
    int[] got = out.drain();
    writers.join();
    assertThat(got).hasSize(3 * length);
    for (int at = 0; at < got.length; at += length) {
      assertThat(Arrays.copyOfRange(got, at, at + length)).containsOnly(got[at]);
    }
  }
}
