package dev.sluice.internal.compiler.analysis;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.source.Position;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs work without which a program still runs right: a pass that only makes it faster, or a lint.
 * A fault in such work must not fail a build or a launch.
 */
public final class OptionalWork {
  private static final Logger LOG = LoggerFactory.getLogger(OptionalWork.class);

  private OptionalWork() {}

  /**
   * Returns the result of some work, or throws an {@link Obstacle}. A fault becomes one too, and is
   * logged as a warning. Numbers that are too large to analyse are no fault.
   *
   * @param what completes "Sluice failed to ..."
   */
  public static <T> T attempt(String what, Position at, Supplier<T> work) {
    try {
      return work.get();
    } catch (Obstacle | BuildException e) {
      throw e;
    } catch (ArithmeticException e) {
      if (!String.valueOf(e.getMessage()).endsWith("overflow")) {
        throw failed(what, at, e);
      }
      throw new Obstacle(at, "its numbers are too large to analyse");
    } catch (StackOverflowError e) {
      throw new Obstacle(at, "it is too large to analyse");
    } catch (RuntimeException e) {
      throw failed(what, at, e);
    }
  }

  /** Returns the result of some work, or what stands in for it after an obstacle or a fault. */
  public static <T> T orElse(String what, Position at, Supplier<T> work, T otherwise) {
    try {
      return attempt(what, at, work);
    } catch (Obstacle e) {
      return otherwise;
    }
  }

  /** Logs a fault of such work. */
  public static void report(String what, Position at, RuntimeException fault) {
    LOG.warn(
        "Sluice failed to {} ({}), and goes on without. Please report this as a bug.",
        what,
        at,
        fault);
  }

  private static Obstacle failed(String what, Position at, RuntimeException fault) {
    report(what, at, fault);
    return new Obstacle(at, "Sluice failed to " + what);
  }
}
