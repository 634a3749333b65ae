package dev.sluice.internal.compiler.stage;

import java.util.Map;

/**
 * The entries that traced stages log, each a {@code long}. From its low bits on, an entry holds its
 * kind, a ring, and the cycles that the stage has spent since its entry before. An entry of the
 * kind {@code TURN} says whose entries follow, with the stage's place in its round for the ring.
 */
public final class CallLog {
  private static final int WRITES = 1;
  private static final int MISSED = 2;
  private static final int TURN = 4;
  private static final int RING_SHIFT = 3;
  private static final int CYCLES_SHIFT = 23;

  /** A log has so many entries beyond those at which the scheduler stops. */
  public static final int MARGIN = 64;

  private CallLog() {}

  /** Returns the layout as macros for the shipped OpenCL C. */
  public static Map<String, String> macros() {
    return Map.of(
        "LOG_MISSED", String.valueOf(MISSED),
        "LOG_TURN", String.valueOf(TURN),
        "LOG_RING_SHIFT", String.valueOf(RING_SHIFT),
        "LOG_CYCLES_SHIFT", String.valueOf(CYCLES_SHIFT),
        "LOG_MARGIN", String.valueOf(MARGIN));
  }

  static int kind(boolean writes, boolean missed) {
    return (writes ? WRITES : 0) | (missed ? MISSED : 0);
  }

  /** Returns the entry of a call, as a stage makes it. */
  public static long entry(long cycles, int ring, boolean writes, boolean missed) {
    return cycles << CYCLES_SHIFT | (long) ring << RING_SHIFT | kind(writes, missed);
  }

  public static boolean isTurn(long entry) {
    return (entry & TURN) != 0;
  }

  public static boolean writes(long entry) {
    return (entry & WRITES) != 0;
  }

  /** Returns whether it is a call that does not block, and moved nothing. */
  public static boolean missed(long entry) {
    return (entry & MISSED) != 0;
  }

  public static int ring(long entry) {
    return ((int) entry & ((1 << CYCLES_SHIFT) - 1)) >> RING_SHIFT;
  }

  public static long cycles(long entry) {
    return entry >>> CYCLES_SHIFT;
  }
}
