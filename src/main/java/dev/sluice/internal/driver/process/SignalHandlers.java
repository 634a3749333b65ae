package dev.sluice.internal.driver.process;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the JVM's signal handlers in place. Drivers and their compilers install their own, after
 * which {@code 7 / 0} gives 7, and a NullPointerException or a safepoint crashes the JVM.
 */
public final class SignalHandlers {
  private static final Logger LOG = LoggerFactory.getLogger(SignalHandlers.class);

  /** Larger than {@code struct sigaction} on any system. */
  private static final int ACTION_BYTES = 256;

  private static final int SIGSEGV = 11;
  private static final int LAST_SIGNAL = 31;
  private static final com.sun.jna.@Nullable Function SIGACTION = link();
  private static final Map<Integer, byte[]> SAVED = new HashMap<>();
  private static int inside;

  static {
    // These keep Intel's runtimes and PoCL from installing handlers at all.
    ProcessVariables.set("CL_DISABLE_STACK_TRACE", "1", false);
    ProcessVariables.set("POCL_SIGFPE_HANDLER", "0", false);
    // These too must be set before a driver runs. PoCL 7.1 would repeat a load after a barrier
    // instead of keeping its value, and put barriers that it miscompiles into kernels with none.
    ProcessVariables.set("POCL_PREGION_VALUE_REMAT", "0", false);
    ProcessVariables.set("POCL_FORCE_PARALLEL_OUTER_LOOP", "0", false);
  }

  private SignalHandlers() {}

  static boolean hasCLibrary() {
    return SIGACTION != null;
  }

  private static com.sun.jna.@Nullable Function link() {
    if (System.getProperty("os.name", "").startsWith("Windows")) {
      return null;
    }
    try {
      return com.sun.jna.NativeLibrary.getInstance("c").getFunction("sigaction");
    } catch (LinkageError e) {
      LOG.warn(
          "JNA does not load, so a driver may replace the JVM's signal handlers: {}", e.toString());
      return null;
    }
  }

  /** Runs driver code, and puts back the handlers that were there before any thread entered. */
  public static <T> T keptDuring(Supplier<T> work) {
    enter();
    try {
      return work.get();
    } finally {
      leave();
    }
  }

  /**
   * Has PoCL's LLVM install its handlers now, and takes them out at once. It believes them to be in
   * place from then on. Otherwise they would stay for all of the first build, and end the process
   * if two threads came to a safepoint together.
   */
  public static void forestallPocl() {
    keptDuring(() -> PoclLibraries.call("_ZN4llvm3sys20SetInterruptFunctionEPFvvE", (Object) null));
  }

  /**
   * Runs a build while a thread keeps putting the JVM's handlers back. LLVM installs its own at a
   * build unless it believes them to be in place, and drops that belief at the first signal, so in
   * a busy JVM they must be gone before one comes.
   */
  public static <T> T defendedDuring(Supplier<T> work) {
    return keptDuring(
        () -> {
          AtomicBoolean running = new AtomicBoolean(SIGACTION != null);
          Thread guard =
              new Thread(
                  () -> {
                    while (running.get()) {
                      restore(signal -> signal == SIGSEGV);
                    }
                  },
                  "sluice-signals");
          guard.setDaemon(true);
          guard.start();
          try {
            return work.get();
          } finally {
            running.set(false);
          }
        });
  }

  private static synchronized void restore(IntPredicate wanted) {
    SAVED.forEach(
        (signal, action) -> {
          if (wanted.test(signal)) {
            requireNonNull(SIGACTION).invokeInt(new Object[] {signal, action, null});
          }
        });
  }

  private static synchronized void enter() {
    if (SIGACTION != null && inside++ == 0) {
      for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        byte[] action = new byte[ACTION_BYTES];
        if (SIGACTION.invokeInt(new Object[] {signal, null, action}) == 0) {
          SAVED.put(signal, action);
        }
      }
    }
  }

  private static synchronized void leave() {
    if (SIGACTION != null) {
      inside--;
      restore(signal -> true);
    }
  }
}
