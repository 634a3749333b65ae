package dev.sluice.algorithms;

import dev.sluice.DeviceBuffer;

/** Sets each element of a buffer to an expression's value. */
final class Mapping {
  /** A round range lets the driver choose large groups. */
  private static final int RANGE_MULTIPLE = 256;

  private Mapping() {}

  static void map(Job job, Expression values, DeviceBuffer<?> target) {
    long count = target.size();
    DeviceBuffer<?> out = job.target(target, true);
    Code code = new Code().output(target.type());
    new Formula(job, code, values, count).value("VALUE", target.type());
    job.add(
        job.program(code, "", "map.cl")
            .kernel("map")
            .args(code.arguments(count, out))
            .over(count == 1 ? 1 : (count + RANGE_MULTIPLE - 1) / RANGE_MULTIPLE * RANGE_MULTIPLE));
  }
}
