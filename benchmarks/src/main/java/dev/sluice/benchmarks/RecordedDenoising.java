package dev.sluice.benchmarks;

import dev.sluice.Command;
import dev.sluice.KernelCall;
import dev.sluice.Sluice;
import java.util.function.IntConsumer;

/** {@link Denoising} with its iterations as one loop. */
public class RecordedDenoising extends Denoising {
  /** A shorter loop would not run in the form that is timed. */
  @Override
  int checkedIterations() {
    return 32;
  }

  @Override
  IntConsumer iterations(Sluice cl, KernelCall[] calls) {
    Command round = cl.sequence(calls);
    return count -> round.repeat(count).launch().await();
  }
}
