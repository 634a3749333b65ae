package dev.sluice.internal.concurrent;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Makes caches of a fixed size. */
public final class RecentlyUsed {
  private RecentlyUsed() {}

  /**
   * Returns a thread-safe map that drops the entry which was used least recently, above so many.
   */
  public static <K, V> Map<K, V> map(int most) {
    return Collections.synchronizedMap(
        new LinkedHashMap<K, V>(16, 0.75f, true) {
          @Override
          protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
            return size() > most;
          }
        });
  }
}
