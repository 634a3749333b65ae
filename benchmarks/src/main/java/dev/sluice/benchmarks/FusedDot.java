package dev.sluice.benchmarks;

import org.jocl.cl_kernel;
import org.jocl.cl_mem;

/** The hand-written dot product of solver.cl, on plain JOCL. */
final class FusedDot {
  final Jocl cl;
  private final int group = Checks.isGpu() ? 256 : 1;

  /** Builds solver.cl after some more source. */
  FusedDot(String more) {
    cl = new Jocl(more + Checks.source("benchmarks/solver.cl"), "-DGROUP=" + group);
  }

  /** Returns what enqueues the product of two buffers, whose size is a multiple of 16. */
  Runnable of(cl_mem x, cl_mem y, int size, cl_mem result) {
    int groups = Math.min(8 * Checks.device().computeUnits(), Math.max(1, size / 4096));
    cl_mem parts = cl.buffer(new float[groups]);
    cl_kernel first = cl.kernel("dot_parts", x, y, size, parts);
    cl_kernel second = cl.kernel("add_parts", parts, groups, result);
    long[] one = {group};
    long[] all = {(long) groups * group};
    return () -> {
      cl.launch(first, all, one);
      cl.launch(second, one, one);
    };
  }
}
