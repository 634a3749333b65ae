package dev.sluice.internal.driver.process;

import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/**
 * Lets the process end while a kernel still runs. Intel's runtimes would wait for it in their exit
 * handlers.
 */
public final class ProcessExit {
  private static final AtomicBoolean ARRANGED = new AtomicBoolean();

  private ProcessExit() {}

  /**
   * Makes C's {@code exit} end the process with its status before any handler that was registered
   * so far. It needs glibc.
   */
  public static void skipDriverHandlers() {
    try {
      if (!ARRANGED.getAndSet(true)) {
        com.sun.jna.NativeLibrary c = com.sun.jna.NativeLibrary.getInstance("c");
        c.getFunction("fflush").invokeInt(new Object[] {null});
        c.getFunction("on_exit").invokeInt(new Object[] {c.getFunction("_exit"), null});
      }
    } catch (LinkageError e) {
      LoggerFactory.getLogger(ProcessExit.class).debug("the exit will wait for the drivers", e);
    }
  }
}
