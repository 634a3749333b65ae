package dev.sluice.algorithms;

import dev.sluice.DeviceBuffer;

/**
 * What {@link Algorithms#reduceByKey} gives: a key and a value for each run of equal keys.
 *
 * @param <K> the array type of the keys
 * @param <V> the array type of the values
 * @param keys each run's key
 * @param values each run's values, combined
 */
public record Groups<K, V>(DeviceBuffer<K> keys, DeviceBuffer<V> values) implements AutoCloseable {
  /** Closes both buffers. */
  @Override
  public void close() {
    keys.close();
    values.close();
  }
}
