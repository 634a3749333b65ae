package dev.sluice.internal.driver.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * Gives PoCL's threads large stacks. PoCL keeps the private arrays of a whole work-group on the
 * stack of one thread, and the process ends if they do not fit. Only the pages that are touched
 * cost memory.
 */
public final class ThreadStacks {
  /** It holds the largest group, with twice the most that Sluice leaves in private memory. */
  private static final long LARGE_BYTES = 512L << 20;

  private static final long USUAL_BYTES = 8L << 20;

  /** Larger than {@code pthread_attr_t} on any system. */
  private static final int ATTRIBUTE_BYTES = 256;

  private static final int RLIMIT_AS = 9;
  private static volatile long bytes = USUAL_BYTES;

  private ThreadStacks() {}

  /** Returns the size of the stacks that PoCL runs kernels on. */
  public static long bytes() {
    return bytes;
  }

  /**
   * Runs the first calls of the drivers, in which they start their threads. The JVM sizes its own.
   */
  public static <T> T largeDuring(Supplier<T> start) {
    byte[] usual = new byte[ATTRIBUTE_BYTES];
    if (!com.sun.jna.Platform.isLinux()
        || !SignalHandlers.hasCLibrary()
        || call("pthread_getattr_default_np", usual) != 0) {
      return start.get();
    }
    long[] size = {USUAL_BYTES};
    call("pthread_attr_getstacksize", usual, size);
    bytes = size[0];
    byte[] large = usual.clone();
    if (bytes >= LARGE_BYTES
        || LoadedLibraries.has("libpocl")
        || !areAddressesFree()
        || call("pthread_attr_setstacksize", large, LARGE_BYTES) != 0
        || call("pthread_setattr_default_np", large) != 0) {
      return start.get();
    }
    try {
      bytes = LARGE_BYTES;
      return start.get();
    } finally {
      call("pthread_setattr_default_np", usual);
    }
  }

  /** Returns whether no limit counts the pages that are never touched. */
  private static boolean areAddressesFree() {
    long[] limits = new long[2];
    try {
      return call("getrlimit", RLIMIT_AS, limits) == 0
          && limits[0] == -1
          && !Files.readAllLines(Path.of("/proc/sys/vm/overcommit_memory")).contains("2");
    } catch (IOException e) {
      return false;
    }
  }

  /** Returns -1 if the C library lacks the function. */
  static int call(String function, Object... arguments) {
    try {
      return com.sun.jna.NativeLibrary.getInstance("c").getFunction(function).invokeInt(arguments);
    } catch (LinkageError e) {
      return -1;
    }
  }
}
