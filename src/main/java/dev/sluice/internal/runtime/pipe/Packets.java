package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.memory.HostData;
import dev.sluice.internal.runtime.launch.Scratch;
import java.nio.ByteBuffer;
import java.util.List;

/** Packets in the device's layout, in pieces that need not be joined to be copied on. */
public record Packets(List<ByteBuffer> pieces) {
  static final Packets NONE = new Packets(List.of());

  public long bytes() {
    return pieces.stream().mapToLong(ByteBuffer::remaining).sum();
  }

  /** Fills the start of an array or an NIO buffer. */
  public void decodeInto(HostData target) {
    long offset = 0;
    for (ByteBuffer piece : pieces) {
      target.decode(offset, piece);
      offset += piece.remaining();
    }
  }

  public ByteBuffer copyInto(ByteBuffer target) {
    pieces.forEach(piece -> target.put(piece.duplicate()));
    return target;
  }

  ByteBuffer joined() {
    return copyInto(Scratch.bytes(bytes())).flip();
  }
}
