package dev.sluice.generated.grammar;

/** What a network of kernels may use. Each gets a random subset, so that rare pairs meet. */
public enum Feature {
  NARROW_INTEGERS,
  LONG_INTEGERS,
  BOOLS,
  FLOATS,
  DOUBLES,
  VECTORS,
  /** A scalar that is assigned to a vector, or initialises one, without a cast. */
  IMPLICIT_SPLATS,
  ENUMS,
  STRUCTS,
  UNIONS,
  ARRAYS,
  /** Packing and alignment, and code that can tell offsets and sizes. */
  LAYOUTS,
  /** Names of fields that differ only in where a dot or an index stands. */
  SIMILAR_NAMES,
  DESIGNATORS,
  /** Variables that rely on starting as zeros. */
  NO_INITIALISERS,
  SHADOWING,
  /** Values near the limits of their types. */
  LIMITS,
  DIVISION,
  BUILT_INS,
  SIZEOF,
  POINTERS,
  FUNCTIONS,
  OVERLOADS,
  TABLES,
  /** Assignments and increments whose value is used. */
  USED_UPDATES,
  SWITCH,
  INNER_LOOPS,
  JUMPS,
  GOTO,
  ODD_LOOPS,
  DELAYS,
  SHIFT_REGISTERS,
  RINGS,
  SUMS,
  COUNTERS,
  RECURRENCES,
  /** Channel calls in some iterations only, or several in one. */
  RATES,
  /** Sends, reads, appends and exits that depend on the data. */
  DATA_DEPENDENCE,
  ODD_INDEXES,
  ALIASES,
  CHANNEL_ARRAYS,
  FORKS,
  POLLS,
  WORK_GROUPS,
  ENDLESS_KERNELS,
  SEVERAL_LAUNCHES,
  LEFTOVERS
}
