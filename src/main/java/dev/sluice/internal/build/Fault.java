package dev.sluice.internal.build;

/** A known fault of drivers, for which Sluice rewrites source. */
public enum Fault {
  SHARED_LOCAL_SCALARS("two __local scalars get one address", "they become arrays of length 1"),
  DIVISION_TRAPS("an integer division by zero ends the process", "divisors are guarded");

  private final String symptom;
  private final String rewrite;

  Fault(String symptom, String rewrite) {
    this.symptom = symptom;
    this.rewrite = rewrite;
  }

  public String describe(boolean present) {
    return symptom + ": " + (present ? "yes, so " + rewrite : "no");
  }
}
