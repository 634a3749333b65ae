package dev.sluice.type;

import java.time.Duration;
import java.util.List;

/**
 * The time spent in each kernel and each kind of transfer. {@code toString} returns a readable
 * table. Immutable. Only Sluice implements it, and may add methods.
 */
public interface Profile {
  /** The totals for all successful commands with the same name. */
  interface Entry {
    /**
     * Returns a name such as "kernel blur", "a write", "a read", "a copy" or "a fill". Channel
     * kernels that ran in one command share an entry, as in "kernel a | kernel b".
     */
    String name();

    /** Returns how many of these commands ran. */
    long count();

    /**
     * Returns the sum of their durations. Commands that ran at the same time each count in full.
     */
    Duration total();

    /** Returns the duration of the longest. */
    Duration longest();

    /** Returns the bytes that were transferred, or 0 for kernels. */
    long bytes();
  }

  /** Returns the entries, the one with the most time first. */
  List<Entry> entries();
}
