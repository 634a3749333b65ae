package dev.sluice.type;

import java.time.Duration;
import java.util.List;

/**
 * Where the time went, by kernel and by kind of transfer. Its {@code toString} is a table for
 * people. Immutable. Only Sluice implements it, and may add methods.
 */
public interface Profile {
  /** The commands of one name that have succeeded. */
  interface Entry {
    /**
     * Returns a name such as "kernel blur", "a write", "a read", "a copy" or "a fill". Channel
     * stages that ran in one command have one entry, as in "kernel a | kernel b".
     */
    String name();

    /** Returns how many ran. */
    long count();

    /**
     * Returns the sum of their times from start to end. Commands that overlap each count in full.
     */
    Duration total();

    /** Returns the time of the longest. */
    Duration longest();

    /** Returns the bytes that transfers moved, and 0 for kernels. */
    long bytes();
  }

  /** Returns the entries, the one with the most time first. */
  List<Entry> entries();
}
