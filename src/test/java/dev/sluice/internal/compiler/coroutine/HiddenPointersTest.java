package dev.sluice.internal.compiler.coroutine;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HiddenPointersTest {
  private static final String STAGE =
      """
      channel int link;
      typedef struct Node { struct Node *next; int *data; float weights[4]; } Node;
      typedef struct { int *top; long pool[8]; } Arena;
      typedef struct { local int *cell; } Slot;
      typedef struct { Node first; long pool[8]; } Heap;
      int *anywhere;
      ulong number(int *p) { return (ulong)p; }
      void keep(ulong *kept, int *p) { *kept = (ulong)p; }
      int *pointer(ulong bits) { return (int *)bits; }
      void attach(void *node, int *data) { Node *own = node; own->data = data; }
      void clear(void *to, int n) { char *t = to; while (n--) t[n] = 0; }
      void copy(void *to, void *from, int n) { char *t = to, *f = from; while (n--) t[n] = f[n]; }
      kernel void take(global int *y, local Slot *slots) {
        int cells[4] = {0};
        local int tile[4];
        long room[8];
        Node a = {0}, b = {0};
        CODE
      }
      """;

  private static void lower(String code, boolean checked) {
    Options options =
        Options.of(Fallback.ALWAYS).withScrutiny(checked ? Scrutiny.CHECKED : Scrutiny.NONE);
    SourceFile file =
        SourceFile.of(
            "stage.cl", STAGE.replace("CODE", code).replace("WAIT", "read_channel_intel(link)"));
    new Lowering(Source.read(file, options, Target.PLAIN), options, Target.PLAIN).stageForms();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "slots[1].cell = tile; WAIT; y[0] = *slots[1].cell;",
        "anywhere = cells; WAIT; y[0] = *anywhere;",
        "*(int **)room = cells; WAIT; y[0] = **(int **)room;",
        "attach(room, cells); WAIT; y[0] = *((Node *)room)->data;",
        "Arena s = {cells}; *(int **)s.pool = cells; WAIT; y[0] = **(int **)s.pool;",
        "Arena s = {cells}; attach(s.pool, cells); WAIT; y[0] = *((Node *)s.pool)->data;",
        "int *p = cells; long bits = *(long *)&p; WAIT; *(long *)&p = bits; y[0] = *p;",
        "a.data = cells; copy(room, &a, sizeof a); WAIT; copy(&b, room, sizeof a); y[0] = *b.data;",
        "ulong bits = number(cells); WAIT; y[0] = *pointer(bits);",
        "ulong bits = as_ulong(&cells[1]); WAIT; y[0] = *pointer(bits);",
        "uint2 bits = as_uint2(&cells[1]); WAIT; y[0] = *pointer(as_ulong(bits));",
        "uint lo = (ulong)cells, hi = (ulong)cells >> 32; WAIT; y[0] = *pointer(upsample(hi, lo));",
        "Arena s = {cells}; void *v = s.pool; int **p = v; *p = cells; WAIT; y[0] = **p;",
        "Arena s = {cells}; void *v[1] = {s.pool}; int **p = v[0]; *p = cells; WAIT; y[0] = **p;",
        "Heap h; attach(h.pool, cells); WAIT; y[0] = *((Node *)h.pool)->data;",
        "Heap h; Node *n = (Node *)h.pool; n->data = cells; WAIT; y[0] = *n->data;",
        "ulong bits; keep(&bits, cells); WAIT; y[0] = *pointer(bits);",
        "((global ulong *)y)[1] = (ulong)cells; WAIT; y[0] = *pointer(((global ulong *)y)[1]);"
      })
  void anAddressThatCannotFollowItsFrameIsRefused(String code) {
    assertThatThrownBy(() -> lower(code, false)).hasMessageContaining("may move while");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a.next = &b; a.next->data = cells; WAIT; y[0] = *a.next->data + a.next->weights[y[1]];",
        "clear(&a, sizeof a); attach(&a, cells); WAIT; y[0] = *a.data;",
        "a.data = cells; WAIT; y[0] = (*(float4 *)a.weights).x + *(uint *)a.weights;",
        "int *rows[2], **row = rows; row[1] = cells; WAIT; y[0] = *rows[1];",
        "Heap h; attach(&h.first, cells); WAIT; y[0] = *h.first.data + h.pool[y[1]];",
        "anywhere = y; WAIT; *anywhere = 1;",
        "int *p = pointer(number(cells) & ~3UL); WAIT; y[0] = *p;",
        "Arena s; s.top = (int *)s.pool; WAIT; *s.top++ = 1; y[0] = s.top[-1];"
      })
  void aPrivatePointerIsAccepted(String code) {
    assertThatCode(() -> lower(code, false)).doesNotThrowAnyException();
    assertThatCode(() -> lower(code, true)).doesNotThrowAnyException();
  }
}
