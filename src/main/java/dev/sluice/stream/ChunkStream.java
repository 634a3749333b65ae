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
 * Processes data of any length on a device, in chunks. It uploads one chunk while it computes a
 * second and downloads a third. The results keep the order of the input. Immutable: each setter
 * returns a new stream, and you may run a stream many times.
 *
 * <p>A run blocks the calling thread, and delivers the results on it. The source and the function
 * that you pass to {@link #on} are called on other threads. An interrupt ends the run. If the
 * source, that function or the sink throws, the run throws the same exception.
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

  /** Returns a stream with these input and output types. Add a device with {@link #on}. */
  public static <A, B> ChunkStream<A, B> of(ElementType<A> input, ElementType<B> output) {
    return new ChunkStream<>(
        new Shape<>(
            requireNonNull(input), requireNonNull(output), 0, 0, 0, IntUnaryOperator.identity(), 0),
        List.of());
  }

  /**
   * Adds a device. For each chunk, {@code work} launches commands on that device, and returns the
   * event of the last command.
   *
   * <p>With one device, {@code work} is called once for each chunk, in order, so it may carry
   * state. With several, faster devices take more chunks, and take over from a device that fails or
   * lags. {@code work} is then called on several threads, in any order, and possibly more than once
   * for a chunk.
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
   * Sets the number of elements in a chunk, not counting the overlap. The default is the largest
   * power of two for which four chunks fit the budget.
   */
  public ChunkStream<A, B> chunkSize(int elements) {
    require(elements > 0, "a chunk has at least 1 element, and not " + elements);
    return with(elements, shape.before(), shape.after(), shape.outputs(), shape.budget());
  }

  /** Gives each chunk this many of the elements before and after it, as a stencil needs. */
  public ChunkStream<A, B> overlap(int before, int after) {
    require(before >= 0 && after >= 0, "an overlap cannot be negative");
    return with(shape.size(), before, after, shape.outputs(), shape.budget());
  }

  /**
   * Sets the size of a chunk's output, as a function of its {@link Chunk#count}. A smaller chunk
   * must not have a larger output.
   */
  public ChunkStream<A, B> outputSize(IntUnaryOperator elements) {
    return with(
        shape.size(), shape.before(), shape.after(), requireNonNull(elements), shape.budget());
  }

  /**
   * Limits the memory for the chunks on each device. The default is 512 MiB or a quarter of the
   * device's memory, whichever is less. If you set a {@link #chunkSize}, the default is half of the
   * device's memory.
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
   * Processes arrays of any lengths as one stream, and returns the number of results. The sink
   * receives a new array for each chunk. The iterator may return the same array each time, with new
   * content.
   */
  public long run(Iterator<A> source, Consumer<? super B> sink) {
    return transfer(input(source), Output.to(requireNonNull(sink, "the sink is null")));
  }

  /**
   * Like {@link #run(Iterator, Consumer)}, but writes the results to the start of an existing
   * array.
   */
  public long runInto(Iterator<A> source, B target) {
    return transfer(input(source), Output.into(shape.out(), target));
  }

  /** Processes one array, writes the results to the start of another, and returns their number. */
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
   * Processes one file, writes the results to another, and returns their number. Both files hold
   * raw elements, in the device's layout and the machine's byte order. An existing target is
   * replaced only if the run succeeds, and keeps its permissions.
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
   * Returns a publisher of each chunk's results. Each subscriber starts its own run, with its own
   * subscription to the source. The subscriber's demand controls how fast the source is read, and
   * cancelling also cancels the source.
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
