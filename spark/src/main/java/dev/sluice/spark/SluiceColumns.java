package dev.sluice.spark;

import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.Program;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.io.Serializable;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Adds numeric columns to a Dataset, which a device computes from other columns in batches. It
 * creates no Java object for each row. Tasks share devices and programs as they do with {@link
 * SluiceMap}. Immutable.
 */
public final class SluiceColumns {
  private static final int USUAL_BATCH = 1 << 16;
  private static final int LARGEST_BATCH = 1 << 26;

  /** The function that processes one batch. Several tasks may call it at once. */
  @FunctionalInterface
  public interface Work extends Serializable {
    /**
     * Launches the commands that fill the new columns. It need not wait for them. Anything that it
     * makes from the {@code Sluice} is closed after the batch.
     */
    void apply(Sluice cl, Program program, ColumnBatch batch);
  }

  /** What the executors get to run each batch. */
  private record Step(UUID programId, SluiceMap.Source source, Work work) implements Serializable {
    void run(ColumnRows.Batch batch) {
      ExecutorDevice device = ExecutorDevice.of(TaskContext.get());
      device.withProgram(programId, source, program -> run(device.cl, program, batch));
    }

    private ColumnRows.Batch run(Sluice cl, Program program, ColumnRows.Batch batch) {
      Map<String, DeviceBuffer<?>> buffers = new LinkedHashMap<>();
      for (NumberColumn column : batch.inputs()) {
        buffers.put(
            column.name,
            cl.buffer(column.type, batch.size()).write(0, column.values(batch.size())));
      }
      batch
          .outputs()
          .forEach(column -> buffers.put(column.name, cl.buffer(column.type, batch.size())));
      work.apply(cl, program, new ColumnBatch(batch.size(), buffers));
      batch
          .outputs()
          .forEach(
              column ->
                  requireNonNull(buffers.get(column.name)).read(0, column.values(batch.size())));
      return batch;
    }
  }

  private final Step step;
  private final List<String> read;
  private final StructType written;
  private final int batchSize;

  private SluiceColumns(Step step, List<String> read, StructType written, int batchSize) {
    this.step = step;
    this.read = read;
    this.written = written;
    this.batchSize = batchSize;
  }

  /**
   * Returns a function with no columns yet, and with batches of 65,536 rows. Reuse it in later jobs
   * to avoid building the program again.
   */
  public static SluiceColumns of(SluiceMap.Source source, Work work) {
    return new SluiceColumns(
        new Step(UUID.randomUUID(), requireNonNull(source), requireNonNull(work)),
        List.of(),
        new StructType(),
        USUAL_BATCH);
  }

  /**
   * Returns this function with more input columns. A row with null in any input column gets null in
   * all new columns.
   */
  public SluiceColumns reading(String... columns) {
    return new SluiceColumns(
        step,
        Stream.concat(read.stream(), Stream.of(columns)).distinct().toList(),
        written,
        batchSize);
  }

  /**
   * Returns this function with one more output column. Its type must be a signed integer, float or
   * double.
   */
  public SluiceColumns writing(String column, ElementType<?> type) {
    return new SluiceColumns(
        step, read, written.add(requireNonNull(column), NumberColumn.sparkType(type)), batchSize);
  }

  /**
   * Returns this function with batches of at most {@code rows} rows. A batch also ends when its
   * rows take 64 MiB.
   */
  public SluiceColumns batchSize(int rows) {
    if (rows < 1 || rows > LARGEST_BATCH) {
      throw new UsageException("a batch has from 1 to 2^26 rows, and not " + rows);
    }
    return new SluiceColumns(step, read, written, rows);
  }

  /**
   * Returns the Dataset with the new columns appended, and its rows in the same order. As with
   * {@code rdd()}, Spark plans the Dataset immediately, and may run its shuffles.
   */
  public Dataset<Row> applyTo(Dataset<?> rows) {
    if (rows.isStreaming() || !(rows.sparkSession() instanceof SparkSession session)) {
      throw new UsageException(
          "this takes no stream, and no Dataset of Spark Connect; in a stream, apply it inside"
              + " foreachBatch");
    }
    StructType result = checkedResult(rows.schema());
    return session.internalCreateDataFrame(
        rows.queryExecution()
            .toRdd()
            .toJavaRDD()
            .mapPartitions(partitions(step, rows.schema(), read, written, batchSize))
            .rdd(),
        result,
        false);
  }

  private static FlatMapFunction<Iterator<InternalRow>, InternalRow> partitions(
      Step step, StructType schema, List<String> read, StructType written, int batchSize) {
    return rows -> new ColumnRows(rows, schema, read, written, batchSize, step::run);
  }

  private StructType checkedResult(StructType schema) {
    List<String> names = List.of(schema.fieldNames());
    for (String name : read) {
      if (Collections.frequency(names, name) != 1) {
        throw new UsageException(
            "one column must be called '" + name + "', but the Dataset has " + names);
      }
      NumberColumn.typeOf(schema.apply(name));
    }
    if (written.isEmpty()) {
      throw new UsageException("there is no new column; name one with writing");
    }
    StructType result = schema;
    for (StructField field : written.fields()) {
      if (Stream.of(result.fieldNames()).anyMatch(field.name()::equalsIgnoreCase)) {
        throw new UsageException(
            "there is a column '" + field.name() + "' already; give the new one another name");
      }
      result = result.add(field);
    }
    return result;
  }
}
