package dev.sluice.internal.compiler.facts.proof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Fallback;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** One proof of each kernel answers for many launches. Plain Java says which of them are good. */
class BoundsProofTest {
  private static BoundsProof proof(String body, long group) {
    String text =
        "kernel void k(global int *y, int n, int m) { int id = get_global_id(0); " + body + " }";
    Options options = Options.of(Fallback.AUTO).withScrutiny(Scrutiny.CHECKED);
    Source source = Source.read(SourceFile.of("k.cl", text), options, Target.PLAIN);
    return new Lowering(source, options, Target.PLAIN)
        .checkedKernels()
        .newProof("k", new Shape(Shape.Mode.GROUP, 1, List.of(group, 1L, 1L)));
  }

  private static boolean holds(BoundsProof proof, long items, long n, long m, long length) {
    return proof
        .unproved(
            new Inputs(
                Map.of(1, n, 2, m, 3, 4 * length),
                List.of(items, 1L, 1L),
                Inputs.NONE.offset(),
                Inputs.NONE.unit()))
        .isEmpty();
  }

  private interface Needed {
    long length(long items, long n, long m);
  }

  private static DynamicTest needs(String body, Needed needed) {
    return DynamicTest.dynamicTest(
        body,
        () -> {
          BoundsProof proof = proof(body, 4);
          for (long items : List.of(4L, 64L, 1L << 20)) {
            for (long n : List.of(4L, 12L, 1000L, 1L << 19)) {
              for (long m : List.of(1L, 3L, 500L)) {
                long length = needed.length(items, n, m);
                String launch = items + " items, n = " + n + ", m = " + m;
                assertThat(holds(proof, items, n, m, length)).as(launch).isTrue();
                assertThat(holds(proof, items, n, m, length - 1)).as(launch).isFalse();
              }
            }
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> aLaunchIsSafeFromExactlyTheLengthThatItNeeds() {
    return Stream.of(
        needs("y[id] = 0;", (items, n, m) -> items),
        needs("if (id < n) y[id + m] = 0;", (items, n, m) -> Math.min(items, n) + m),
        needs("if (id + m < n + m) y[id + m] = 0;", (items, n, m) -> Math.min(items, n) + m),
        needs("int i = id * m + 2; if (i < 3) y[i] = 0;", (items, n, m) -> 3),
        needs("if (id >= n) return; y[id] = 0;", (items, n, m) -> Math.min(items, n)),
        needs(
            "y[clamp(id - m, 0, n - 1) + m] = 0;",
            (items, n, m) -> Math.max(0, Math.min(items - m, n) - 1) + m + 1),
        needs("y[id ? id - 1 : 0] = 0;", (items, n, m) -> items - 1),
        needs("if (4 * id < n) y[4 * id + 3] = 0;", (items, n, m) -> Math.min(4 * items, n)),
        needs("if (id < m) y[mad24(id, 7, 2)] = 0;", (items, n, m) -> 7 * Math.min(items, m) - 4),
        needs(
            "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) y[i * m + j] = 0;",
            (items, n, m) -> n * m),
        needs("for (int i = 0; i != n; i++) y[i] = 0;", (items, n, m) -> n),
        needs("for (int i = n - 1; i >= 0; i--) y[i] = 0;", (items, n, m) -> n),
        needs("for (int i = 0; i < n; i += 4) vstore4(0, 0, y + i);", (items, n, m) -> n),
        needs("for (int i = 0; i < n; i++, y += m) *y = 0;", (items, n, m) -> (n - 1) * m + 1),
        needs(
            "for (int i = 0, at = 0; i < n; i++) { y[at] = 0; at = at + 1 == 3 ? 0 : at + 1; }",
            (items, n, m) -> 3),
        needs(
            "for (int i = 0, kept = 0; i < n; i++) if (y[i] > 0) y[kept++] = 1;",
            (items, n, m) -> n),
        needs("for (size_t i = id; i < n; i += get_global_size(0)) y[i] = 0;", (items, n, m) -> n),
        needs("prefetch(y + *(y + n), 1);", (items, n, m) -> n + 1),
        needs("y[(uchar)y[0]] = 0;", (items, n, m) -> 256));
  }

  @Test
  void aDivisionByZeroMayGiveAnyNumber() {
    for (String body :
        List.of(
            "y[n % m] = 0;",
            "if (id < (uint)n / m) y[id] = 0;",
            "uint k = (uint)n * 8 % ((uint)m * 8); if (k < 15) y[k / 2 + 3] = 0;")) {
      BoundsProof proof = proof(body, 4);
      assertThat(holds(proof, 64, 8, 2, 8)).as(body).isTrue();
      assertThat(holds(proof, 64, 8, 0, 8)).as(body).isFalse();
    }
  }

  @Test
  void aDivisionByZeroIsNotWorkedOutOnTheHost() {
    assertThat(holds(proof("y[(int)(float)(n / m)] = 0;", 4), 64, 4, 0, 8)).isFalse();
    assertThatThrownBy(() -> proof("int zero = 0; y[5 / zero] = 0;", 4))
        .isInstanceOf(Obstacle.class);
  }

  /** An expression in i, j, n, m and id, with its meaning. */
  private record Term(String text, ToIntFunction<int[]> value) {
    int of(int[] variables) {
      return value.applyAsInt(variables);
    }
  }

  private static final List<String> NAMES = List.of("i", "j", "n", "m", "id");

  private static Term leaf(Random random, int firstName) {
    int pick = firstName + random.nextInt(NAMES.size() + 2 - firstName);
    int number = random.nextInt(7) - 1;
    return pick < NAMES.size()
        ? new Term(NAMES.get(pick), all -> all[pick])
        : new Term("(" + number + ")", all -> number);
  }

  private static Term test(Random random, Term a, Term b) {
    int pick = random.nextInt(6);
    String operator = List.of("<", "<=", ">", "!=", "==", "<").get(pick);
    return new Term(
        "(" + (pick == 5 ? "(uint)" : "") + a.text + operator + b.text + ")",
        all -> {
          int order =
              pick == 5
                  ? Integer.compareUnsigned(a.of(all), b.of(all))
                  : Integer.compare(a.of(all), b.of(all));
          return List.of(order < 0, order <= 0, order > 0, order != 0, order == 0, order < 0)
                  .get(pick)
              ? 1
              : 0;
        });
  }

  private static Term term(Random random, Term a, int depth) {
    if (depth == 0) {
      return a;
    }
    Term b = leaf(random, 0);
    Term choice = test(random, a, leaf(random, 0));
    Term made =
        switch (random.nextInt(9)) {
          case 0, 1, 2 -> new Term(a.text + "+" + b.text, all -> a.of(all) + b.of(all));
          case 3 -> new Term(a.text + "-" + b.text, all -> a.of(all) - b.of(all));
          case 4 -> new Term(a.text + "*" + b.text, all -> a.of(all) * b.of(all));
          case 5 -> new Term(a.text + ">>1", all -> a.of(all) >> 1);
          case 6 ->
              new Term("min(" + a.text + "," + b.text + ")", all -> Math.min(a.of(all), b.of(all)));
          default ->
              new Term(
                  choice.text + "?" + a.text + ":" + b.text,
                  all -> choice.of(all) != 0 ? a.of(all) : b.of(all));
        };
    return term(random, new Term("(" + made.text + ")", made.value), depth - 1);
  }

  @Test
  void noRandomLoopIsProvedThatLeavesItsBuffer() {
    int proved = 0;
    for (int seed = 0; seed < Integer.getInteger("proofs", 300); seed++) {
      Random random = new Random(seed * 0x9E3779B97F4A7C15L);
      Term i = new Term("i", all -> all[0]);
      Term j = new Term("j", all -> all[1]);
      List<Term> first = List.of(leaf(random, 2), leaf(random, 2));
      List<Term> next =
          List.of(term(random, i, 1 + random.nextInt(2)), term(random, j, 1 + random.nextInt(2)));
      Term again = test(random, i, leaf(random, 1));
      Term guard = test(random, leaf(random, 0), leaf(random, 0));
      Term index = term(random, random.nextBoolean() ? i : j, random.nextInt(3));
      int type = random.nextInt(4);
      IntUnaryOperator wrap =
          number -> type == 0 ? (byte) number : type == 1 ? number & 255 : number;
      String body =
          String.format(
              "%s first = %s; int j = %s; for (int i = first; %s; ) { if (%s) y[%s] = 0; i = first"
                  + " = %s; j = %s; }",
              List.of("char", "uchar", "int", "int").get(type),
              first.get(0).text,
              first.get(1).text,
              again.text,
              guard.text,
              index.text,
              next.get(0).text,
              next.get(1).text);
      BoundsProof proof = proof(body, 1);
      for (int launch = 0; launch < 40; launch++) {
        int items = 1 + random.nextInt(4);
        int n = random.nextInt(8) == 0 ? 250 + random.nextInt(9) : random.nextInt(14) - 2;
        int m = random.nextInt(7) - 2;
        long least = 0;
        long most = -1;
        for (int id = 0; id < items; id++) {
          int[] all = {0, 0, n, m, id};
          all[0] = wrap.applyAsInt(first.get(0).of(all));
          all[1] = first.get(1).of(all);
          for (int round = 0; round < 600 && again.of(all) != 0; round++) {
            if (guard.of(all) != 0) {
              least = Math.min(least, index.of(all));
              most = Math.max(most, index.of(all));
            }
            all[0] = wrap.applyAsInt(next.get(0).of(all));
            all[1] = next.get(1).of(all);
          }
        }
        if (most >= 0 || least < 0) {
          assertThat(holds(proof, items, n, m, least < 0 ? 1L << 40 : most))
              .as("%s with %d items, n = %d, m = %d", body, items, n, m)
              .isFalse();
          proved += holds(proof, items, n, m, most + 1) ? 1 : 0;
        }
      }
    }
    assertThat(proved).isGreaterThan(300);
  }
}
