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
 * The rows of a partition with their new columns. A batch's rows wait as words in one array, and
 * one object stands for each row in turn, as is usual inside Spark. One task owns it.
 */
final class ColumnRows implements Iterator<InternalRow> {
  /** A batch of wide rows ends early, once they take so much. */
  private static final int MOST_WORDS = (64 << 20) / Long.BYTES;

  private final Iterator<InternalRow> rows;
  private final Consumer<Batch> device;
  private final NumberColumn[] inputs;
  private final NumberColumn[] outputs;
  private final UnsafeProjection asBytes;
  private final int[] starts;
  private final boolean[] hasNull;
  private final UnsafeRow old;
  private final UnsafeRow added;
  private final JoinedRow joined;
  private long[] words = new long[1 << 13];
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
            .toArray(NumberColumn[]::new);
    outputs =
        IntStream.range(0, written.size())
            .mapToObj(i -> new NumberColumn(written.apply(i), i, batchSize))
            .toArray(NumberColumn[]::new);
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
      device.accept(new Batch(size, List.of(inputs), List.of(outputs)));
    }
    old.pointTo(
        words,
        Platform.LONG_ARRAY_OFFSET + (long) Long.BYTES * starts[next],
        Long.BYTES * (starts[next + 1] - starts[next]));
    for (NumberColumn output : outputs) {
      if (hasNull[next]) {
        added.setNullAt(output.position);
      } else {
        output.give(next, added);
      }
    }
    next++;
    return joined;
  }

  /** A row is a few whole words, which a loop copies faster than a call does. */
  private void keep(UnsafeRow row) {
    int start = starts[size];
    int length = row.getSizeInBytes() / Long.BYTES;
    starts[size + 1] = start + length;
    if (start + length > words.length) {
      words = Arrays.copyOf(words, Math.max(start + length, 2 * words.length));
    }
    for (int i = 0; i < length; i++) {
      words[start + i] =
          Platform.getLong(row.getBaseObject(), row.getBaseOffset() + (long) Long.BYTES * i);
    }
  }

  private void collect() {
    next = 0;
    for (size = 0; size < hasNull.length && starts[size] < MOST_WORDS && rows.hasNext(); size++) {
      InternalRow given = rows.next();
      UnsafeRow row = given instanceof UnsafeRow plain ? plain : asBytes.apply(given);
      keep(row);
      hasNull[size] = false;
      for (NumberColumn input : inputs) {
        hasNull[size] |= input.take(row, size);
      }
    }
  }
}
