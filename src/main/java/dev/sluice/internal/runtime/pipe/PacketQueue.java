package dev.sluice.internal.runtime.pipe;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Packets in the pieces in which they came. Any thread may count them; all else needs a lock. */
final class PacketQueue {
  private final int packetBytes;
  private final Deque<ByteBuffer> pieces = new ArrayDeque<>();
  private final AtomicLong packets = new AtomicLong();

  PacketQueue(int packetBytes) {
    this.packetBytes = packetBytes;
  }

  long count() {
    return packets.get();
  }

  void add(ByteBuffer bytes) {
    pieces.add(bytes.slice());
    packets.addAndGet(bytes.remaining() / packetBytes);
  }

  Packets peek(long most) {
    List<ByteBuffer> found = new ArrayList<>();
    long left = Math.min(most, count()) * packetBytes;
    for (Iterator<ByteBuffer> rest = pieces.iterator(); left > 0; ) {
      ByteBuffer piece = rest.next();
      int bytes = (int) Math.min(left, piece.remaining());
      found.add(piece.slice(piece.position(), bytes).order(ByteOrder.nativeOrder()));
      left -= bytes;
    }
    return new Packets(found);
  }

  Packets take(long most) {
    Packets taken = peek(most);
    for (ByteBuffer part : taken.pieces()) {
      ByteBuffer piece = pieces.element();
      if (!piece.position(piece.position() + part.remaining()).hasRemaining()) {
        pieces.remove();
      }
    }
    packets.addAndGet(-taken.bytes() / packetBytes);
    return taken;
  }
}
