package dev.sluice.internal.runtime;

import dev.sluice.internal.order.Deadline;
import dev.sluice.type.Fallback;
import java.time.Duration;

/** What the user chose when opening a device. See {@code Sluice.Builder}. */
public record Settings(
    Fallback fallback,
    Duration timeout,
    boolean profiling,
    long deviceQueueBytes,
    boolean serialStagesOnCpu,
    boolean checked) {
  public static final Settings DEFAULT =
      new Settings(Fallback.AUTO, Deadline.NEVER, false, 64 << 20, true, false);

  public Settings withFallback(Fallback choice) {
    return new Settings(choice, timeout, profiling, deviceQueueBytes, serialStagesOnCpu, checked);
  }

  public Settings withTimeout(Duration limit) {
    return new Settings(fallback, limit, profiling, deviceQueueBytes, serialStagesOnCpu, checked);
  }

  public Settings withProfiling() {
    return new Settings(fallback, timeout, true, deviceQueueBytes, serialStagesOnCpu, checked);
  }

  public Settings withDeviceQueueBytes(long bytes) {
    return new Settings(fallback, timeout, profiling, bytes, serialStagesOnCpu, checked);
  }

  public Settings withSerialStagesOnCpu(boolean allowed) {
    return new Settings(fallback, timeout, profiling, deviceQueueBytes, allowed, checked);
  }

  public Settings withChecks() {
    return new Settings(fallback, timeout, profiling, deviceQueueBytes, serialStagesOnCpu, true);
  }
}
