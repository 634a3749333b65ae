package dev.sluice.benchmarks;

/**
 * The denoising of {@link Denoising} with a group size on both sides, which Sluice otherwise
 * supplies on NVIDIA.
 */
public class GroupedDenoising extends Denoising {
  @Override
  long[] group() {
    return new long[] {256, 1};
  }
}
