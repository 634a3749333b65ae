package dev.sluice.internal.runtime.pipe;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Packets in the pieces in which they came. Any thread may count them; all else needs a lock. */
final class PacketQueue {
  private final int packetBytes;
  private final Deque<Packets.Piece> pieces = new ArrayDeque<>();
  private final AtomicLong count = new AtomicLong();

  PacketQueue(int packetBytes) {
    this.packetBytes = packetBytes;
  }

  long count() {
    return count.get();
  }

  void add(Packets packets) {
    pieces.addAll(packets.pieces());
    count.addAndGet(packets.bytes() / packetBytes);
  }

  /** Returns the first packets, which still belong to the queue. */
  Packets peek(long most) {
    List<Packets.Piece> found = new ArrayList<>();
    long left = Math.min(most, count()) * packetBytes;
    for (Iterator<Packets.Piece> rest = pieces.iterator(); left > 0; ) {
      Packets.Piece piece = rest.next();
      found.add(piece.length() <= left ? piece : piece.part(0, (int) left));
      left -= piece.length();
    }
    return new Packets(found);
  }

  Packets take(long most) {
    Packets taken = peek(most);
    for (Packets.Piece part : taken.pieces()) {
      Packets.Piece piece = pieces.remove();
      if (part.length() < piece.length()) {
        pieces.push(piece.part(part.length(), piece.length() - part.length()));
      }
    }
    count.addAndGet(-taken.bytes() / packetBytes);
    return taken;
  }
}
