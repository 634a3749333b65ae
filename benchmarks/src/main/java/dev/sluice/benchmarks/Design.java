package dev.sluice.benchmarks;

import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Sluice;
import java.util.Locale;

/**
 * FPGA designs, each with plain kernels that give the same bytes. A scale multiplies the size of
 * its stream.
 */
enum Design {
  FFT(65_536, "points", 2048, 64),
  HEAT(4 * 131_072, "cell updates", 2048, 64),
  CORNER_TURN(262_144, "elements", 1024, 64),
  ROW_SUMS(262_144, "terms", 1024, 128),
  SYSTOLIC(2L * 64 * 512 * 256, "operations", 256, 8),
  PULSES(262_144, "samples", 512, 32),
  HASH_CHAIN(262_144, "words", 32, 8),
  TILED_ARRAY(2L * 64 * 512 * 256, "operations", 256, 16),
  CACHED_WEIGHTS(2L * 96 * 96 * 32 * 16 * 9, "operations", 256, 16),
  BLOCKED_GEMV(2 * 524_288, "operations", 256, 16),
  POLLED_GAIN(524_288, "samples", 256, 16),
  IN_PLACE(262_144, "elements", 256, 16),
  WAVEFRONT(32 * 128 * 2048, "cell updates", 256, 16);

  /** A design's two forms on one device, with their inputs made. Both write the result. */
  record Forms(Command channels, Command plain, DeviceBuffer<?> result) {}

  final long work;
  final String unit;
  private final int gpuScale;
  private final int cpuScale;

  Design(long work, String unit, int gpuScale, int cpuScale) {
    this.work = work;
    this.unit = unit;
    this.gpuScale = gpuScale;
    this.cpuScale = cpuScale;
  }

  String file() {
    return name().toLowerCase(Locale.ROOT);
  }

  int scale() {
    return Checks.isGpu() ? gpuScale : cpuScale;
  }

  /** Returns whether its plain kernel is one work-item, which belongs on a CPU. */
  boolean isSequential() {
    return this == PULSES || this == HASH_CHAIN;
  }

  Forms on(Sluice cl, int scale) {
    DesignLaunches launches =
        new DesignLaunches(
            cl, cl.programResource("benchmarks/designs/" + file() + ".cl").build(), scale);
    return switch (this) {
      case FFT -> launches.fft();
      case HEAT -> launches.heat();
      case CORNER_TURN -> launches.cornerTurn();
      case ROW_SUMS -> launches.rowSums();
      case SYSTOLIC -> launches.systolic();
      case PULSES -> launches.pulses();
      case HASH_CHAIN -> launches.hashChain();
      case TILED_ARRAY -> launches.tiledArray();
      case CACHED_WEIGHTS -> launches.cachedWeights();
      case BLOCKED_GEMV -> launches.blockedGemv();
      case POLLED_GAIN -> launches.polledGain();
      case IN_PLACE -> launches.inPlace();
      case WAVEFRONT -> launches.wavefront();
    };
  }
}
