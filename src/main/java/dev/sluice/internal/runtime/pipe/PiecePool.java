package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.Scratch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;

/**
 * Memory for the packets of one device's streams. Long pieces lie outside the heap, where the
 * driver can reach them without a copy, and are used again. The garbage collector frees them, so
 * one that is never given back does no harm. Thread-safe.
 */
final class PiecePool {
  private static final int BLOCK_BYTES = 1 << 20;
  private static final int LEAST_BYTES = 64 << 10;
  private static final int MOST_BLOCKS = 128;

  private final Deque<ByteBuffer> free = new ConcurrentLinkedDeque<>();
  private final Semaphore unmade = new Semaphore(MOST_BLOCKS);
  private final IntFunction<ByteBuffer> allocator;

  PiecePool(IntFunction<ByteBuffer> allocator) {
    this.allocator = allocator;
  }

  /** Returns room for so many packets, with any content. */
  Packets take(long packets, int packetBytes) {
    List<Packets.Piece> pieces = new ArrayList<>();
    for (long left = packets, count; left > 0; left -= count) {
      count = Math.min(left, Math.max(1, BLOCK_BYTES / packetBytes));
      pieces.add(piece((int) count * packetBytes));
    }
    return new Packets(pieces);
  }

  private Packets.Piece piece(int bytes) {
    if (bytes < LEAST_BYTES || bytes > BLOCK_BYTES) {
      return Packets.Piece.of(Scratch.bytes(bytes));
    }
    ByteBuffer block = free.poll();
    if (block != null) {
      return lend(block, bytes);
    }
    if (!unmade.tryAcquire()) {
      return Packets.Piece.of(Scratch.bytes(bytes));
    }
    block = allocator.apply(BLOCK_BYTES);
    Memory.CLEANER.register(block, unmade::release);
    return lend(block, bytes);
  }

  private Packets.Piece lend(ByteBuffer block, int bytes) {
    AtomicInteger inUse = new AtomicInteger(bytes);
    IntConsumer release =
        done -> {
          if (inUse.addAndGet(-done) == 0) {
            free.push(block);
          }
        };
    return new Packets.Piece(block, release).part(0, bytes);
  }
}
