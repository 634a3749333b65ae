package dev.sluice.internal.runtime;

import dev.sluice.internal.compiler.bounds.Scrutiny;
import dev.sluice.internal.order.Deadline;
import dev.sluice.type.Fallback;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the user chose when opening a device. See {@code Sluice.Builder}. */
public record Settings(
    Fallback fallback,
    Duration timeout,
    boolean profiling,
    long deviceQueueBytes,
    boolean serialStagesOnCpu,
    Scrutiny scrutiny,
    @Nullable Consumer<String> printer) {
  public static final Settings DEFAULT =
      new Settings(Fallback.AUTO, Deadline.NEVER, false, 64 << 20, true, Scrutiny.NONE, null);

  public Settings withFallback(Fallback choice) {
    return new Settings(
        choice, timeout, profiling, deviceQueueBytes, serialStagesOnCpu, scrutiny, printer);
  }

  public Settings withTimeout(Duration limit) {
    return new Settings(
        fallback, limit, profiling, deviceQueueBytes, serialStagesOnCpu, scrutiny, printer);
  }

  public Settings withProfiling() {
    return new Settings(
        fallback, timeout, true, deviceQueueBytes, serialStagesOnCpu, scrutiny, printer);
  }

  public Settings withDeviceQueueBytes(long bytes) {
    return new Settings(fallback, timeout, profiling, bytes, serialStagesOnCpu, scrutiny, printer);
  }

  public Settings withSerialStagesOnCpu(boolean allowed) {
    return new Settings(fallback, timeout, profiling, deviceQueueBytes, allowed, scrutiny, printer);
  }

  public Settings withPrinter(Consumer<String> consumer) {
    return new Settings(
        fallback, timeout, profiling, deviceQueueBytes, serialStagesOnCpu, scrutiny, consumer);
  }

  public Settings withScrutiny(Scrutiny level) {
    return new Settings(
        fallback, timeout, profiling, deviceQueueBytes, serialStagesOnCpu, level, printer);
  }
}
