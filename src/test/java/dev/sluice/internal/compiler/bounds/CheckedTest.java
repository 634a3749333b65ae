package dev.sluice.internal.compiler.bounds;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.DeviceBuffer;
import dev.sluice.Driver;
import dev.sluice.KernelCall;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.KernelException;
import dev.sluice.type.ElementType;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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

  private final Sluice cl = Driver.builder().checked().open();

  @AfterEach
  void close() {
    cl.close();
  }

  @Test
  void aBadAccessFailsItsLaunchAndTouchesNothing() {
    List<String> bodies = List.copyOf(new TreeSet<>(ARRAYS.keySet()));
    Program program =
        cl.programText(
                "typedef struct { global int *start; } View; void put(int *to, int at) { to[at] ="
                    + " 1; }\n"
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
