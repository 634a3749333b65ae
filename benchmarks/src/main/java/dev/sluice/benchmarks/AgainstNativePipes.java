package dev.sluice.benchmarks;

import dev.sluice.Sluice;
import dev.sluice.type.Fallback;
import java.time.Duration;
import org.openjdk.jmh.annotations.Param;

/** A producer and a consumer on Intel's CPU runtime: its own pipes against the fallback. */
public class AgainstNativePipes extends Pair {
  static final int PACKETS = 1 << 20;

  @Param("item")
  public String variant = "";

  @Override
  Runnable prepareBaseline() {
    return prepare(Fallback.NEVER);
  }

  @Override
  Runnable prepareSluice() {
    return prepare(Fallback.ALWAYS);
  }

  private Runnable prepare(Fallback fallback) {
    return PipeRate.prepare(
        Sluice.builder()
            .device("Intel(R) OpenCL")
            .fallback(fallback)
            .timeout(Duration.ofMinutes(1))
            .open(),
        variant,
        PACKETS);
  }
}
