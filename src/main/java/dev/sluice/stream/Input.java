package dev.sluice.stream;

import dev.sluice.DeviceBuffer;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.function.Consumer;

/** Where a stream's elements come from. One thread at a time uses it. */
interface Input<A> {
  /** Some elements, which know their place in a chunk. */
  interface Piece<A> {
    void writeTo(DeviceBuffer<A> chunk);
  }

  /**
   * Hands over up to so many elements from a position on, and returns how many there were.
   * Positions only grow, but for the overlap. Unless {@code lasting}, a piece is valid only until
   * the taker returns.
   */
  long feed(long from, long count, boolean lasting, Consumer<Piece<A>> taker);

  static <A> Input<A> of(ElementType<A> type, A array) {
    long size = elements(type, array);
    return (from, count, lasting, taker) -> {
      int found = (int) Math.max(0, Math.min(count, size - from));
      if (found > 0) {
        taker.accept(chunk -> chunk.write(0, array, (int) from * type.width(), found));
      }
      return found;
    };
  }

  static <A> Input<A> of(ElementType<A> type, FileChannel file) throws IOException {
    long size = file.size() / type.bytes();
    return (from, count, lasting, taker) -> {
      long found = Math.max(0, Math.min(count, size - from));
      try {
        if (found > 0) {
          ByteBuffer bytes =
              file.map(FileChannel.MapMode.READ_ONLY, from * type.bytes(), found * type.bytes());
          taker.accept(chunk -> chunk.write(0, bytes.duplicate().order(ByteOrder.nativeOrder())));
        }
      } catch (IOException e) {
        throw new SluiceException("cannot read the stream's file: " + e, e);
      }
      return found;
    };
  }

  static <A> int elements(ElementType<A> type, A array) {
    if (Array.getLength(array) % type.width() != 0) {
      throw new UsageException(Array.getLength(array) + " numbers make no whole number of " + type);
    }
    return Array.getLength(array) / type.width();
  }
}
