package dev.sluice.internal.driver.call;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events of a queue's commands that nobody asked for. Only its own event says whether a command
 * has succeeded. Thread-safe.
 */
public final class UncheckedEvents {
  private static final int MOST = 256;

  private final Deque<DeviceEvent> events = new ArrayDeque<>();
  private @Nullable DeviceEvent failed;

  public synchronized void add(DeviceEvent event) {
    events.add(event);
    while (events.size() > MOST && events.element().hasEnded()) {
      DeviceEvent ended = events.remove();
      if (failed == null && ended.hasFailed()) {
        failed = ended;
      } else {
        ended.release();
      }
    }
  }

  /** Returns them, the oldest first, for the caller to check and release. */
  public synchronized List<DeviceEvent> take() {
    if (failed != null) {
      events.addFirst(failed);
      failed = null;
    }
    List<DeviceEvent> all = List.copyOf(events);
    events.clear();
    return all;
  }
}
