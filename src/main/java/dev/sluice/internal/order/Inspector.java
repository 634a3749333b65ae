package dev.sluice.internal.order;

import java.util.List;
import java.util.Map;

/** Finds out whether tasks have failed that the driver takes for good. */
public interface Inspector {
  /**
   * Takes the tickets of tasks whose commands have ended. It is called without the lock, and may
   * block.
   */
  Map<Object, RuntimeException> failures(List<Object> tickets);
}
