package dev.sluice;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxy;
import ch.qos.logback.core.AppenderBase;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.runtime.ring.Builds;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;

/**
 * Fails a test during which Sluice has fallen back from a fault of its own: an exception in an
 * optional pass or a lint, or a generated kernel that does not build. Users only get a warning.
 * JUnit applies it to all tests.
 */
public final class HiddenFaults implements AfterEachCallback {
  private static final List<ILoggingEvent> WARNINGS = new CopyOnWriteArrayList<>();

  static {
    AppenderBase<ILoggingEvent> keeper =
        new AppenderBase<>() {
          @Override
          protected void append(ILoggingEvent event) {
            WARNINGS.add(event);
          }
        };
    keeper.start();
    for (Class<?> source : List.of(OptionalWork.class, Builds.class)) {
      Logger logger = (Logger) LoggerFactory.getLogger(source);
      logger.setLevel(Level.WARN);
      logger.addAppender(keeper);
    }
  }

  /** Returns the warnings since the last call, for a test that expects some. */
  public static List<ILoggingEvent> take() {
    List<ILoggingEvent> taken = List.copyOf(WARNINGS);
    WARNINGS.removeAll(taken);
    return taken;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    for (ILoggingEvent warning : take()) {
      throw new AssertionError(
          warning.getFormattedMessage(),
          warning.getThrowableProxy() instanceof ThrowableProxy cause
              ? cause.getThrowable()
              : null);
    }
  }
}
