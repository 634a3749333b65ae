package dev.sluice.stream;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.UsageException;

/**
 * A part of a stream on a device. The work for it launches commands that read {@link #input} and
 * write {@link #output}, and returns the event of the last. The buffers are reused, so neither keep
 * nor close them. It serves one call of the work, on that call's thread.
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
   * Returns {@link #before} earlier elements, this chunk's own {@link #count}, and {@link #after}
   * later ones.
   */
  public DeviceBuffer<A> input() {
    return input;
  }

  /** Returns the zeroed buffer for the results. By default it has {@link #count} elements. */
  public DeviceBuffer<B> output() {
    return output;
  }

  /** Returns the position of its first own element in the stream. */
  public long start() {
    return span.start();
  }

  /**
   * Returns the number of its own elements, which is the chunk size for all chunks but the last.
   */
  public int count() {
    return span.count();
  }

  /** Returns the overlap with what came before, which is shorter near the stream's start. */
  public int before() {
    return span.before();
  }

  /** Returns the overlap with what follows, which is shorter near the stream's end. */
  public int after() {
    return span.after();
  }

  /** Passes on only the first so many elements of the output. */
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
