package dev.sluice.spark;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.util.Map;

/**
 * The columns of one batch of rows, as buffers on the device. It is valid only during one call of
 * {@link SluiceColumns.Work}.
 */
public final class ColumnBatch {
  private final int size;
  private final Map<String, DeviceBuffer<?>> columns;

  ColumnBatch(int size, Map<String, DeviceBuffer<?>> columns) {
    this.size = size;
    this.columns = columns;
  }

  /** Returns the number of rows, which is at least 1. */
  public int size() {
    return size;
  }

  /**
   * Returns the buffer of a column. An input column has 0 in place of each null. An output column
   * starts as zeros.
   */
  public <A> DeviceBuffer<A> column(String name, ElementType<A> type) {
    DeviceBuffer<?> buffer = columns.get(name);
    if (buffer == null) {
      throw new UsageException(
          "the batch has the columns "
              + columns.keySet()
              + ", and not '"
              + name
              + "'; name it in reading or writing");
    }
    if (buffer.type() != type) {
      throw new UsageException(
          "the column '" + name + "' holds " + buffer.type() + ", and not " + type);
    }
    return buffer.as(type);
  }
}
