package dev.sluice.spark;

import static java.util.Objects.requireNonNull;

import dev.sluice.Program;
import dev.sluice.ProgramBuilder;
import dev.sluice.Sluice;
import dev.sluice.error.UsageException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.UUID;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;

/**
 * A function for {@code Dataset.mapPartitions} that takes rows to a device in batches. An executor
 * opens each device once and builds the program once, and its tasks share both. A task uses the GPU
 * or FPGA that Spark has assigned to it, or else the device of {@link Sluice#open}. Immutable.
 *
 * @param <T> the rows that come in
 * @param <R> the rows that go out
 */
public final class SluiceMap<T, R> implements MapPartitionsFunction<T, R> {
  private static final long serialVersionUID = 1;
  private static final int USUAL_BATCH = 1 << 16;

  /** Says on an executor what to build. */
  @FunctionalInterface
  public interface Source extends Serializable {
    /** Returns a builder of this {@code Sluice}, such as {@code cl.programResource("score.cl")}. */
    ProgramBuilder program(Sluice cl);
  }

  /**
   * What is done with each batch. Several tasks may call it at once.
   *
   * @param <T> the rows that come in
   * @param <R> the rows that go out
   */
  @FunctionalInterface
  public interface Work<T, R> extends Serializable {
    /**
     * Returns any number of results for at least one row. What it makes from the {@code Sluice} is
     * closed afterwards.
     */
    List<R> apply(Sluice cl, Program program, List<T> rows);
  }

  private final UUID programId;
  private final Source source;
  private final Work<T, R> work;
  private final int batchSize;

  private SluiceMap(UUID programId, Source source, Work<T, R> work, int batchSize) {
    this.programId = programId;
    this.source = source;
    this.work = work;
    this.batchSize = batchSize;
  }

  /**
   * Returns a function with batches of 65,536 rows. Keep it for later jobs, which then need no new
   * build.
   */
  public static <T, R> SluiceMap<T, R> of(Source source, Work<T, R> work) {
    return new SluiceMap<>(
        UUID.randomUUID(), requireNonNull(source), requireNonNull(work), USUAL_BATCH);
  }

  /**
   * Returns this function with batches of so many rows. A partition's last batch may have fewer.
   */
  public SluiceMap<T, R> batchSize(int rows) {
    if (rows < 1) {
      throw new UsageException("a batch has at least 1 row, and not " + rows);
    }
    return new SluiceMap<>(programId, source, work, rows);
  }

  /**
   * Returns the results of a partition in order. It holds one batch at a time, and also works
   * outside Spark.
   */
  @Override
  public Iterator<R> call(Iterator<T> rows) {
    ExecutorDevice device = ExecutorDevice.of(TaskContext.get());
    return new Iterator<>() {
      private Iterator<R> results = Collections.emptyIterator();

      @Override
      public boolean hasNext() {
        while (!results.hasNext() && rows.hasNext()) {
          results = nextBatch(device, rows).iterator();
        }
        return results.hasNext();
      }

      @Override
      public R next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        return results.next();
      }
    };
  }

  private List<R> nextBatch(ExecutorDevice device, Iterator<T> rows) {
    List<T> batch = new ArrayList<>();
    while (batch.size() < batchSize && rows.hasNext()) {
      batch.add(rows.next());
    }
    return device.withProgram(programId, source, program -> work.apply(device.cl, program, batch));
  }
}
