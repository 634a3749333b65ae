package dev.sluice.stream;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/**
 * Arrays of any lengths as one stream. It is done with an array before it asks for the next, so
 * they may be one.
 */
final class IteratorInput<A> implements Input<A> {
  /** Smaller arrays are joined, since each transfer has a fixed cost. */
  private static final int JOINED_BYTES = 1 << 20;

  private final ElementType<A> type;
  private final Iterator<A> arrays;
  private final long overlap;

  /** The last elements before the current array, as far as the next chunk may need them. */
  private A tail;

  private A current;
  private long currentStart;

  IteratorInput(ElementType<A> type, Iterator<A> arrays, long overlap) {
    this.type = type;
    this.arrays = arrays;
    this.overlap = overlap;
    tail = current = joined(type, List.of());
  }

  @Override
  public long feed(long from, long count, boolean lasting, Consumer<Piece<A>> taker) {
    long at = from;
    while (at < from + count) {
      if (at == currentStart + size(current)) {
        if (!advance(from + count - at)) {
          break;
        }
        continue;
      }
      A array = at < currentStart ? tail : current;
      int index = (int) (at - currentStart + (at < currentStart ? size(tail) : 0));
      int length = (int) Math.min(size(array) - index, from + count - at);
      long place = at - from;
      A held = lasting ? part(array, index, length) : array;
      taker.accept(chunk -> chunk.write(place, held, lasting ? 0 : index * type.width(), length));
      at += length;
    }
    return at - from;
  }

  /** Takes no more arrays than it needs, as a live source may not have them yet. */
  private boolean advance(long needed) {
    tail = last(joined(type, List.of(tail, last(current))));
    currentStart += size(current);
    List<A> small = new ArrayList<>();
    long wanted = Math.min(needed, Math.max(1, JOINED_BYTES / type.bytes()));
    for (long got = 0; got < wanted && arrays.hasNext(); ) {
      A next = arrays.next();
      if (next == null) {
        throw new UsageException("the stream's source gave null in the place of an array");
      }
      if (got == 0 && size(next) >= wanted) {
        current = next;
        return true;
      }
      got += size(next);
      small.add(part(next, 0, size(next)));
    }
    current = joined(type, small);
    return size(current) > 0;
  }

  private int size(A array) {
    return Input.elements(type, array);
  }

  private A last(A array) {
    int length = (int) Math.min(overlap, size(array));
    return part(array, size(array) - length, length);
  }

  private A part(A array, int index, int length) {
    A copy = array(type, length * type.width());
    System.arraycopy(array, index * type.width(), copy, 0, length * type.width());
    return copy;
  }

  private static <A> A joined(ElementType<A> type, List<A> parts) {
    A all = array(type, parts.stream().mapToInt(Array::getLength).sum());
    int at = 0;
    for (A part : parts) {
      System.arraycopy(part, 0, all, at, Array.getLength(part));
      at += Array.getLength(part);
    }
    return all;
  }

  private static <A> A array(ElementType<A> type, int entries) {
    return type.arrayType().cast(Array.newInstance(type.arrayType().getComponentType(), entries));
  }
}
