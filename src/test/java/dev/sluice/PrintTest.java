package dev.sluice;

import static dev.sluice.type.ElementType.INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.type.Fallback;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What kernels print reaches a consumer before their launches end. */
@Tag("driver")
@Timeout(60)
@Needs({Need.COMPILER, Need.ONE_DRIVER})
class PrintTest {
  private final List<String> printed = new CopyOnWriteArrayList<>();
  private final Sluice cl = Driver.builder().printTo(printed::add).fallback(Fallback.ALWAYS).open();

  @AfterEach
  void close() {
    cl.close();
  }

  /** The texts of scalars are those of the C library. */
  @Test
  void theTextIsThatOfC() {
    cl.programText(
            """
            kernel void show(int n, float x) {
              printf("%d|%5d|%-5d|%05d|%+.3d|%u|%#x|%#o|%hhd|%lX%%\\n", n, n, n, n, -n, n, 255, 8, 200, 1L << 40);
              printf("%f|%.0f|%8.2e|%g|%g|%G|%#g|%a|%+f", x, x, x, x * 40000, x * 400000, x / 1e6f, x, x, x / 0);
              printf("%.0a|%#a", x * 0.7f, x / 2.5f);
              printf("%c" "%4s|%.2s|%v3hld|%.1v2hlf", 'a', n < 0 ? "yes" : "no", "abc", (int3)(1, n, 3), (float2)(x, 0.25f));
            }
            """)
        .build()
        .kernel("show")
        .args(-42, 2.5f)
        .launch()
        .await();
    assertThat(printed)
        .containsExactly(
            "-42|  -42|-42  |-0042|+042|4294967254|0xff|010|-56|10000000000%\n",
            "2.500000|2|2.50e+00|100000|1e+06|2.5E-06|2.50000|0x1.4p+1|+inf",
            "0x2p+0|0x1.p+0",
            "a yes|ab|1,-42,3|2.5,0.2");
  }

  @Test
  void rangesLoopsAndChildKernelsPrint() {
    Program program =
        cl.programText(
                """
                void say(size_t i) { printf("item %d", (int)i); }
                kernel void each(void) { say(get_global_id(0)); }
                kernel void parent(void) {
                  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ say(7); });
                }
                """)
            .build();
    cl.sequence(program.kernel("each").over(2).repeat(2), program.kernel("parent"))
        .launch()
        .await();
    assertThat(printed).containsExactlyInAnyOrder("item 0", "item 1", "item 0", "item 1", "item 7");
  }

  @Test
  void aStagePrintsInItsOrder() {
    Program program =
        cl.programText(
                Driver.CHANNELS
                    + """
                    channel int c;
                    kernel void put(int n) { for (int i = 0; i < n; i++) write_channel_intel(c, i); }
                    kernel void take(global int *y) { for (int i = 0; i < 3; i++) *y += printf("got %d", read_channel_intel(c)); }
                    """)
            .build();
    DeviceBuffer<int[]> y = cl.buffer(INT, 1);
    cl.pipeline(program.kernel("put").args(3), program.kernel("take").args(y)).launch();
    assertThat(y.read()).containsExactly(0);
    assertThat(printed).containsExactly("got 0", "got 1", "got 2");
  }

  /** The texts are those of the C library. */
  @Test
  void stringsAreBytesOfUtf8() {
    cl.programText(
            """
            kernel void show(void) {
              printf("é \\xc3\\xa9 \\303\\251 \\u00e9 \\U0001F600 \\\\u00e9 \\e[0m");
              printf("%5s|%.2s|%c%c", "é", "éa", 0xc3, 0xa9);
            }
            """)
        .build()
        .kernel("show")
        .launch()
        .await();
    assertThat(printed).containsExactly("é é é é 😀 \\u00e9 \033[0m", "   é|é|é");
  }
}
