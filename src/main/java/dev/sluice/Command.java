package dev.sluice;

import dev.sluice.internal.dataflow.Engine;
import dev.sluice.internal.dataflow.Explanation;
import dev.sluice.internal.dataflow.Launch;
import dev.sluice.internal.order.Task;
import dev.sluice.type.Plan;
import java.util.List;

/**
 * Something to do on the device. Commands are immutable, and may be launched many times and from
 * any thread.
 */
public abstract sealed class Command permits KernelCall, Pipeline, Copy, Fill, Sequence {
  Command() {}

  /**
   * Queues the command behind those whose memory it uses, and returns at once unless thousands are
   * pending.
   */
  public final Event launch() {
    return new Event(engine(), submit());
  }

  /** Says how its kernels run and why, with the counts of their channels so far. */
  public final Plan explain() {
    return Explanation.of(launches());
  }

  abstract Engine engine();

  /** Throws if the command cannot be launched. */
  void check() {
    launches().forEach(Launch::requireOpen);
  }

  List<Launch> launches() {
    return List.of();
  }

  abstract List<Task> submit();
}
