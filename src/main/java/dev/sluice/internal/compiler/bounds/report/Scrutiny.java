package dev.sluice.internal.compiler.bounds.report;

/** How closely a program watches its kernels. Each level does all that the one before does. */
public enum Scrutiny {
  NONE,
  /** Bounds, alignment, barriers and assertions. */
  CHECKED,
  /** Races, reads of what nothing has written, and divisions by zero. */
  DEBUG,
  /** The first NaN or infinity. */
  FINITE;

  public boolean includes(Scrutiny level) {
    return compareTo(level) >= 0;
  }

  public Scrutiny atLeast(Scrutiny level) {
    return includes(level) ? this : level;
  }
}
