package dev.sluice.internal.runtime.ring;

import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.runtime.pipe.Packets;
import dev.sluice.internal.runtime.pipe.RingLayout;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;

/** Moves the packets of a stream between the host and a ring, on the processor of its stage. */
public final class HostTransfers {
  private HostTransfers() {}

  /** Appends packets, and releases them. A few packets need no wait, as a copy of them is sent. */
  public static void send(Ring ring, Packets packets) {
    transfer(ring, packets, true);
    packets.release();
  }

  /** Fills packets with the next elements, and returns them. */
  public static Packets receive(Ring ring, Packets packets) {
    transfer(ring, packets, false);
    return packets;
  }

  private static void transfer(Ring ring, Packets packets, boolean writes) {
    Processor processor = ring.latestUser;
    boolean isInFlight = false;
    try {
      for (Packets.Piece piece : packets.pieces()) {
        ByteBuffer own = piece.bytes();
        isInFlight |= own.isDirect();
        if (own.isDirect()) {
          enqueue(ring, processor, own, writes);
        } else if (writes) {
          enqueue(ring, processor, processor.staged(own.limit()).put(own.duplicate()).flip(), true);
        } else {
          ByteBuffer staged = processor.staged(own.limit());
          enqueue(ring, processor, staged, false);
          processor.queue().finish();
          own.duplicate().put(staged);
        }
      }
      if (isInFlight) {
        processor.queue().finish();
      }
    } catch (RuntimeException e) {
      processor.queue().settle();
      throw e;
    } finally {
      Reference.reachabilityFence(packets);
    }
  }

  private static void enqueue(Ring ring, Processor processor, ByteBuffer direct, boolean writes) {
    RingLayout slots = ring.on(processor);
    for (int done = 0, bytes; done < direct.limit(); done += bytes) {
      long at = ring.moved(writes);
      bytes = (int) Math.min(direct.limit() - done, slots.run(at) * ring.elementBytes);
      ByteBuffer part = direct.slice(done, bytes);
      if (writes) {
        processor.queue().write(processor.memory(), slots.address(at), part, Link.NONE);
      } else {
        processor.queue().read(processor.memory(), slots.address(at), part, Link.NONE);
      }
      ring.advance(writes, bytes / ring.elementBytes, processor);
    }
  }
}
