package dev.sluice.stream;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.UsageException;

/**
 * One part of a {@link ChunkStream}, on a device. Your function launches commands that read {@link
 * #input} and write {@link #output}, and returns the event of the last command.
 *
 * <p>The stream reuses both buffers, so do not keep or close them. A chunk is valid only during one
 * call of your function, and only on that thread.
 *
 * @param <A> the Java array type of the input
 * @param <B> the Java array type of the output
 */
public final class Chunk<A, B> {
  private final Cutter.Span span;
  private final DeviceBuffer<A> input;
  private final DeviceBuffer<B> output;
  private DeviceBuffer<B> kept;

  Chunk(Cutter.Span span, DeviceBuffer<A> input, DeviceBuffer<B> output) {
    this.span = span;
    this.input = input;
    this.output = output;
    kept = output;
  }

  /**
   * Returns the input. It holds {@link #before} elements that precede this chunk, then the chunk's
   * own {@link #count} elements, and then {@link #after} elements that follow it.
   */
  public DeviceBuffer<A> input() {
    return input;
  }

  /**
   * Returns the buffer for the results, filled with zeros. By default it has {@link #count}
   * elements.
   */
  public DeviceBuffer<B> output() {
    return output;
  }

  /** Returns the position in the stream of the chunk's first element, not counting the overlap. */
  public long start() {
    return span.start();
  }

  /**
   * Returns the number of elements in the chunk, not counting the overlap. Only the last chunk can
   * have fewer than the chunk size.
   */
  public int count() {
    return span.count();
  }

  /**
   * Returns how many elements of the input precede the chunk. Near the start of the stream, that is
   * less than the overlap.
   */
  public int before() {
    return span.before();
  }

  /**
   * Returns how many elements of the input follow the chunk. Near the end of the stream, that is
   * less than the overlap.
   */
  public int after() {
    return span.after();
  }

  /** Says that only the given number of elements at the start of the output are results. */
  public void limit(long elements) {
    if (elements < 0 || elements > output.size()) {
      throw new UsageException(
          "cannot limit an output of "
              + output.size()
              + " elements to "
              + elements
              + "; see outputSize");
    }
    kept = output.slice(0, elements);
  }

  DeviceBuffer<B> result() {
    return kept;
  }
}
