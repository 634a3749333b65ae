package dev.sluice.stream;

import static dev.sluice.type.ElementType.UCHAR;
import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.Scope;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The device memory for one chunk at a time. */
final class Slot<A, B> implements AutoCloseable {
  final DeviceBuffer<A> input;
  private final DeviceBuffer<B> output;
  private final DeviceWork<A, B> target;
  private final Shape<A, B> shape;

  /** The event of the latest chunk. */
  private volatile @Nullable Event latest;

  Slot(DeviceWork<A, B> target, Shape<A, B> shape) {
    this.target = target;
    this.shape = shape;
    try (Scope scope = target.cl().scope()) {
      input = target.cl().buffer(shape.in(), shape.inputs(shape.size()));
      output = scope.keep(target.cl().buffer(shape.out(), shape.outputs(shape.size())));
      scope.keep(input);
    }
  }

  /**
   * Launches the work on what has been written to the input, and returns what waits for it and
   * gives its results.
   */
  Supplier<DeviceBuffer<B>> process(Cutter.Span span) {
    Chunk<A, B> chunk =
        new Chunk<>(
            span,
            input.slice(0, (long) span.before() + span.count() + span.after()),
            output.slice(0, shape.outputs(span.count())));
    target.cl().fill(chunk.output().as(UCHAR), 0).launch();
    Event last =
        requireNonNull(target.work().apply(chunk), "a stream's work must return its last event");
    latest = last;
    return () -> {
      last.await();
      return chunk.result();
    };
  }

  /** The failure of a chunk that the run has abandoned is no news. A future counts as seeing it. */
  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  public void close() {
    Event abandoned = latest;
    if (abandoned != null) {
      abandoned.toFuture();
    }
    input.close();
    output.close();
  }
}
