package dev.sluice.internal.driver.process;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps PoCL from reordering the loads and stores of one work-item. PoCL tells LLVM that the
 * work-items are independent. LLVM then looks for no dependences at all, and joins strided accesses
 * across a store to the same place:
 *
 * <pre>
 * int odd = y[2 * i + 1];
 * y[2 * i + k] = odd;
 * int even = y[2 * i];     // Read together with odd, which is too early if k is 0.
 * </pre>
 */
public final class PoclVectoriser {
  private static final Logger LOG = LoggerFactory.getLogger(PoclVectoriser.class);

  private PoclVectoriser() {}

  /**
   * Turns that joining off, or else the whole vectoriser. PoCL must be loaded, and have compiled
   * nothing yet.
   */
  public static void restrain() {
    String[] words = {"sluice", "-enable-interleaved-mem-accesses=false"};
    if (!PoclLibraries.call("LLVMParseCommandLineOptions", words.length, words, "")) {
      LOG.info("turning PoCL's vectoriser off, as its faulty part cannot be turned off alone");
      ProcessVariables.set("POCL_WORK_GROUP_METHOD", "loops", false);
    }
  }
}
