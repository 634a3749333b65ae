package dev.sluice.stream;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Cuts an input into overlapping chunks. One thread at a time uses it. */
final class Cutter<A> {
  /** A chunk's place in the stream. */
  record Span(long start, int count, int before, int after) {}

  private final Input<A> input;
  private final Shape<A, ?> shape;
  private long start;
  private boolean ended;

  Cutter(Input<A> input, Shape<A, ?> shape) {
    this.input = input;
    this.shape = shape;
  }

  /** Hands over the pieces of the next chunk, and returns its place; or null at the end. */
  @Nullable Span next(boolean lasting, Consumer<Input.Piece<A>> taker) {
    int before = (int) Math.min(start, shape.before());
    long found =
        ended
            ? 0
            : input.feed(
                    start - before, (long) before + shape.size() + shape.after(), lasting, taker)
                - before;
    int count = (int) Math.min(shape.size(), found);
    ended = found < shape.size();
    if (count <= 0) {
      return null;
    }
    start += count;
    return new Span(start - count, count, before, (int) (found - count));
  }
}
