package dev.sluice.algorithms;

import static dev.sluice.type.ElementType.UCHAR;

import dev.sluice.Copy;
import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import java.util.ArrayList;
import java.util.List;

/**
 * Lets an algorithm take any slice. Where a kernel could not, or would read what it has written, it
 * gets a copy.
 */
final class Operands implements AutoCloseable {
  private final Sluice cl;
  private final List<DeviceBuffer<?>> copies = new ArrayList<>();
  private final List<DeviceBuffer<?>> written = new ArrayList<>();
  private final List<Copy> copiesBack = new ArrayList<>();

  Operands(Sluice cl) {
    this.cl = cl;
  }

  /** Returns what the kernels write, and may read first. Targets come before sources. */
  <A> DeviceBuffer<A> target(DeviceBuffer<A> given) {
    if (written.stream().anyMatch(given::overlaps)) {
      throw new UsageException("the keys and the values overlap");
    }
    written.add(given);
    DeviceBuffer<A> used = given.fitsKernels() ? given : copyOf(given);
    if (!used.equals(given)) {
      copiesBack.add(cl.copy(used, given));
    }
    return used;
  }

  <A> DeviceBuffer<A> source(DeviceBuffer<A> given) {
    boolean shifted =
        written.stream()
            .anyMatch(
                target -> target.overlaps(given) && !target.as(UCHAR).equals(given.as(UCHAR)));
    return given.fitsKernels() && !shifted ? given : copyOf(given);
  }

  private <A> DeviceBuffer<A> copyOf(DeviceBuffer<A> given) {
    DeviceBuffer<A> copy = cl.buffer(given.type(), given.size());
    copies.add(copy);
    cl.copy(given, copy).launch();
    return copy;
  }

  /** Returns the event after which the targets have the results of the last kernel. */
  Event after(Event last) {
    return copiesBack.isEmpty() ? last : cl.sequence(copiesBack).launch();
  }

  @Override
  public void close() {
    copies.forEach(DeviceBuffer::close);
  }
}
