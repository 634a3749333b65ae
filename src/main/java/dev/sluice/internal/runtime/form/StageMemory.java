package dev.sluice.internal.runtime.form;

import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.ring.Processor;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Where a stage's state and buffers are, as it runs in one work-item or in chunks. It can move
 * between the processors.
 */
public final class StageMemory {
  private final Processors processors;
  private Processor processor;
  private long area;
  private long bytes;
  private long reserved;
  private List<KernelValue> own = List.of();
  private List<KernelValue> values = List.of();
  private IntPredicate written = index -> false;

  public StageMemory(Processors processors) {
    this.processors = processors;
    processor = processors.home;
  }

  public Processor processor() {
    return processor;
  }

  /** Returns where the state lies in the processor's arena. */
  public long area() {
    return area;
  }

  public long bytes() {
    return bytes;
  }

  /** Returns the arguments as the processor's kernels take them. */
  public List<KernelValue> values() {
    return values;
  }

  /** Starts at home, with a state of zeros, as memory on an FPGA does. */
  public void start(long stateBytes, List<KernelValue> arguments, IntPredicate writes) {
    leave(false);
    bytes = Math.max(16, stateBytes);
    own = arguments;
    values = arguments;
    written = writes;
    if (bytes > reserved) {
      reserve(processor);
    }
    processor.queue().zero(processor.memory(), area, bytes, Link.NONE);
  }

  private void reserve(Processor next) {
    long place = next.arena.reserve(bytes);
    if (!next.equals(processor)) {
      processor.copy(processor.memory(), area, next, next.memory(), place, bytes);
    }
    processor.arena.free(area, reserved);
    processor = next;
    area = place;
    reserved = bytes;
  }

  public void moveTo(Processor next) {
    if (!next.equals(processor)) {
      if (processor.isAway) {
        processors.mirrors().give(own, written);
      }
      values = next.isAway ? processors.mirrors().take(own) : own;
      reserve(next);
    }
  }

  /** Ends a launch. With {@code keep}, what it has written on the CPU comes back. */
  public void leave(boolean keep) {
    if (processor.isAway) {
      processor.arena.free(area, reserved);
      processor = processors.home;
      reserved = 0;
      processors.mirrors().give(own, index -> keep && written.test(index));
    }
  }
}
