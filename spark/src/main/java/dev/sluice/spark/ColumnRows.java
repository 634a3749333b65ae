package dev.sluice.spark;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;

/**
 * The rows of a partition with their new columns. A batch's rows wait as bytes in one array, and
 * one object stands for each row in turn, as is usual inside Spark. One task owns it.
 */
final class ColumnRows implements Iterator<InternalRow> {
  /** A batch of wide rows ends early, once they take so much. */
  private static final int MOST_BYTES = 64 << 20;

  private final Iterator<InternalRow> rows;
  private final Consumer<Batch> device;
  private final List<NumberColumn> inputs;
  private final List<NumberColumn> outputs;
  private final UnsafeProjection asBytes;
  private final int[] starts;
  private final boolean[] hasNull;
  private final UnsafeRow old;
  private final UnsafeRow added;
  private final JoinedRow joined;
  private byte[] bytes = new byte[1 << 16];
  private int size;
  private int next;

  /** So many rows' columns, of which the outputs are to be filled. */
  record Batch(int size, List<NumberColumn> inputs, List<NumberColumn> outputs) {}

  ColumnRows(
      Iterator<InternalRow> rows,
      StructType schema,
      List<String> read,
      StructType written,
      int batchSize,
      Consumer<Batch> device) {
    this.rows = rows;
    this.device = device;
    inputs =
        read.stream()
            .map(name -> new NumberColumn(schema.apply(name), schema.fieldIndex(name), batchSize))
            .toList();
    outputs =
        IntStream.range(0, written.size())
            .mapToObj(i -> new NumberColumn(written.apply(i), i, batchSize))
            .toList();
    asBytes = UnsafeProjection.create(schema);
    starts = new int[batchSize + 1];
    hasNull = new boolean[batchSize];
    old = new UnsafeRow(schema.size());
    added =
        UnsafeRow.createFromByteArray(
            UnsafeRow.calculateBitSetWidthInBytes(written.size()) + 8 * written.size(),
            written.size());
    joined = new JoinedRow(old, added);
  }

  @Override
  public boolean hasNext() {
    return next < size || rows.hasNext();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    if (next == size) {
      collect();
      device.accept(new Batch(size, inputs, outputs));
    }
    old.pointTo(
        bytes, Platform.BYTE_ARRAY_OFFSET + (long) starts[next], starts[next + 1] - starts[next]);
    for (int i = 0; i < outputs.size(); i++) {
      if (hasNull[next]) {
        added.setNullAt(i);
      } else {
        outputs.get(i).give(next, added);
      }
    }
    next++;
    return joined;
  }

  private void collect() {
    next = 0;
    for (size = 0; size < hasNull.length && starts[size] < MOST_BYTES && rows.hasNext(); size++) {
      InternalRow given = rows.next();
      UnsafeRow row = given instanceof UnsafeRow plain ? plain : asBytes.apply(given);
      starts[size + 1] = Math.addExact(starts[size], row.getSizeInBytes());
      if (starts[size + 1] > bytes.length) {
        bytes = Arrays.copyOf(bytes, Math.max(starts[size + 1], 2 * bytes.length));
      }
      row.writeToMemory(bytes, Platform.BYTE_ARRAY_OFFSET + (long) starts[size]);
      hasNull[size] = false;
      for (int i = 0; i < inputs.size(); i++) {
        hasNull[size] |= inputs.get(i).take(row, size);
      }
    }
  }
}
