package dev.sluice.generated;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * What came of a design.
 *
 * @param forms for each stage that moved an element, the parallel form that it had in a launch, if
 *     any
 * @param expected the oracle's buffers
 */
record Outcome(List<Fault> faults, Map<String, Form> forms, Map<String, byte[]> expected)
    implements Serializable {

  /** The job of a fault that is the whole program's. */
  static final int ANY_JOB = -1;

  /** What went wrong. */
  enum Kind {
    WRONG,
    /** A build or a launch threw. */
    REFUSED,
    /** Sluice logged a warning that is no remark about the source. */
    WARNED,
    HUNG,
    DIED,
    /** The oracle gave no answer, or two. That is the generator's fault or the driver's. */
    NO_ORACLE
  }

  /** One fault in the job with this index. */
  record Fault(Kind kind, int job, String message) implements Serializable {
    /** Returns what must stay the same while a case shrinks: no name, number or place. */
    String symptom() {
      String line =
          message
              .lines()
              .filter(each -> each.contains("error"))
              .findFirst()
              .orElse(message.lines().findFirst().orElse(""));
      return kind == Kind.REFUSED || kind == Kind.WARNED
          ? kind + line.replaceAll("'[^']*'|\\S*\\d\\S*", "")
          : kind.toString();
    }
  }

  static Outcome of(Kind kind, String message) {
    return new Outcome(List.of(new Fault(kind, ANY_JOB, message)), Map.of(), Map.of());
  }
}
