package dev.sluice.benchmarks;

import dev.sluice.Sluice;
import org.openjdk.jmh.annotations.Param;

/**
 * A {@link Design} in a new process with empty caches, from its source to the end of its first
 * launch. Each fork is one measurement.
 */
public class FirstLaunch extends Pair {
  @Param("FFT")
  public String variant = "";

  @Override
  Runnable prepareBaseline() {
    SecondBuild.useNewCaches();
    Design design = Design.valueOf(variant);
    Sluice cl = Designs.plainDevice(design);
    return () -> design.on(cl, design.scale()).plain().launch().await();
  }

  @Override
  Runnable prepareSluice() {
    SecondBuild.useNewCaches();
    Design design = Design.valueOf(variant);
    Sluice cl = Checks.open();
    return () -> design.on(cl, design.scale()).channels().launch().await();
  }
}
