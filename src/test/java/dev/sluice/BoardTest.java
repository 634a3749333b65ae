package dev.sluice;

import static dev.sluice.type.ElementType.FLOAT;
import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.error.DeadlineException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.call.Calls;
import dev.sluice.testbed.TestBed;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Binaries on the test bed's boards, and on the emulator where it can run them. */
@Tag("bed")
@Needs(Need.BINARIES)
class BoardTest extends OnDevice {
  private static final String CONNECTED =
      TestBed.is("xrt")
          ? """
          pipe int link __attribute__((xcl_reqd_pipe_depth(16)));
          kernel void feed(global const int *x, int n) { for (int i = 0; i < n; i++) { int v = x[i]; write_pipe_block(link, &v); } }
          kernel void drain(global int *y, int n) { for (int i = 0, v; i < n; i++) { read_pipe_block(link, &v); y[i] = v; } }
          """
          : Driver.CHANNELS
              + """
              channel int link __attribute__((depth(16)));
              kernel void feed(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i]); }
              kernel void drain(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(link); }
              """;
  private static final String HOST_PIPES =
      """
      #pragma OPENCL EXTENSION cl_intel_fpga_host_pipe : enable
      #define HOST __attribute__((intel_host_accessible, blocking))
      kernel void twice(HOST read_only pipe int in, HOST write_only pipe int out, int n) {
        for (int i = 0, value; i < n; i++) { read_pipe(in, &value); value *= 2; write_pipe(out, &value); }
      }
      """;
  private static final String INC =
      "kernel void inc(global int *x) { x[get_global_id(0)] += 1; }\n";

  @AfterEach
  void restoreTheDriver() {
    Calls.intercept(null);
  }

  private Program load(String source, boolean withSource) {
    return cl.programBinary(Driver.binary(source, withSource ? source : null)).build();
  }

  private static int[] count(int size) {
    return IntStream.range(0, size).toArray();
  }

  @ParameterizedTest
  @Timeout(30)
  @ValueSource(booleans = {true, false})
  void connectedKernelsRunTogether(boolean withSource) {
    Program program = load(CONNECTED, withSource);
    DeviceBuffer<int[]> x = cl.upload(count(1024));
    DeviceBuffer<int[]> y = cl.buffer(INT, 1024);
    cl.pipeline(program.kernel("drain").args(y, 100), program.kernel("feed").args(x, 100)).launch();
    cl.pipeline(
            program.kernel("drain").args(x.slice(512, 9), 9),
            program.kernel("feed").args(x.slice(256, 9), 9))
        .launch();
    assertThat(y.read(0, 100)).isEqualTo(count(100));
    assertThat(x.read(511, 3)).containsExactly(511, 256, 257);
  }

  @Test
  @Timeout(30)
  void launchesReturnAndKeepTheirOrderWhileAKernelWaitsForAChannel() {
    Program program = load(CONNECTED, true);
    List<DeviceBuffer<int[]>> outputs = Stream.generate(() -> cl.buffer(INT, 2)).limit(4).toList();
    // The first launch has to wait for more than the others.
    outputs.get(0).write(new int[2]);
    outputs.subList(1, 4).forEach(DeviceBuffer::read);
    List<Event> drains =
        outputs.stream().map(y -> program.kernel("drain").args(y, 2).launch()).toList();
    assertThatThrownBy(() -> drains.get(0).await(Duration.ofMillis(50)))
        .isInstanceOf(DeadlineException.class);
    program.kernel("feed").args(cl.upload(count(2)), 2).launch();
    drains.get(0).await();
    program.kernel("feed").args(cl.upload(new int[] {2, 3, 4, 5, 6, 7}), 6).launch();
    assertThat(outputs.stream().flatMapToInt(y -> IntStream.of(y.read())).toArray())
        .isEqualTo(count(8));
  }

  @Test
  @Timeout(30)
  @Needs(Need.BOARD)
  void commandsGoOnWhileNobodyWaits() throws InterruptedException {
    KernelCall inc = load(INC, true).kernel("inc").over(1).args(cl.buffer(INT, 1));
    AtomicInteger launched = new AtomicInteger();
    Calls.intercept(
        name -> name.equals("clEnqueueNDRangeKernel") && launched.incrementAndGet() < 0 ? -5 : 0);
    IntStream.range(0, 50).forEach(i -> inc.launch());
    Driver.awaitThat(() -> launched.get() == 50 && TestBed.pendingCommands() == 0);
    assertThat(launched).hasValue(50);
  }

  @ParameterizedTest
  @Needs(Need.HOST_PIPES)
  @ValueSource(booleans = {true, false})
  void hostPipesWork(boolean withSource) {
    Pipe<int[]> in = cl.pipe(INT, 8);
    Pipe<int[]> out = cl.pipe(INT, 8);
    in.write(new int[] {1});
    load(HOST_PIPES, withSource).kernel("twice").args(in, out, 3).launch();
    in.write(new int[] {2, 3});
    assertThat(out.read(9, Duration.ofSeconds(5))).containsExactly(2, 4, 6);
  }

  @Test
  @Needs(Need.HOST_PIPES)
  void aKernelThatTheDriverRefusesFailsWhoeverWaitsOnItsHostPipes() {
    Pipe<int[]> in = cl.pipe(INT, 2);
    Pipe<int[]> out = cl.pipe(INT, 2048);
    KernelCall twice = load(HOST_PIPES, true).kernel("twice").args(in, out, 3);
    if (!TestBed.isOn()) {
      Calls.intercept(name -> name.equals("clSetKernelArg") ? -50 : 0);
    }
    twice.launch();
    assertThatThrownBy(out::drain)
        .hasMessageContainingAll(
            "kernel twice",
            TestBed.isOn() ? "deeper than the host channel" : "CL_INVALID_ARG_VALUE");
    assertThatThrownBy(() -> in.write(new int[1])).hasMessageContaining("CL_INVALID_ARG_VALUE");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aKernelWithPrintfLoads(boolean withSource) {
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    load(
            "kernel void prints(global int *y, int v) { if (v < 0) printf(\"%d\", v); *y = v; }",
            withSource)
        .kernel("prints")
        .args(y, 6)
        .launch();
    assertThat(y.read()).containsExactly(6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void localMemoryIsNotHeldToTheNominalSize(boolean withSource) {
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    load(
            "kernel void k(global int *y) { local volatile int tile[8192]; tile[8191] = 3; *y ="
                + " tile[8191]; }",
            withSource)
        .kernel("k")
        .args(y)
        .launch();
    assertThat(y.read()).containsExactly(3);
  }

  @Test
  @Needs(Need.BOARD)
  void theSourceIsReadAsTheVendorsCompilerReadsIt() {
    String source =
        """
        #if INTELFPGA_CL
        #include "ihc_apint.h"
        typedef uint12_t sample;
        #elif defined __xilinx__
        typedef ushort sample;
        #else
        #error for boards only
        #endif
        kernel void k(global sample *samples) { *samples = 9; }
        """;
    assertThatThrownBy(() -> load(source, true).kernel("k").args(cl.buffer(FLOAT, 1)))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining("'samples' needs a buffer of sample (ushort)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "#include <missing.h>",
        "#error no",
        "kernel void inc(global int *x, int n) {}",
        "kernel void other(void) {}",
        "} ` {",
        "kernel void inc(global int *x) { read_channel_intel(3); }"
      })
  void noSourceStopsAGoodBinary(String beside) {
    Program program = cl.programBinary(Driver.binary(INC, beside)).build();
    DeviceBuffer<int[]> x = cl.buffer(INT, 1);
    program.kernel("inc").over(1).args(x).launch();
    assertThat(x.read()).containsExactly(1);
    assertThat(program.kernelNames()).containsExactly("inc");
    assertThat(program.warnings())
        .anyMatch(warning -> warning.toString().contains("loaded without"));
  }

  @Test
  @Needs(Need.BOARD)
  void withoutSourceTheRuntimesNamesAndTypesAreUsed() {
    KernelCall scale =
        load(
                "kernel void scale(global float *y, constant float *c, local float *t, float gain)"
                    + " { *t = *c; *y = gain * *t; }",
                false)
            .kernel("scale");
    DeviceBuffer<float[]> y = cl.buffer(FLOAT, 1);
    assertThatThrownBy(() -> scale.arg("y", cl.buffer(INT, 1)))
        .hasMessageContaining("'y' needs a buffer of float");
    scale
        .arg("y", y)
        .arg("c", cl.upload(new float[] {2}))
        .arg("t", LocalMemory.elements(1))
        .arg("gain", 3)
        .launch();
    assertThat(y.read()).containsExactly(6);
  }

  @Test
  @Needs(Need.BOARD)
  void aBufferTakesTheBankOfItsFirstArgumentAlsoAfterAWriteOrAnEarlierLife() {
    Program program =
        load(
            "kernel void one(global int *x_bank1) { *x_bank1 += 1; } kernel void two(global int"
                + " *x_bank2) { *x_bank2 += 2; }",
            true);
    for (int bank : new int[] {1, 2, 1}) {
      try (DeviceBuffer<int[]> x = cl.upload(count(777))) {
        program.kernel(bank == 1 ? "one" : "two").args(x).launch();
        assertThat(x.read(0, 2)).containsExactly(bank, 1);
        assertThat(TestBed.bankOfBuffer(4 * 777)).isEqualTo(bank);
      }
      cl.finish();
    }
  }

  @Test
  void aBufferCanBePlacedInABank() {
    DeviceBuffer<int[]> x = cl.bufferInBank(INT, 555, 3).write(count(555));
    load("kernel void k(global int *x_bank3) { *x_bank3 += 1; }", true)
        .kernel("k")
        .args(x.slice(256, 1))
        .launch();
    assertThat(x.read(255, 2)).containsExactly(255, 257);
    assertThatThrownBy(() -> cl.bufferInBank(INT, 1, -1)).hasMessageContaining("no bank -1");
    if (TestBed.isBoard()) {
      load(INC, true).kernel("inc").over(1).args(cl.bufferInBank(INT, 556, 2)).launch();
      catchThrowable(cl::finish);
      assertThat(TestBed.bankOfBuffer(4 * 556)).isEqualTo(2);
    }
  }

  @Test
  @Needs(Need.XRT)
  void aBufferInTheWrongBankIsRefusedWithAdvice() {
    assertThatThrownBy(
            load(INC, true).kernel("inc").over(1).args(cl.bufferInBank(INT, 1, 2)).launch()::await)
        .hasMessageContainingAll("argument 0", "bank");
  }

  @Test
  @Needs(Need.BOARD)
  void aSliceMayBeGivenTwiceButNotOverlapAWrittenArgument() {
    KernelCall add =
        load("kernel void add(global const int *x, global int *y) { *y += *x; *y += *x; }", true)
            .kernel("add");
    DeviceBuffer<int[]> x = cl.upload(count(512));
    add.args(x.slice(256, 1), x.slice(256, 1)).launch();
    assertThat(x.read(256, 1)).containsExactly(1024);
    assertThatThrownBy(add.args(x, x.slice(256, 1))::launch)
        .hasMessageContaining("must not overlap 'x' of add");
  }

  @Test
  @Needs(Need.BOARD)
  void fillsAndRectanglesAreRightAndAFillTakesLittleHostMemory() {
    DeviceBuffer<int[]> x = cl.buffer(INT, 9_000_000);
    load(INC, true).kernel("inc").over(1).args(x).launch();
    cl.fill(x.slice(2, x.size() - 3), 5).launch();
    cl.copy(x.slice(0, 6).box(3, 2).part(0, 0, 2, 2), x.slice(10, 8).box(4, 2).part(1, 0, 2, 2))
        .launch();
    assertThat(x.read(9, 9)).containsExactly(5, 5, 1, 0, 5, 5, 5, 5, 5);
    assertThat(x.read(x.size() - 2, 2)).containsExactly(5, 0);
    assertThat(TestBed.largestFill()).isLessThan(x.size());
  }

  @Test
  @Needs(Need.BOARD)
  void sourceIsRefusedByName() {
    assertThatThrownBy(cl.programText(INC)::build)
        .isInstanceOf(UsageException.class)
        .hasMessageContainingAll("has no compiler", TestBed.is("xrt") ? ".xclbin" : ".aocx");
  }
}
