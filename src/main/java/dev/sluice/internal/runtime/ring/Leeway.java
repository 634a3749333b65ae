package dev.sluice.internal.runtime.ring;

import java.util.ArrayList;
import java.util.List;

/**
 * The room that an exact ring has beyond its depth while a sweep runs at one of its ends. A sweep
 * moves all elements of a step at once, so the ring must also hold those that the serial form would
 * keep in its variables. That happens when a later launch makes the ring of a running stage exact.
 */
public final class Leeway {
  /** A sweep's end of the ring. */
  public interface End {
    /** Returns the most elements that a step moves. */
    long most();

    /** Returns the elements that the serial form could hold at this moment. */
    long now();
  }

  public final List<End> ends = new ArrayList<>();
  private long reserved;

  /** Returns the slots that the ring needs beside its depth from now on. */
  public long reserve(boolean isExact) {
    reserved = isExact ? ends.stream().mapToLong(End::most).sum() : 0;
    return reserved;
  }

  /** Returns how many of those slots must stay empty at this moment. */
  long withheld() {
    return reserved == 0 ? 0 : Math.max(0, reserved - ends.stream().mapToLong(End::now).sum());
  }
}
