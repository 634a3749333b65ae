package dev.sluice.internal.compiler.lint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.Fallback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
            .replace("LOCAL;", "barrier(CLK_LOCAL_MEM_FENCE);")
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
        "while (atomic_xchg(a, 1)) {} b[0]++; atomic_xchg(a, 0);@in step",
        "while (atomic_cmpxchg(t, 0, 1)) {} b[0]++; atomic_xchg(t, 0);@in step",
        "if (l == 0) while (atomic_cmpxchg(a, 1, 1) != 1) {}@another work-group",
        "for (;;) { if (*a) goto out; } out:;@another work-group",
        "for (int i = l; i < n; i += get_local_size(0)) SYNC;@only some",
        "struct { global int *p; } s = {b}; s.p[g] = 1; SYNC; a[g] = s.p[n - 1 - g];@between"
            + " work-groups",
        "struct S { global int *p; } s, *v = &s; v->p = b; b[g] = 1; SYNC; struct S c = s; a[g] ="
            + " c.p[g + 1];@between work-groups",
        "int own[8]; own[work_group_scan_inclusive_add(1) - 1] = g; SYNC; b[g] = own[l];@__local",
        "int own[8]; int at = t[l]; if (b[g]) own[at] = g; SYNC; b[g] = own[l];@__local",
        "int own[8]; own[atomic_inc(t)] = g; SYNC; b[g] = own[l];@__local",
        "int own[8]; own[l] = 1; SYNC; b[g] = own[0];@__local",
        "t[l] = b[g]; b[g] = t[l + 1];@no barrier between",
        "local int *p = t + l; *p = g; if (g < n) b[g] = p[1];@no barrier between",
        "t[l] = g; LOCAL; for (int s = get_local_size(0) / 2; s > 0; s /= 2) if (l < s) t[l] += t[l"
            + " + s];@no barrier between",
        "for (int i = 0; i < n; i++) { t[l] = i; LOCAL; b[g] += t[l ^ 1]; }@overwrites",
        "if (l == 0) t[0] = n; b[g] = t[0];@no barrier between",
        "if (l == 0) t[0] = 0; LOCAL; b[g] = t[0]; if (l == 31) t[0]++;@overwrites",
        "b[g] = b[g + 1];@another",
        "b[0] = g * n;@different values",
        "t[l] = g; SYNC; b[g] = t[63 - l];@no fence for local",
        "t[l] = g; barrier(0); b[g] = t[l ^ 1];@no fence for local",
        "if (l == 0) b[get_group_id(0)] = n; if (g == 0) a[0] = b[1];@between work-groups",
        "async_work_group_copy(t, b, 8, 0); LOCAL;@nothing waits",
        "int s; for (int i = 0; i < n; i++) s = s + i; b[g] = s;@nothing has set",
        "int own[4]; own[n]++; b[g] = own[0];@nothing has set",
        "float2 v; b[g] = v.x;@nothing has set",
        "_Pragma(\"ivdep\") for (int i = 2; i < n; i++) a[i] = a[i - 2];@safelen(2)",
        "_Pragma(\"ivdep array(a)\") for (int i = 0; i < n; i++) a[g] += i;@one iteration"
      })
  void namesTheMistake(String body, String words) {
    assertThat(findings(kernel(body))).singleElement().asString().contains("a.cl:2:", words);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "t[l] = b[g]; LOCAL; b[g] = t[l + 1];",
        "t[l] = g; for (int s = get_local_size(0) / 2; s > 0; s /= 2) { LOCAL; if (l < s) t[l] +="
            + " t[l + s]; }",
        "for (int i = 0; i < n; i++) { t[l] = i; LOCAL; b[g] += t[l ^ 1]; LOCAL; }",
        "t[0] = n; b[g] = t[0];",
        "t[l] = g; if (a[0]) LOCAL; b[g] = t[l ^ 1];",
        "t[l] = g; barrier(n); b[g] = t[l ^ 1];",
        "t[get_local_id(1)] += g;",
        "if (a[g] != n) return; b[0] = g;",
        "if (g == n) b[0] = g;",
        "event_t e = async_work_group_copy(t, b, 8, 0); wait_group_events(1, &e);",
        "int s; for (int i = 0; i < n; i++) { if (i) b[g] = s; s = i; }",
        "int e; b[g] = frexp(1.0f, &e) + e + sizeof(e);",
        "int own[4]; for (int i = 0; i < n; i++) { own[0] = own[1]; own[1] = i; } b[g] = own[0];",
        "_Pragma(\"ivdep safelen(2)\") for (int i = 2; i < n; i++) a[i] = a[i - 2];",
        "_Pragma(\"ivdep\") for (int i = 0; i < n; i++) a[i] = a[i + 1] + a[i];",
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
        "int seen; do { seen = *a; } while (atomic_cmpxchg(a, seen, seen + 1) != seen);",
        "for (;;) { int seen = *a; if (atomic_cmpxchg(a, seen, seen * 2) == seen) break; }",
        "if (l == 0) { while (atomic_xchg(a, 1)) {} b[0]++; atomic_xchg(a, 0); }",
        "for (;;) { if (n > 3) goto out; if (*a) break; n++; } out:;",
        "for (;;) { goto out; if (*a) break; } out:;",
        "global int *end = b + n; while (b >= end) {}",
        "for (int i = l; i < l + n; i++) SYNC;",
        "int i = g, end = g + 4 * n; while (i < end) { SYNC; i += 4; }",
        "for (int i = l; i < n * get_local_size(0); i += get_local_size(0)) SYNC;",
        "struct { global int *p; } in = {b}, out = {(global int *)a}; out.p[g] = 1; SYNC; out.p[g]"
            + " += in.p[g + 1];",
        "int own[8] = {0}; own[l % 8] = 1; SYNC; b[g] = own[n];",
        "int own[8]; for (int i = 0; i < 8; i++) own[(i + l) & 7] = i; SYNC; b[g] = own[0];",
        "int own[64]; for (int i = l; i < n; i += 8) own[i] = 1; SYNC; for (int j = l; j < n; j +="
            + " 8) b[g] += own[j];",
        "int own[8]; vstore8((int8)0, 0, own); own[l] = 1; b[g] = own[0];",
        "int own[8] = {0}; for (int i = 0; i < 8; i++) own[i] = l; SYNC; b[g] = own[l];",
        "if (l < 4) SYNC; // sluice: ignore"
      })
  void correctCodeGetsNoWarning(String body) {
    assertThat(findings(kernel(body))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"8, 0", "16, 1"})
  void aTileTestIsUniformWhereTheGroupFitsTheTile(int group, int warnings) {
    assertThat(
            findings(
                "__attribute__((reqd_work_group_size("
                    + group
                    + ", 1, 1))) "
                    + kernel("if (l + get_group_id(0) * 8 < n / 8 * 8) SYNC;")))
        .hasSize(warnings);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      value = {
        "n = clampp(n, 0, 1);@'clampp' is not declared",
        "n = convert_flaot(n);@not declared",
        "n = WIDTH;@'WIDTH' is not declared",
        "int2 v = 0; n = v.z;@no part 'z'",
        "int4 v = 0; n = v.s4;@no part 's4'",
        "n = n.x;@no field",
        "struct { int x; } s; n = s.y;@no field 'y'",
        "int4 v = 0; float4 w = v;@convert_float4",
        "const int c = 1; c++;@const",
        "int own[n];@no constant",
        "int own[2][WIDTH];@'WIDTH' is not declared",
        "n = clamp(n, 1);@no form of 'clamp' takes (int, int)",
        "int half = 2;@is a type",
        "struct S { int x; } s = {1}; n = s;@cannot become",
        "int2 v = 0; n = v;@cannot become",
        "} int f(int4 v) { return v.x; } int h(float4 v) { return f(v);@convert_int4",
        "} int f(int4 v) { return v;@cannot become",
        "break;@outside any loop",
        "goto nowhere;@no label",
        "(n ? ^{} : ^{})();@between blocks",
        "} kernel void j(bool on) {@cannot be a bool",
        "} struct S { bool on; }; kernel void j(struct S s) {@cannot hold a bool",
        "} kernel void j(int *p) {@must point into"
      })
  void checkNamesWhatEveryDriverRefuses(String body, String words) {
    Unit unit =
        Source.read(SourceFile.of("a.cl", kernel(body)), Options.of(Fallback.AUTO), Target.PLAIN)
            .unit();
    assertThat(Illegal.in(unit)).singleElement().asString().contains("a.cl:2:", words);
  }

  @Test
  void checkPassesEveryCaseThatRuns() throws IOException {
    for (Path file : Driver.cases()) {
      Unit unit =
          Files.readString(file).contains("// out:")
              ? Source.read(
                      SourceFile.read(file),
                      Options.of(Fallback.AUTO).withDefine("N"),
                      Target.PLAIN)
                  .unit()
              : null;
      if (unit != null) {
        assertThat(Illegal.in(unit)).isEmpty();
      }
    }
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
