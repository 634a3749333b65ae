package dev.sluice.internal.compiler.lint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.build.Options;
import dev.sluice.internal.build.Source;
import dev.sluice.internal.build.Target;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.Fallback;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each mistake is named, and its correct twin is not. */
class MistakesTest {
  private static List<String> findings(String source) {
    return Source.read(SourceFile.of("a.cl", source), Options.of(Fallback.AUTO), Target.PLAIN)
        .diagnostics()
        .stream()
        .map(Diagnostic::toString)
        .toList();
  }

  private static String kernel(String body) {
    return "kernel void k(global volatile int *a, global int *b, local int *t, int n) { int g ="
        + " get_global_id(0), l = get_local_id(0);\n"
        + body.replace("SYNC", "barrier(CLK_GLOBAL_MEM_FENCE)")
        + "\n}";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      value = {
        "a[g] = 1; SYNC; b[g] = a[n - 1 - g];@between work-groups",
        "if (l == 0) a[get_group_id(0)] = 1; SYNC; if (g == 0) for (int i = 0; i < n; i++) b[0] +="
            + " a[i];@between work-groups",
        "atomic_add(a, g); SYNC; b[g] = *a;@between work-groups",
        "for (int i = 0; i < n; i++) { int v = a[g + 1]; SYNC; a[g] = v; SYNC; }@between"
            + " work-groups",
        "if (l < 4) SYNC;@only some",
        "if (a[g]) n = work_group_reduce_add(l);@only some",
        "for (int i = 0; i < l; i++) SYNC;@only some",
        "int odd = 0; if (g & 1) odd = 1; if (odd) SYNC;@only some",
        "while (a[0] == 0) {}@spins",
        "while (atomic_cmpxchg(a, 0, 1) != 0) {}@spins",
        "int seen; do { seen = atomic_add(a, 0); } while (seen < n);@spins",
        "{ local int inner[4]; }@inner block",
        "pipe int p;@only the host",
        "int own[8]; own[l] = 1; SYNC; b[g] = own[0];@__local"
      })
  void namesTheMistake(String body, String words) {
    assertThat(findings(kernel(body))).singleElement().asString().contains("a.cl:2:", words);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a[g] = 1; SYNC; b[g] = a[g];",
        "a[g] = 1; SYNC; b[g] = a[g ^ 1];",
        "a[g] = 1; SYNC; b[g] = a[g - l];",
        "a[g] = 1; grid_barrier(); b[g] = a[g + 1];",
        "for (int s = 8; s; s /= 2) { if (l < s) a[g] += a[g + s]; SYNC; }",
        "a[2 * g] = 1; SYNC; b[g] = a[2 * g + 1];",
        "if (get_group_id(0) == n) return; SYNC;",
        "if (t[0] > n) SYNC;",
        "int i; for (i = l; i < n; i += 8) t[i] = 0; for (i = 0; i < n; i++) SYNC;",
        "int old, seen = *a; do { old = seen; seen = atomic_cmpxchg(a, old, old * 2); } while (seen"
            + " != old);",
        "int i; while ((i = atomic_inc(a)) < n) b[i] = 1;",
        "while (b[g] > 0) b[g]--;",
        "int own[8] = {0}; for (int i = 0; i < 8; i++) own[i] = l; SYNC; b[g] = own[l];",
        "if (l < 4) SYNC; // sluice: ignore"
      })
  void correctCodeGetsNoWarning(String body) {
    assertThat(findings(kernel(body))).isEmpty();
  }

  @Test
  void channelEndsCountForEachElement() {
    String two =
        "channel int c[2]; kernel void a() { write_channel_intel(c[0], 1); } kernel void b() {"
            + " write_channel_intel(c[%d], 1); } kernel void r() { read_channel_intel(c[0]); }";
    assertThat(findings(two.formatted(0)))
        .singleElement()
        .asString()
        .contains("error: two kernels write the channel 'c[0]'");
    assertThat(findings(two.formatted(1)))
        .singleElement()
        .asString()
        .contains("warning: no kernel reads the channel 'c[1]'");
  }
}
