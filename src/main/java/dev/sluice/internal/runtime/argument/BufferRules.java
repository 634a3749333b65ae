package dev.sluice.internal.runtime.argument;

import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Order;
import java.util.Optional;

/** Which buffers the commands of one open device can take. Immutable. */
public final class BufferRules {
  private final Order order;
  private final Device device;

  public BufferRules(Order order, Device device) {
    this.order = order;
    this.device = device;
  }

  /** Refuses what belongs to another {@code Sluice}, or is closed. */
  public void requireOwn(Region region, String what) {
    if (region.allocation().order() != order) {
      throw new UsageException(
          what + " belongs to another Sluice; copy it to a buffer of this one");
    }
    if (region.allocation().resource().isClosed()) {
      throw new UsageException(what + " is closed");
    }
  }

  /** Returns why a kernel cannot take a region, as the rest of a sentence. */
  public Optional<String> unfitForKernels(Region region) {
    if (region.memory().isPinned()) {
      return Optional.of(
          "gets a pinned buffer, which lies on the host; copy it to a plain buffer, and give that");
    }
    if (region.offset() != 0
        && region.bytes() > 0
        && region.offset() % device.baseAlignment() != 0) {
      return Optional.of(
          "gets a slice that starts at byte "
              + region.offset()
              + ", but this device needs a multiple of "
              + device.baseAlignment());
    }
    return Optional.empty();
  }
}
