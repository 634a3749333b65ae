package dev.sluice.generated;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Draft;
import dev.sluice.generated.network.Generator;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Generation and shrinking, which need no driver. */
class ShrinkerTest {
  @Test
  void aSeedAlwaysGivesTheSameProgram() {
    for (long seed = 0; seed < 20; seed++) {
      assertThat(Generator.acyclic(seed, Set.of()).design().source())
          .isEqualTo(Generator.acyclic(seed, Set.of()).design().source());
    }
  }

  @Test
  void shrinkingKeepsWhatAFaultNeedsAndLittleElse() {
    Predicate<Design> fails = design -> design.source().contains("switch");
    Draft draft =
        LongStream.iterate(0, seed -> seed + 2)
            .mapToObj(seed -> Generator.acyclic(seed, Set.of()))
            .filter(each -> fails.test(each.design()))
            .findFirst()
            .orElseThrow();
    Design small = Shrinker.shrunk(draft, Outcome.ANY_JOB, fails, 150);
    assertThat(small.source()).containsOnlyOnce("switch");
    assertThat(small.jobs())
        .singleElement()
        .satisfies(job -> assertThat(job.kernels()).hasSizeLessThan(6));
    assertThat(small.source().lines().count())
        .isLessThan(draft.design().source().lines().count() / 10);
  }
}
