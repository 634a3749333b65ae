package dev.sluice.stream;

import static java.util.Objects.requireNonNull;

import dev.sluice.Event;
import dev.sluice.Sluice;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Flow;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/**
 * Pushes data of any length through kernels or a pipeline in chunks, so that one chunk is uploaded
 * while another is computed and a third is downloaded. Results keep their order. Immutable: each
 * method that chooses something returns a new stream, and a stream may run many times.
 *
 * <p>A run waits on the calling thread, which also delivers the results. The source and the work
 * are called from other threads. An interrupt ends the run, and what the source, the work or the
 * sink throws is thrown by the run as it is.
 *
 * @param <A> the Java array type of the input
 * @param <B> the Java array type of the output
 */
public final class ChunkStream<A, B> {
  private final Shape<A, B> shape;
  private final List<DeviceWork<A, B>> targets;

  private ChunkStream(Shape<A, B> shape, List<DeviceWork<A, B>> targets) {
    this.shape = shape;
    this.targets = targets;
  }

  /** Starts a stream with these types of input and output, and no device yet. */
  public static <A, B> ChunkStream<A, B> of(ElementType<A> input, ElementType<B> output) {
    return new ChunkStream<>(
        new Shape<>(
            requireNonNull(input), requireNonNull(output), 0, 0, 0, IntUnaryOperator.identity(), 0),
        List.of());
  }

  /**
   * Adds a device, with the work that launches its commands for a chunk, and returns the event of
   * the last.
   *
   * <p>On one device, the work is called once for each chunk, in order, so it may carry state.
   * Several devices share the chunks by their speed, and take over from one that fails or lags. The
   * work is then called from several threads, in any order, and maybe more than once for a chunk.
   */
  public ChunkStream<A, B> on(Sluice cl, Function<Chunk<A, B>, Event> work) {
    return new ChunkStream<>(
        shape,
        Stream.concat(
                targets.stream(),
                Stream.of(new DeviceWork<>(requireNonNull(cl), requireNonNull(work))))
            .toList());
  }

  /**
   * Sets the own elements of a chunk. By default it is the largest power of two of which four
   * chunks fit the budget.
   */
  public ChunkStream<A, B> chunkSize(int elements) {
    require(elements > 0, "a chunk has at least 1 element, and not " + elements);
    return with(elements, shape.before(), shape.after(), shape.outputs(), shape.budget());
  }

  /** Gives each chunk so many elements of its neighbours, as a stencil needs. */
  public ChunkStream<A, B> overlap(int before, int after) {
    require(before >= 0 && after >= 0, "an overlap cannot be negative");
    return with(shape.size(), before, after, shape.outputs(), shape.budget());
  }

  /**
   * Sets the elements of a chunk's output, from the number of its own. They must not grow as that
   * shrinks.
   */
  public ChunkStream<A, B> outputSize(IntUnaryOperator elements) {
    return with(
        shape.size(), shape.before(), shape.after(), requireNonNull(elements), shape.budget());
  }

  /**
   * Bounds the chunks' buffers on each device. The default is 512 MiB or a quarter of the device's
   * memory, whichever is less; with a {@link #chunkSize}, it is half of the device's memory.
   */
  public ChunkStream<A, B> budget(long bytes) {
    require(bytes > 0, "a budget must be positive, and not " + bytes);
    return with(shape.size(), shape.before(), shape.after(), shape.outputs(), bytes);
  }

  private ChunkStream<A, B> with(
      int size, int before, int after, IntUnaryOperator outputs, long budget) {
    return new ChunkStream<>(
        new Shape<>(shape.in(), shape.out(), size, before, after, outputs, budget), targets);
  }

  /**
   * Runs arrays of any lengths as one stream, gives the sink a new array for each chunk, and
   * returns the number of results. The iterator may refill one array.
   */
  public long run(Iterator<A> source, Consumer<? super B> sink) {
    return transfer(input(source), Output.to(requireNonNull(sink, "the sink is null")));
  }

  /**
   * Runs arrays as {@link #run(Iterator, Consumer)} does, into an existing array from its start on.
   */
  public long runInto(Iterator<A> source, B target) {
    return transfer(input(source), Output.into(shape.out(), target));
  }

  /** Runs one array into another from its start on, and returns the number of results. */
  public long runInto(A source, B target) {
    require(source != target, "a stream cannot run into its own source");
    return transfer(Input.of(shape.in(), source), Output.into(shape.out(), target));
  }

  private Input<A> input(Iterator<A> source) {
    return new IteratorInput<>(
        shape.in(),
        requireNonNull(source, "the source is null"),
        (long) shape.before() + shape.after());
  }

  /**
   * Runs one file into another, and returns the number of results. Both hold bare elements in the
   * device's layout and the machine's byte order. The target is replaced only when all has
   * succeeded, and keeps its permissions.
   */
  public long runInto(Path source, Path target) {
    require(Files.isRegularFile(source), source + " is no regular file");
    require(
        Files.isDirectory(target.toAbsolutePath().resolveSibling("")),
        "the folder of " + target + " does not exist");
    require(!Files.exists(target) || Files.isRegularFile(target), target + " is no regular file");
    try (FileChannel in = FileChannel.open(source)) {
      require(
          in.size() % shape.in().bytes() == 0,
          source + " has " + in.size() + " bytes, which make no whole number of " + shape.in());
      try (Replacement replacement = new Replacement(target)) {
        long count = transfer(Input.of(shape.in(), in), Output.into(replacement.channel()));
        replacement.commit();
        return count;
      }
    } catch (IOException e) {
      throw new SluiceException("cannot stream " + source + " into " + target + ": " + e, e);
    }
  }

  /**
   * Returns a publisher of the chunks' results. Each subscriber starts a run of its own, with a
   * subscription to the source, which is held back by the subscriber's demand and cancelled with
   * it.
   */
  public Flow.Publisher<B> publish(Flow.Publisher<A> source) {
    requireNonNull(source, "the source is null");
    settled();
    return subscriber -> new FlowRun<>(this, source, subscriber).start();
  }

  void requireAnyOpen() {
    StreamThreads.requireAnyOpen(targets);
  }

  private Shape<A, B> settled() {
    require(!targets.isEmpty(), "the stream has no device; give it one with on(...)");
    return shape.settled(
        targets.stream()
            .mapToLong(target -> target.cl().device().globalMemoryBytes())
            .min()
            .orElseThrow());
  }

  private long transfer(Input<A> input, Output<B> output) {
    Shape<A, B> sizes = settled();
    if (targets.size() == 1) {
      new DeviceStream<>(targets.get(0), sizes).run(new Cutter<>(input, sizes), output);
    } else {
      new DevicePool<>(targets, sizes).run(new Cutter<>(input, sizes), output);
    }
    return output.count;
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new UsageException(otherwise);
    }
  }
}
