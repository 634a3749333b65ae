package dev.sluice.internal.runtime.schedule;

/** What can still end a wait, from the least hopeful on. */
public enum Outlook {
  DEAD,
  NEEDS_LAUNCH,
  NEEDS_HOST,
  LIVE;

  /** Returns whether nothing that has been launched, and no host's end, can end the wait. */
  boolean isStuck() {
    return this == DEAD || this == NEEDS_LAUNCH;
  }
}
