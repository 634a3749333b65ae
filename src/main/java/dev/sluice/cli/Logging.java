package dev.sluice.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.sluice.internal.build.ProgramCompiler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends warnings to standard error. The variable {@code SLUICE_LOG} names another level. */
final class Logging {
  private Logging() {}

  static void toStandardError() {
    if (LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)
        instanceof ch.qos.logback.classic.Logger root) {
      AppenderBase<ILoggingEvent> appender =
          new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
              String message = event.getFormattedMessage();
              System.err.println(
                  (event.getLevel().equals(Level.WARN) && !message.contains(": warning: ")
                          ? "warning: "
                          : "")
                      + message
                      + (event.getThrowableProxy() == null
                          ? ""
                          : ": " + event.getThrowableProxy().getMessage()));
            }
          };
      appender.setContext(root.getLoggerContext());
      appender.start();
      root.detachAndStopAllAppenders();
      root.addAppender(appender);
      root.setLevel(Level.toLevel(System.getenv("SLUICE_LOG"), Level.WARN));
    }
  }

  /** For a command that prints the warnings of its builds by itself. */
  static void withoutBuildWarnings() {
    if (LoggerFactory.getLogger(ProgramCompiler.class)
            instanceof ch.qos.logback.classic.Logger builds
        && !builds.isInfoEnabled()) {
      builds.setLevel(Level.ERROR);
    }
  }
}
