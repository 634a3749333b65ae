package dev.sluice.benchmarks;

import static dev.sluice.type.ElementType.UINT;

import dev.sluice.DeviceBuffer;
import dev.sluice.Pipeline;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.type.Fallback;
import java.time.Duration;
import org.openjdk.jmh.annotations.Param;

/**
 * Two stages that carry state, or that ask and reply: Intel's emulator against the fallback on
 * PoCL.
 */
public class AgainstEmulator extends Pair {
  static final int STREAMED = 1 << 22;
  static final int REQUESTS = 1 << 18;

  @Param("state")
  public String variant = "";

  @Override
  Runnable prepareBaseline() {
    return prepare("fpga", Fallback.NEVER);
  }

  @Override
  Runnable prepareSluice() {
    return prepare("pocl", Fallback.AUTO);
  }

  private Runnable prepare(String device, Fallback fallback) {
    Sluice cl =
        Sluice.builder().device(device).fallback(fallback).timeout(Duration.ofMinutes(1)).open();
    Program program = cl.programResource("benchmarks/serial.cl").build();
    boolean streams = variant.equals("state");
    int count = streams ? STREAMED : REQUESTS;
    DeviceBuffer<int[]> y = cl.buffer(UINT, 1);
    Pipeline stream =
        cl.pipeline(
            program.kernel(streams ? "noise" : "answer").args(count),
            program.kernel(streams ? "fold" : "ask").args(y, count));
    stream.launch();
    int state = 7;
    int hash = 0;
    for (int i = 0; i < count; i++) {
      state = state * 1664525 + 1013904223;
      hash = streams ? hash * 31 + (state >>> 8) : 3 * hash + i;
    }
    Checks.equal(y.read()[0], hash);
    return () -> stream.launch().await();
  }
}
