package dev.sluice.internal.compiler.facts.index;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Compares the algebra with plain arithmetic, on random formulas and at all positions. */
class IndexTest {
  private static final int LENGTH = 500;
  private static final Term.Root ROOT = Series.position(LENGTH);
  private static final long[] DIVISORS = {2, 3, 4, 6, 8, 9, 12, 16, 36, 64, 100};

  /** A formula in both forms. */
  private record Formula(Index index, LongUnaryOperator plain) {}

  private static Formula formula(Random random, int depth) {
    if (depth == 0) {
      long constant = random.nextInt(40) - 10;
      return random.nextInt(5) == 0
          ? new Formula(Index.of(constant), n -> constant)
          : new Formula(ROOT.index(), n -> n);
    }
    Formula a = formula(random, depth - 1);
    Formula b = formula(random, random.nextInt(depth));
    long d = DIVISORS[random.nextInt(DIVISORS.length)];
    long c = random.nextInt(30) - 8;
    LongUnaryOperator x = a.plain;
    LongUnaryOperator y = b.plain;
    return switch (random.nextInt(11)) {
      case 0 -> new Formula(a.index.plus(b.index), n -> x.applyAsLong(n) + y.applyAsLong(n));
      case 1 -> new Formula(a.index.minus(b.index), n -> x.applyAsLong(n) - y.applyAsLong(n));
      case 2 ->
          new Formula(a.index.times(d).plus(b.index), n -> x.applyAsLong(n) * d + y.applyAsLong(n));
      case 3 -> new Formula(a.index.plus(c), n -> x.applyAsLong(n) + c);
      case 4, 5 -> new Formula(a.index.quotient(d), n -> Math.floorDiv(x.applyAsLong(n), d));
      case 6, 7 -> new Formula(a.index.remainder(d), n -> Math.floorMod(x.applyAsLong(n), d));
      case 8 ->
          new Formula(a.index.min(b.index), n -> Math.min(x.applyAsLong(n), y.applyAsLong(n)));
      case 9 ->
          new Formula(
              a.index.equalTo(c).or(b.index.lessThan(d)),
              n -> x.applyAsLong(n) == c || y.applyAsLong(n) < d ? 1 : 0);
      default ->
          new Formula(
              a.index.atLeast(c).select(b.index, a.index.times(-2)),
              n -> x.applyAsLong(n) >= c ? y.applyAsLong(n) : -2 * x.applyAsLong(n));
    };
  }

  @Test
  void simplifyingKeepsValuesAndBounds() {
    for (int seed = 0; seed < 3000; seed++) {
      Formula formula = formula(new Random(seed), 1 + seed % 5);
      CompiledIndex compiled = new CompiledIndex(formula.index);
      for (long n = 0; n < LENGTH; n++) {
        long value = formula.plain.applyAsLong(n);
        if (formula.index.at(n) != value
            || compiled.applyAsLong(n) != value
            || value < formula.index.least()
            || value > formula.index.most()) {
          throw new AssertionError(
              "seed " + seed + ": " + formula.index + " at " + n + " should be " + value);
        }
      }
    }
  }

  @Test
  void replacingComposes() {
    for (int seed = 0; seed < 1500; seed++) {
      Random random = new Random(seed);
      Formula outer = formula(random, 3);
      Formula inner = formula(random, 3);
      Index composed = outer.index.with(ROOT, inner.index.remainder(LENGTH));
      for (long n = 0; n < LENGTH; n += 3) {
        assertThat(composed.at(n))
            .isEqualTo(outer.plain.applyAsLong(Math.floorMod(inner.plain.applyAsLong(n), LENGTH)));
      }
    }
  }

  @Test
  void searchFindsTheLeastValue() {
    for (int seed = 0; seed < 1000; seed++) {
      Random random = new Random(seed);
      Formula wanted = formula(random, seed % 3);
      Formula tested = formula(random, 4);
      long target = tested.plain.applyAsLong(random.nextInt(LENGTH)) + seed % 2;
      assertThat(Search.least(wanted.index, tested.index.equalTo(target)))
          .as("seed " + seed)
          .isEqualTo(
              LongStream.range(0, LENGTH)
                  .filter(n -> tested.plain.applyAsLong(n) == target)
                  .map(wanted.plain)
                  .min());
    }
  }

  @Test
  void neighbouringDigitsJoin() {
    Index n = ROOT.index();
    assertThat(n.remainder(6).plus(n.quotient(6).times(6))).isEqualTo(n);
    assertThat(n.minus(n.remainder(36))).isEqualTo(n.quotient(36).times(36));
    assertThat(n.quotient(3).quotient(4)).isEqualTo(n.quotient(12));
  }

  @Test
  void occurrencesOfABoxInAHugeLoopHaveClosedForms() {
    long frame = 1920L * 1080;
    Occurrences inner =
        new Occurrences(
            Series.of(
                1000 * frame,
                n ->
                    n.remainder(1920).atLeast(2).and(n.quotient(1920).remainder(1080).atLeast(2))));
    assertThat(inner.count()).isEqualTo(1000L * 1918 * 1078);
    long position = 777 * frame + 500 * 1920 + 33;
    long rank = 777L * 1918 * 1078 + 498 * 1918 + 31;
    assertThat(inner.before().at(position)).isEqualTo(rank);
    assertThat(inner.positions().at(rank)).isEqualTo(position);
  }

  @Test
  void occurrencesAreRightWhereTheyAreFound() {
    int found = 0;
    for (int seed = 0; seed < 200; seed++) {
      Formula formula = formula(new Random(seed), 2);
      long[] expected =
          LongStream.range(0, LENGTH).filter(n -> formula.plain.applyAsLong(n) < 3).toArray();
      try {
        Occurrences own = new Occurrences(new Series(LENGTH, formula.index.lessThan(3)));
        assertThat(LongStream.range(0, own.count()).map(own.positions()::at).toArray())
            .isEqualTo(expected);
        found++;
      } catch (ArithmeticException e) {
        assertThat(e.getMessage()).isEqualTo("no pattern");
      }
    }
    assertThat(found).isGreaterThan(190);
  }

  @Test
  void aCompositionBecomesDigitsAgain() {
    Series transposed =
        Series.of(
            1 << 30,
            n ->
                n.remainder(64)
                    .times(64)
                    .plus(n.quotient(64).remainder(64))
                    .plus(n.quotient(4096).times(4096)));
    Series tangled =
        Series.of(
            1 << 30,
            n ->
                n.plus(8191)
                    .minus(n.plus(8191).minus(transposed.at(n).plus(4096)).remainder(8192))
                    .min(Index.of(1L << 31)));
    Series simple = tangled.simplified();
    for (long n : new long[] {0, 1, 64, 4095, 4096, 123_456_789}) {
      assertThat(simple.at(n)).isEqualTo(tangled.at(n));
    }
    assertThat(simple.value().allTerms()).hasSizeLessThan(5);
  }

  /** Each level uses the one below twice, so a walk that forgets would never end. */
  @Test
  @Timeout(20)
  void deepIndexesAreComparedAndEvaluatedQuickly() {
    long expected = 777;
    Index[] twins = {Series.position(LENGTH).index(), Series.position(LENGTH).index()};
    for (int level = 0; level < 60; level++) {
      expected = (expected / 3 + expected * 5 % 101) % 997;
      for (int i = 0; i < 2; i++) {
        twins[i] = twins[i].quotient(3).plus(twins[i].times(5).remainder(101)).remainder(997);
      }
    }
    assertThat(twins[0].equals(twins[1])).isTrue();
    assertThat(twins[0].at(777)).isEqualTo(expected);
  }
}
