package dev.sluice.internal.compiler.source;

import dev.sluice.error.BuildException;

/** Bounds on the front end's work, far above real use, so that any input gets a quick answer. */
public final class Limits {
  public static final int SOURCE_BYTES = 64 << 20;
  public static final int TOKENS = 4_000_000;
  public static final int INCLUDE_DEPTH = 200;
  public static final int INCLUDES = 100_000;
  public static final int MACRO_DEPTH = 1_000;
  public static final int NESTING = 5_000;
  public static final int INLINED_CALLS = 20_000;

  public static final String TOO_DEEP =
      "the code nests deeper than the limit of " + NESTING + " levels";

  private Limits() {}

  /**
   * Returns whether the parser stopped at {@link #NESTING}, and not at something that a driver may
   * understand.
   */
  public static boolean isTooDeep(BuildException failure) {
    return failure.diagnostics().stream().anyMatch(found -> found.message().equals(TOO_DEEP));
  }
}
