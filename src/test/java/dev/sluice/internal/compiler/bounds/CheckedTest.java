package dev.sluice.internal.compiler.bounds;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.KernelCall;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.ElementType;
import dev.sluice.type.Fallback;
import dev.sluice.type.Plan;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each kernel is right with n = 3, and goes one element too far with n = 4. */
@Tag("driver")
class CheckedTest {
  private static final Map<String, String> ARRAYS =
      Map.ofEntries(
          Map.entry("y[n] = 1;", "writes 'y' at the index 4, but its length is 4"),
          Map.entry("y[0] = y[3 - n];", "reads 'y' at the index -1"),
          Map.entry("global int *p = y; while (n--) p++; ++*p;", "'y' at the index 4"),
          Map.entry("((global short *)y)[2 * n] = 1;", "'y' at the index 8, but its length is 8"),
          Map.entry(
              "int own[4] = {0}; put(n > 0 ? own : own + 1, n); *y = own[3];",
              "'own' at the index 4"),
          Map.entry(
              "local int tile[2][4]; tile[0][n] = 1; *y = tile[0][3];", "'tile[0]' at the index 4"),
          Map.entry("View view = {y}; view.start[n] = 1;", "'y' at the index 4"),
          Map.entry(
              "View view = {y + 1000 * n}; view.start[n - 1000 * n] = 1;", "'y' at the index 4"),
          Map.entry(
              "int own[4] = {0}; Stack stack = {own}; push(&stack, n); *y = own[3];",
              "'own' at the index 4"),
          Map.entry(
              "local int row[4]; Tile tile = {row + 1}; tile.start[n - 1] = 1; *y = row[3];",
              "'row' at the index 4"),
          Map.entry(
              "int own[4] = {0}; for (int i = 0; i < 4; i++) own[i + (n >> 2)] = i; *y = own[3];",
              "'own' at the index 4"),
          Map.entry("vstore2((int2)(1), 0, y + n - 1);", "'y' at the index 4"),
          Map.entry("atomic_inc(&y[n]);", "'y' at the index 4"),
          Map.entry(
              "local int tile[8]; event_t copy = async_work_group_copy(tile, y, n + 1, 0);"
                  + " wait_group_events(1, &copy);",
              "reads 'y' at the index 4"),
          Map.entry("global int *p = y + n; grid_barrier(); *p = 1;", "'y' at the index 4"),
          Map.entry(
              "enqueue_kernel(get_default_queue(), 0, ndrange_1D(n + 1), ^{ y[get_global_id(0)] ="
                  + " 1; });",
              "in the work-item (4, 0, 0)"),
          Map.entry("global int *p = n > 3 ? 0 : y; *p = 1;", "through a null pointer"));

  private final Sluice cl = Driver.builder().open();

  @AfterEach
  void close() {

    cl.close();
  }

  @Test
  void aBadAccessFailsItsLaunchAndTouchesNothing() {
    List<String> bodies = List.copyOf(new TreeSet<>(ARRAYS.keySet()));
    Program program =
        cl.programText(
                "typedef struct { int *top; } Stack; void push(Stack *stack, int at) {"
                    + " stack->top[at] = 1; }\n"
                    + "typedef struct { local int *start; } Tile;\n"
                    + "typedef struct { global int *start; } View; void put(int *to, int at) {"
                    + " to[at] = 1; }\n"
                    + IntStream.range(0, bodies.size())
                        .mapToObj(
                            i ->
                                "kernel void k"
                                    + i
                                    + "(global int *y, int n) { "
                                    + bodies.get(i)
                                    + " }\n")
                        .collect(Collectors.joining()))
            .build();
    for (int i = 0; i < bodies.size(); i++) {
      DeviceBuffer<int[]> whole = cl.buffer(ElementType.INT, 8);
      DeviceBuffer<int[]> y = whole.slice(0, 4);
      KernelCall call = program.kernel("k" + i);
      call.args(y, 3).launch().await();
      assertThatThrownBy(() -> call.args(y, 4).launch().await(), bodies.get(i))
          .isInstanceOf(KernelException.class)
          .hasMessageContaining(ARRAYS.get(bodies.get(i)));
      assertThat(whole.slice(4, 4).read()).as(bodies.get(i)).containsOnly(0);
    }
  }

  @Test
  void aProofServesOnlyTheLaunchesThatAgreeWithIt() {
    KernelCall set =
        cl.programText(
                """
                kernel void set(global int *y, int n, int value) {
                  for (int i = 0; i < n; i++) y[get_global_id(0) + i] = value;
                }
                """)
            .build()
            .kernel("set")
            .over(1);
    DeviceBuffer<int[]> y = cl.buffer(INT, 4);
    KernelCall good = set.args(y, 4, 0);
    for (int value = 1; value <= 20; value++) {
      good.arg("value", value).launch();
    }
    assertThat(y.read()).containsExactly(20, 20, 20, 20);
    assertThat(
            List.of(
                good.arg("y", cl.buffer(INT, 3)), good.over(2), good.offset(1), good.arg("n", 5)))
        .allSatisfy(
            bad -> assertThatThrownBy(bad.launch()::await).isInstanceOf(KernelException.class));
  }

  @Test
  @Needs(Need.ONE_DRIVER)
  void aSourceThatCannotBeCheckedSaysSo() {
    KernelCall call =
        cl.programText("kernel void k(global int *y) { *y = _Generic(*y, int: 1); }")
            .build()
            .kernel("k");
    assertThat(call.args(cl.buffer(INT, 1)).explain().toString()).contains("not checked");
  }

  @Test
  void ofManyLaunchesInFlightOnlyTheBadOnesAndTheirDependentsFail() {
    KernelCall copy =
        cl.programText(
                "kernel void copy(global const int *x, global int *y, int at) { *y = x[at]; }")
            .build()
            .kernel("copy");
    DeviceBuffer<int[]> x = cl.upload(new int[] {7, 8});
    List<DeviceBuffer<int[]>> first =
        Stream.generate(() -> cl.buffer(ElementType.INT, 1)).limit(12).toList();
    List<DeviceBuffer<int[]>> second =
        Stream.generate(() -> cl.buffer(ElementType.INT, 1)).limit(12).toList();
    for (int i = 0; i < 12; i++) {
      copy.args(x, first.get(i), i % 3 == 2 ? i : i % 3).launch();
      copy.args(first.get(i), second.get(i), 0).launch();
    }
    for (int i = 11; i >= 0; i--) {
      if (i % 3 == 2) {
        assertThatThrownBy(second.get(i)::read).hasStackTraceContaining("at the index " + i + ",");
      } else {
        assertThat(second.get(i).read()).containsExactly(7 + i % 3);
      }
    }
  }

  @Test
  @Needs(Need.SPEED)
  void aLargeLaunchIsTestedUnlessItsArgumentsShowThatItIsGood() {
    KernelCall blur =
        cl.programText(
                """
                kernel void blur(global const int *x, global int *y, int last) {
                  int i = get_global_id(0);
                  y[i] = x[i] + (i < last ? x[i + 1] : 0);
                }
                """)
            .build()
            .kernel("blur")
            .over(1 << 16);
    DeviceBuffer<int[]> y = cl.buffer(ElementType.INT, 1 << 16);
    KernelCall good = blur.args(cl.upload(IntStream.range(0, 1 << 16).toArray()), y, 65_535);
    good.launch();
    assertThat(y.read(65_534, 2)).containsExactly(65_534 + 65_535, 65_535);
    assertThatThrownBy(() -> good.arg("last", 65_536).launch().await())
        .hasMessageContaining("'x' at the index 65536");
  }

  @Test
  @Needs(Need.SPEED)
  void aStoppableLaunchIsCheckedInEverySlice() {
    KernelCall gather =
        cl.programText("kernel void k(global int *y) { y[y[0] + get_global_id(0)] = 0; }")
            .build()
            .kernel("k")
            .args(cl.buffer(ElementType.INT, 999_999));
    gather.over(999_999).stoppable().launch().await();
    assertThatThrownBy(() -> gather.over(1_000_000).stoppable().launch().await())
        .hasMessageContaining("in the work-item (999999, 0, 0)");
  }

  @Test
  void indexesThatAreSureToBeGoodAreNotTested() {
    Source source =
        Source.read(
            SourceFile.of(
                "safe.cl",
                """
                kernel void k(uchar c, int n) {
                  int table[256];
                  for (int i = 0; i < 16; i++) { int row = 16 * i; table[row + (n & 15)] = table[c]; }
                  for (int i = 0; i <= 256; i++) table[i] = 0;
                  table[n % 256] = 0;
                }
                """),
            Options.of(Fallback.AUTO),
            Target.PLAIN);
    assertThat(
            DeepStack.call(
                    () ->
                        Printer.unit(
                            BoundsChecks.lower(source.unit(), Scrutiny.CHECKED, false, Set.of())
                                .unit()))
                .split("sluice_note\\("))
        .hasSize(1 + 2);
  }

  /**
   * The stages are a fused loop, chunks and work-groups. Each is good up to a limit, and then goes
   * too far in the middle of the stream.
   */
  @Test
  @Needs({Need.SPEED, Need.LONG_LOOPS, Need.ONE_DRIVER})
  void parallelStagesStayParallelAndAreChecked() {

    Program program =
        Driver.eager(
                cl.programText(
                        Driver.CHANNELS
                            + """
                            channel int raw, smooth;
                            kernel void feed(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(raw, x[i]); }
                            kernel void filter(int n, int mask) {
                              int gain[20];
                              for (int k = 0; k < 20; k++) gain[k] = k;
                              for (int i = 0, s = 0; i < n; i++) write_channel_intel(smooth, s = s / 2 + gain[read_channel_intel(raw) & mask]);
                            }
                            __attribute__((reqd_work_group_size(16, 1, 1))) kernel void drain(global int *y) {
                              local int tile[16];
                              tile[get_local_id(0)] = read_channel_intel(smooth);
                              barrier(CLK_LOCAL_MEM_FENCE);
                              y[get_global_id(0)] = tile[15 - get_local_id(0)];
                            }
                            """)
                    .fallback(Fallback.ALWAYS))
            .build();
    int size = 1 << 18;
    int[] input = IntStream.range(0, size).map(i -> i == 200_000 ? 59 : 32 + i % 20).toArray();
    int[] expected = new int[size];
    for (int i = 0, s = 0; i < size; i++) {
      s = s / 2 + (input[i] & 15);
      expected[i ^ 15] = s;
    }
    DeviceBuffer<int[]> x = cl.upload(input);
    DeviceBuffer<int[]> y = cl.buffer(ElementType.INT, size);
    Pipeline good = stages(program, x, 15, y);
    good.launch();
    assertThat(y.read()).isEqualTo(expected);
    assertThat(good.explain().stages()).allMatch(stage -> stage.form() == Plan.Form.PARALLEL);
    Map.of(
            "'feed' reads 'x' at the index 262143, but its length is 262143",
                stages(program, x.slice(0, size - 1), 15, cl.buffer(ElementType.INT, size)),
            "'filter' reads 'gain' at the index 27, but its length is 20",
                stages(program, x, 31, cl.buffer(ElementType.INT, size)),
            "'y' at the index 262143, but its length is 262143, in the work-item (262143, 0, 0)",
                stages(program, x, 15, y.slice(0, size - 1)))
        .forEach(
            (message, bad) -> {
              assertThatThrownBy(() -> bad.launch().await()).hasMessageContaining(message);
              // A stage behind the bad one may not have got as far as its loop.
              assertThat(bad.explain().stages())
                  .filteredOn(stage -> !stage.reason().contains("has not reached"))
                  .hasSizeGreaterThan(1)
                  .allMatch(stage -> stage.form() == Plan.Form.PARALLEL);
            });
  }

  private Pipeline stages(Program program, DeviceBuffer<int[]> x, int mask, DeviceBuffer<int[]> y) {
    return cl.pipeline(
        program.kernel("feed").args(x, 1 << 18),
        program.kernel("filter").args(1 << 18, mask),
        program.kernel("drain").args(y).over(1 << 18));
  }

  @Test
  void whatDependsOnItFailsAndTheRestWorksOn() {
    Program program =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int link;
                    kernel void feed(global int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i]); }
                    kernel void drain(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(link); }
                    """)
            .build();
    DeviceBuffer<int[]> x = cl.upload(new int[] {1, 2, 3});
    DeviceBuffer<int[]> spoilt = cl.buffer(ElementType.INT, 4);
    cl.pipeline(program.kernel("feed").args(x, 4), program.kernel("drain").args(spoilt, 4))
        .launch();
    assertThatThrownBy(spoilt::read)
        .hasStackTraceContaining("'feed' reads 'x' at the index 3, but its length is 3");
    DeviceBuffer<int[]> y = cl.buffer(ElementType.INT, 3);
    cl.pipeline(program.kernel("feed").args(x, 3), program.kernel("drain").args(y, 3)).launch();
    assertThat(y.read()).containsExactly(1, 2, 3);
  }
}
