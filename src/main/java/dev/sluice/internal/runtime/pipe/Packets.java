package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.memory.host.HostData;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Packets in the device's layout, in pieces that need not be joined to be copied on. They have one
 * owner at a time, and the last one releases them.
 */
public record Packets(List<Piece> pieces) {
  private static final long SHARED_BYTES = 2 << 20;

  static final Packets NONE = new Packets(List.of());

  /**
   * Whole packets in one buffer, whose position is 0 and stays so.
   *
   * @param release is told how many bytes of the buffer's memory are needed no more
   */
  public record Piece(ByteBuffer bytes, IntConsumer release) {
    static Piece of(ByteBuffer bytes) {
      return new Piece(bytes, done -> {}).part(bytes.position(), bytes.remaining());
    }

    public int length() {
      return bytes.limit();
    }

    Piece part(int from, int length) {
      return new Piece(bytes.slice(from, length).order(ByteOrder.nativeOrder()), release);
    }
  }

  static Packets of(ByteBuffer bytes) {
    return bytes.hasRemaining() ? new Packets(List.of(Piece.of(bytes))) : NONE;
  }

  public long bytes() {
    long sum = 0;
    for (Piece piece : pieces) {
      sum += piece.length();
    }
    return sum;
  }

  Packets filledFrom(HostData source) {
    copy(source, source::encode);
    return this;
  }

  /** Fills the start of an array or an NIO buffer, and releases them. */
  public void moveInto(HostData target) {
    copy(target, target::decode);
    release();
  }

  /** One thread copies more slowly than a GPU transfers, so several share many pieces. */
  private void copy(HostData data, BiConsumer<Long, ByteBuffer> copier) {
    long[] offsets = new long[pieces.size() + 1];
    for (int i = 0; i < pieces.size(); i++) {
      offsets[i + 1] = offsets[i] + pieces.get(i).length();
    }
    IntStream all = IntStream.range(0, pieces.size());
    (offsets[pieces.size()] >= SHARED_BYTES && data.isOnHeap() ? all.parallel() : all)
        .forEach(i -> copier.accept(offsets[i], pieces.get(i).bytes));
  }

  /** Returns a copy in one buffer. */
  ByteBuffer joined() {
    ByteBuffer whole = Scratch.bytes(bytes());
    pieces.forEach(piece -> whole.put(piece.bytes.duplicate()));
    return whole.flip();
  }

  /** Lets other packets have their memory. */
  public void release() {
    pieces.forEach(piece -> piece.release.accept(piece.length()));
  }
}
