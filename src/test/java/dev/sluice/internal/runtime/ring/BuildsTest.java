package dev.sluice.internal.runtime.ring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.Driver;
import dev.sluice.Need;
import dev.sluice.Needs;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.driver.Context;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

@Needs(Need.ONE_DRIVER)
class BuildsTest {
  @Test
  void keepsOnlyTheLatestProgramsAndFailures() {
    Context context = new Context(Driver.device(), false);
    try {
      Builds builds =
          new Builds(new ProgramCompiler(context, 0), "", ForkJoinPool.commonPool(), () -> {});
      GeneratedProgram held =
          builds.of("first", () -> "kernel void first(void) {}").join().orElseThrow();
      AtomicInteger tries = new AtomicInteger();
      for (int i = 0; i < 2 * Builds.MOST_KEPT; i++) {
        builds
            .of(
                i / 2,
                () -> {
                  tries.incrementAndGet();
                  throw new Obstacle(Position.GENERATED, "it has no text");
                })
            .join();
      }
      assertThat(tries).hasValue(Builds.MOST_KEPT);
      assertThat(builds.ready("first")).isEmpty();
      assertThat(held.device.kernelNames()).containsExactly("first");
    } finally {
      context.close();
    }
  }
}
