package dev.sluice.internal.compiler.analysis;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.Parser;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What kernels read and write, without the help of const. */
class EffectsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "b[0] = a[0];|r w",
        "a[0] += 1;|rw -",
        "set(b + a[0]);|r w",
        "*pick(a, b) = 1;|w w",
        "vstore2(vload2(0, a), 0, b);|r w",
        "atomic_inc(b);|- rw",
        "global int *p = a; swap(&p, &b); *p = 1;|w w",
        "S s = {a}; S t = s; b[0] = t.p[0];|r w",
        "global int *all[2] = {a, a}; all[b[0]][0] = 1;|w r",
        "ulong n = (ulong)a;|rw -",
        "b[(b + 2) - b] = sizeof(a[0]);|- w",
        "a[b - a] = 1;|rw rw",
        "global int *p; for (int i = 0; i < 8; i++) ((char *)&p)[i] = ((char *)&b)[i]; *p = *a;|r"
            + " rw",
        "ulong n = *(ulong *)&b; *(global int *)n = 1;|- rw",
        "S s = {b}; uint2 n = vload2(0, (uint *)&s); *(global int *)as_ulong(n) = 1;|- rw",
        "struct N { ulong n; } n = *(struct N *)&b;|- rw",
        "union { S s; struct { ulong n[1]; } t; } u = {{b}}; ulong n = u.t.n[0];|- rw",
        "struct P { global int *p; int n[2]; } s = {a}, *t = &s; b[t->n[1]] = s.p[s.n[0]];|r w",
        "((global int2 *)a)->x = 1;|w -",
        "(global int *[]){a, a}[b[0]][0] = 1;|w r",
        "global int **all = (global int *[]){a, a}; *all[1] = 1;|w -",
        "((global S *global *)a)[0]->p = b;|r rw",
        "*early(a, b) = 1;|w w",
        "^{ b[0] = a[0]; }();|r w"
      })
  void followsPointers(String body, String expected) {
    Unit unit =
        parsed(
            """
            typedef struct { global int *p; } S;
            void set(global int *to) { *to = 1; }
            global int *pick(global int *x, global int *y) { return x < y ? x : y; }
            global int *early(global int *x, global int *y) { ({ if (x < y) return x; }); return y; }
            void swap(global int **x, global int **y) { global int *was = *x; *x = *y; *y = was; }
            kernel void k(global int *a, global int *b) {
            """
                + body
                + "}");
    Effects effects = new Effects(unit, unit.kernels().get(0));
    assertThat(
            unit.kernels().get(0).parameters().stream()
                .map(p -> (effects.reads(p) ? "r" : "") + (effects.writes(p) ? "w" : ""))
                .map(mode -> mode.isEmpty() ? "-" : mode)
                .collect(joining(" ")))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "slots[0] = as_ulong(a);|true",
        "((global int *global *)slots[0])[1] = a;|true",
        "global int **p = (global int **)slots[0]; *p = a;|true",
        "global int *own, **p = *a ? &own : (global int **)slots[0]; *p = a;|true",
        "global int *own, **p = *a ? &own : *(global int **global *)slots; *p = a;|true",
        "global int *own, **p = 0; for (;;) { if (p) *p = a; p = &own; }|false"
      })
  void knowsWhichPointersOutlastTheKernel(String body, boolean kept) {
    Unit unit = parsed("kernel void k(global int *a, global ulong *slots) {" + body + "}");
    Routine kernel = unit.kernels().get(0);
    assertThat(new Effects(unit, kernel).keeps(kernel.parameters().get(0))).isEqualTo(kept);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "global int *constant p = &g;|*p = 1;|true",
        "kernel void keep(global ulong *s) { *s = (ulong)&g; }|*(global int *)*slots = 1;|true",
        "kernel void count() { atomic_inc(&g); }|*(global int *)*slots = 1;|false",
        "kernel void keep(global ulong *s) { *s = (ulong)&g; }|*slots = 1;|false"
      })
  void followsPointersToProgramVariables(String before, String body, boolean writes) {
    Unit unit =
        parsed("global int g;" + before + "kernel void k(global ulong *slots) {" + body + "}");
    assertThat(new Effects(unit, unit.routine("k").orElseThrow()).writesProgramVariables())
        .isEqualTo(writes);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "if (n) goto end; for (;;) {} end: ;|false",
        "if (n) goto end; { for (;;) {} end: ; }|false",
        "if (n) goto loop; n++; loop: for (;;) { if (n) goto next; next: ; }|true",
        "for (;;) {} unused: ;|true"
      })
  void aKernelThatMayJumpPastItsLoopIsNotEndless(String body, boolean isEndless) {
    Unit unit = parsed("kernel void k(int n) {" + body + "}");
    assertThat(Jumps.isEndless(unit, unit.kernels().get(0))).isEqualTo(isEndless);
  }

  private static Unit parsed(String text) {
    return Parser.parse(
        Preprocessor.run(SourceFile.of("a.cl", text), Map.of(), List.of()).tokens());
  }
}
