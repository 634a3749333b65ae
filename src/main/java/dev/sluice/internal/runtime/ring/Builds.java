package dev.sluice.internal.runtime.ring;

import dev.sluice.error.BuildException;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.DeviceProgram;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds generated kernels for one device on other threads, so that a scheduler never waits for a
 * compiler. It keeps the latest programs, and the latest failures. Thread-safe.
 */
public final class Builds {
  private static final Logger LOG = LoggerFactory.getLogger(Builds.class);
  static final int MOST_KEPT = 256;

  private final ProgramCompiler compiler;
  private final String flags;
  private final Executor threads;
  private final Runnable wake;

  /** The least recently used come first. */
  private final Map<Object, CompletableFuture<Optional<GeneratedProgram>>> programs =
      new LinkedHashMap<>(16, 0.75f, true);

  /** All that the driver still has, kept or not. */
  private final Set<GeneratedProgram> alive =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  /** It calls {@code wake} when a build has ended. */
  public Builds(ProgramCompiler compiler, String flags, Executor threads, Runnable wake) {
    this.compiler = compiler;
    this.flags = flags;
    this.threads = threads;
    this.wake = wake;
  }

  /**
   * Returns the program for a key, which is missing if the driver refuses its text. The first call
   * starts the build.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Whoever is woken looks at the result.
  public synchronized CompletableFuture<Optional<GeneratedProgram>> of(
      Object key, Supplier<String> text) {
    Iterator<CompletableFuture<Optional<GeneratedProgram>>> oldest = programs.values().iterator();
    while (programs.size() >= MOST_KEPT && !programs.containsKey(key) && oldest.hasNext()) {
      if (oldest.next().isDone()) {
        oldest.remove();
      }
    }
    return programs.computeIfAbsent(
        key,
        unused -> {
          CompletableFuture<Optional<GeneratedProgram>> build =
              CompletableFuture.supplyAsync(
                  () ->
                      OptionalWork.orElse(
                              "write a parallel form",
                              Position.GENERATED,
                              () -> Optional.of(DeepStack.call(text)),
                              Optional.<String>empty())
                          .flatMap(this::built),
                  threads);
          build.whenCompleteAsync((program, failure) -> wake.run(), threads);
          return build;
        });
  }

  /** Returns the program for a key if it has been built. */
  public synchronized Optional<GeneratedProgram> ready(Object key) {
    CompletableFuture<Optional<GeneratedProgram>> build = programs.get(key);
    return build == null || build.isCompletedExceptionally()
        ? Optional.empty()
        : build.getNow(Optional.empty());
  }

  private Optional<GeneratedProgram> built(String text) {
    LOG.trace("building\n{}", text);
    try {
      long start = System.nanoTime();
      DeviceProgram program = compiler.compileGenerated(text, flags);
      LOG.debug(
          "built {} characters of generated kernels in {} ms",
          text.length(),
          (System.nanoTime() - start) / 1_000_000);
      GeneratedProgram own = new GeneratedProgram(program);
      alive.add(own);
      return Optional.of(own);
    } catch (BuildException e) {
      LOG.warn("a stage stays serial, as its parallel form does not build:\n{}", e.getMessage());
      return Optional.empty();
    }
  }

  /** Completes when no build is running. */
  public synchronized CompletableFuture<?> idle() {
    return CompletableFuture.allOf(programs.values().toArray(CompletableFuture<?>[]::new))
        .exceptionally(failure -> null);
  }

  public void release() {
    alive.forEach(program -> program.device.close());
  }
}
