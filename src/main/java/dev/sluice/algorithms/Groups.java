package dev.sluice.algorithms;

import dev.sluice.DeviceBuffer;

/**
 * The result of {@link Algorithms#reduceByKey}: one key and one value for each run of adjacent
 * equal keys.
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
