package dev.sluice.internal.runtime;

import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.order.lock.Deadline;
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
      new Settings(Fallback.AUTO, Deadline.NEVER, false, 64 << 20, true, Scrutiny.CHECKED, null);

  /** Returns these settings with a change. */
  public Settings with(Consumer<Copy> change) {
    Copy copy = new Copy();
    change.accept(copy);
    return new Settings(
        copy.fallback,
        copy.timeout,
        copy.profiling,
        copy.deviceQueueBytes,
        copy.serialStagesOnCpu,
        copy.scrutiny,
        copy.printer);
  }

  /** These settings, in fields that can be set. */
  public final class Copy {
    public Fallback fallback = Settings.this.fallback;
    public Duration timeout = Settings.this.timeout;
    public boolean profiling = Settings.this.profiling;
    public long deviceQueueBytes = Settings.this.deviceQueueBytes;
    public boolean serialStagesOnCpu = Settings.this.serialStagesOnCpu;
    public Scrutiny scrutiny = Settings.this.scrutiny;
    public @Nullable Consumer<String> printer = Settings.this.printer;

    private Copy() {}
  }
}
