package dev.sluice.algorithms;

/** The direction of a sort. NaN comes last in both, and -0.0 counts as less than 0.0. */
public enum SortOrder {
  /** The smallest first. */
  ASCENDING,
  /** The largest first. */
  DESCENDING
}
