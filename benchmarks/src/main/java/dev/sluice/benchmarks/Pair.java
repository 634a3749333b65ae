package dev.sluice.benchmarks;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/**
 * Two ways to do the same work. A subclass makes both, and checks each after one run from known
 * inputs.
 */
@State(org.openjdk.jmh.annotations.Scope.Benchmark)
public abstract class Pair {
  private Runnable work = () -> {};

  /** Prepares the baseline, checks its result, and returns one run of it. */
  abstract Runnable prepareBaseline();

  /** Prepares Sluice's form, checks its result, and returns one run of it. */
  abstract Runnable prepareSluice();

  /** Each method runs in a process of its own, which prepares only its own side. */
  @Setup
  public void prepare(org.openjdk.jmh.infra.BenchmarkParams params) {
    work = params.getBenchmark().endsWith(".baseline") ? prepareBaseline() : prepareSluice();
  }

  @Benchmark
  public void baseline() {
    work.run();
  }

  @Benchmark
  public void sluice() {
    work.run();
  }
}
