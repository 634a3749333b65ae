package dev.sluice.internal.runtime.ring;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.pipe.Packets;
import dev.sluice.internal.runtime.pipe.RingLayout;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Moves the packets of streams between the host and their rings, on the processors of their stages.
 * A GPU moves both directions at once.
 */
public final class HostTransfers {
  /** Packets that are appended to a ring, or filled with its next elements. */
  public record Move(Ring ring, Packets packets, boolean writes) {
    private boolean isLong() {
      return packets.pieces().stream().anyMatch(piece -> piece.bytes().isDirect());
    }
  }

  private HostTransfers() {}

  /** Makes some moves. The write of a few packets needs no wait, as a copy of them is sent. */
  public static void make(List<Move> moves) {
    Set<CommandQueue> inFlight = new LinkedHashSet<>();
    try {
      boolean isDuplex = prepareDuplex(moves);
      for (Move move : moves) {
        Processor processor = move.ring.latestUser;
        for (Packets.Piece piece : move.packets.pieces()) {
          if (piece.bytes().isDirect()) {
            CommandQueue queue = processor.queue(isDuplex && !move.writes ? 1 : 0);
            inFlight.add(queue);
            enqueue(move, processor, queue, piece.bytes());
          } else {
            stage(move, processor, piece.bytes());
          }
        }
      }
      inFlight.forEach(CommandQueue::flush);
      inFlight.forEach(CommandQueue::finish);
    } catch (RuntimeException e) {
      inFlight.forEach(CommandQueue::settle);
      moves.forEach(move -> move.ring.latestUser.queue().settle());
      throw e;
    } finally {
      Reference.reachabilityFence(moves);
    }
  }

  /**
   * Returns whether the reads gain from a queue of their own. It then ends all that they depend on,
   * and leaves nothing that could still move a ring.
   */
  private static boolean prepareDuplex(List<Move> moves) {
    if (moves.stream().filter(Move::isLong).map(Move::writes).distinct().count() < 2) {
      return false;
    }
    moves.forEach(move -> move.ring.on(move.ring.latestUser));
    for (Move move : moves) {
      move.ring.latestUser.memory();
      move.ring.latestUser.queue().finish();
    }
    return true;
  }

  private static void stage(Move move, Processor processor, ByteBuffer own) {
    ByteBuffer staged = processor.staged(own.limit());
    if (move.writes) {
      enqueue(move, processor, processor.queue(), staged.put(own.duplicate()).flip());
    } else {
      enqueue(move, processor, processor.queue(), staged);
      processor.queue().finish();
      own.duplicate().put(staged);
    }
  }

  private static void enqueue(
      Move move, Processor processor, CommandQueue queue, ByteBuffer direct) {
    Ring ring = move.ring;
    RingLayout slots = ring.on(processor);
    for (int done = 0, bytes; done < direct.limit(); done += bytes) {
      long at = ring.moved(move.writes);
      bytes = (int) Math.min(direct.limit() - done, slots.run(at) * ring.elementBytes);
      ByteBuffer part = direct.slice(done, bytes);
      if (move.writes) {
        queue.write(processor.memory(), slots.address(at), part, Link.NONE);
      } else {
        queue.read(processor.memory(), slots.address(at), part, Link.NONE);
      }
      ring.advance(move.writes, bytes / ring.elementBytes, processor);
    }
  }
}
