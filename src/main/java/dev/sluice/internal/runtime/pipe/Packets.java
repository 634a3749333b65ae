package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.memory.host.HostData;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * Packets in the device's layout, in pieces that need not be joined to be copied on. They have one
 * owner at a time, and the last one releases them.
 */
public record Packets(List<Piece> pieces) {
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
    long offset = 0;
    for (Piece piece : pieces) {
      source.encode(offset, piece.bytes);
      offset += piece.length();
    }
    return this;
  }

  /** Fills the start of an array or an NIO buffer, and releases them. */
  public void moveInto(HostData target) {
    long offset = 0;
    for (Piece piece : pieces) {
      target.decode(offset, piece.bytes);
      offset += piece.length();
    }
    release();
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
