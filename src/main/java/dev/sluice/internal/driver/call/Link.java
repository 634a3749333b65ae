package dev.sluice.internal.driver.call;

import java.util.List;
import org.jocl.cl_event;
import org.jspecify.annotations.Nullable;

/** The events that a command waits for, and the one that it signals. */
public final class Link {
  /** For a command that only its queue orders. */
  public static final Link NONE = new Link(List.of(), false);

  public final cl_event @Nullable [] after;
  public final int count;
  private final @Nullable DeviceEvent signal;

  public Link(List<DeviceEvent> after, boolean signals) {
    count = after.size();
    // Some drivers refuse an empty list.
    this.after = count == 0 ? null : after.stream().map(event -> event.id).toArray(cl_event[]::new);
    signal = signals ? new DeviceEvent() : null;
  }

  private Link(cl_event @Nullable [] after, @Nullable DeviceEvent signal) {
    this.after = after;
    this.signal = signal;
    count = after == null ? 0 : after.length;
  }

  /** Returns the link of one of several commands that stand for this one. */
  public Link part(boolean first, boolean last) {
    return new Link(first ? after : null, last ? signal : null);
  }

  public @Nullable DeviceEvent signal() {
    return signal;
  }
}
