package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;
import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.type.ElementType;

/**
 * An operator on a type, as the T, combine and identity of a program. Immutable.
 *
 * @param byKey whether T also counts the runs of keys that have started, and a start drops all
 *     before it
 */
record Combination(ElementType<?> type, Operator operator, boolean byKey) {
  static Combination of(ElementType<?> type, Operator operator) {
    return new Combination(type, requireNonNull(operator, "the operator is null"), false);
  }

  void addTo(Code code) {
    operator.addTo(code, type);
    if (byKey) {
      code.add(
          """
          typedef struct { uint starts; %s value; } sluice_Run;
          sluice_Run sluice_run(uint starts, %1$s value) { sluice_Run run; run.starts = starts; run.value = value; return run; }
          sluice_Run sluice_join(sluice_Run a, sluice_Run b) {
            if (b.starts == 0) b.value = sluice_combine(a.value, b.value);
            b.starts += a.starts;
            return b;
          }
          """
              .formatted(type));
    }
    code.define("T", byKey ? "sluice_Run" : type)
        .define("combine", byKey ? "sluice_join" : "sluice_combine")
        .define("identity()", byKey ? "sluice_run(0, sluice_identity())" : "sluice_identity()");
  }

  /** Returns the size of a T. */
  int bytes() {
    int alignment = Math.max(4, type.alignment());
    return byKey
        ? alignment + (type.bytes() + alignment - 1) / alignment * alignment
        : type.bytes();
  }

  /** Returns room for so many T. */
  DeviceBuffer<?> spare(Job job, long count) {
    return byKey ? job.spare(UCHAR, count * bytes()) : job.spare(type, count);
  }
}
