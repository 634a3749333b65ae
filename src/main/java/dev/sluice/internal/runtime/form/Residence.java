package dev.sluice.internal.runtime.form;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.runtime.ring.Side;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Where a stage's state and buffers are, as it runs in one work-item or in chunks. It can move
 * between the sides.
 */
public final class Residence {
  private final Workplace workplace;
  private Side side;
  private long area;
  private long bytes;
  private long reserved;
  private List<KernelValue> own = List.of();
  private List<KernelValue> values = List.of();
  private IntPredicate written = index -> false;

  public Residence(Workplace workplace) {
    this.workplace = workplace;
    side = workplace.home;
  }

  public Side side() {
    return side;
  }

  /** Returns where the state lies in the side's arena. */
  public long area() {
    return area;
  }

  public long bytes() {
    return bytes;
  }

  /** Returns the arguments as the side's kernels take them. */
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
      reserve(side);
    }
    side.queue().zero(side.memory(), area, bytes, CommandQueue.Link.NONE);
  }

  private void reserve(Side next) {
    long place = next.arena.reserve(bytes);
    if (!next.equals(side)) {
      side.copy(side.memory(), area, next, next.memory(), place, bytes);
    }
    side.arena.free(area, reserved);
    side = next;
    area = place;
    reserved = bytes;
  }

  public void moveTo(Side next) {
    if (!next.equals(side)) {
      if (side.isAway) {
        workplace.mirrors().give(own, written);
      }
      values = next.isAway ? workplace.mirrors().take(own) : own;
      reserve(next);
    }
  }

  /** Ends a launch. With {@code keep}, what it has written on the CPU comes back. */
  public void leave(boolean keep) {
    if (side.isAway) {
      side.arena.free(area, reserved);
      side = workplace.home;
      reserved = 0;
      workplace.mirrors().give(own, index -> keep && written.test(index));
    }
  }
}
