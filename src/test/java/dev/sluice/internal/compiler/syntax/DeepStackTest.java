package dev.sluice.internal.compiler.syntax;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The compiler's threads serve many callers. */
class DeepStackTest {
  @Test
  void callsShareThreadsAndSeeTheirCallersResources() throws IOException {
    assertThat(
            Stream.generate(() -> DeepStack.call(Thread::currentThread))
                .limit(200)
                .distinct()
                .count())
        .isLessThan(100);
    Thread caller = Thread.currentThread();
    ClassLoader usual = caller.getContextClassLoader();
    try (URLClassLoader own = new URLClassLoader(new URL[0], usual)) {
      caller.setContextClassLoader(own);
      assertThat(DeepStack.call(() -> Thread.currentThread().getContextClassLoader()))
          .isSameAs(own);
    } finally {
      caller.setContextClassLoader(usual);
    }
  }
}
