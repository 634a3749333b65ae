package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.runtime.launch.Scratch;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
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

  /** Returns the first packets. They are copied only if they lie in several pieces. */
  ByteBuffer peek(long most) {
    long bytes = Math.min(most, count()) * packetBytes;
    ByteBuffer first = pieces.peek();
    if (first != null && bytes <= first.remaining()) {
      return first.slice(first.position(), (int) bytes).order(ByteOrder.nativeOrder());
    }
    return copyInto(Scratch.bytes(bytes)).flip();
  }

  ByteBuffer take(long most) {
    ByteBuffer result = peek(most);
    drop(result.remaining());
    return result;
  }

  void takeInto(ByteBuffer target) {
    int bytes = target.remaining();
    copyInto(target);
    drop(bytes);
  }

  private ByteBuffer copyInto(ByteBuffer target) {
    for (Iterator<ByteBuffer> rest = pieces.iterator(); target.hasRemaining(); ) {
      ByteBuffer piece = rest.next();
      target.put(piece.slice(piece.position(), Math.min(piece.remaining(), target.remaining())));
    }
    return target;
  }

  private void drop(int bytes) {
    for (int left = bytes; left > 0; ) {
      ByteBuffer piece = pieces.element();
      int step = Math.min(left, piece.remaining());
      left -= step;
      if (!piece.position(piece.position() + step).hasRemaining()) {
        pieces.remove();
      }
    }
    packets.addAndGet(-bytes / packetBytes);
  }
}
