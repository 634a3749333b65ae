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
 * A function for {@code Dataset.mapPartitions} that processes rows on a device, in batches. Each
 * executor opens a device once and builds the program once, and its tasks share both. A task uses
 * the GPU or FPGA that Spark has assigned to it, or otherwise the device that {@link Sluice#open}
 * chooses. Immutable.
 *
 * @param <T> the rows that come in
 * @param <R> the rows that go out
 */
public final class SluiceMap<T, R> implements MapPartitionsFunction<T, R> {
  private static final long serialVersionUID = 1;
  private static final int USUAL_BATCH = 1 << 16;

  /** Says which program to build. It is called on the executor. */
  @FunctionalInterface
  public interface Source extends Serializable {
    /**
     * Returns a builder from the given {@code Sluice}, such as {@code
     * cl.programResource("score.cl")}.
     */
    ProgramBuilder program(Sluice cl);
  }

  /**
   * The function that processes one batch. Several tasks may call it at once.
   *
   * @param <T> the rows that come in
   * @param <R> the rows that go out
   */
  @FunctionalInterface
  public interface Work<T, R> extends Serializable {
    /**
     * Processes a batch of at least one row, and returns any number of results. Anything that it
     * makes from the {@code Sluice} is closed after the batch.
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
   * Returns a function with batches of 65,536 rows. Reuse it in later jobs to avoid building the
   * program again.
   */
  public static <T, R> SluiceMap<T, R> of(Source source, Work<T, R> work) {
    return new SluiceMap<>(
        UUID.randomUUID(), requireNonNull(source), requireNonNull(work), USUAL_BATCH);
  }

  /**
   * Returns this function with batches of {@code rows} rows. The last batch of a partition may have
   * fewer.
   */
  public SluiceMap<T, R> batchSize(int rows) {
    if (rows < 1) {
      throw new UsageException("a batch has at least 1 row, and not " + rows);
    }
    return new SluiceMap<>(programId, source, work, rows);
  }

  /**
   * Returns the results for a partition, in order. It keeps only one batch in memory at a time, and
   * also works outside Spark.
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
