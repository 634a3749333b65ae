package dev.sluice.internal.runtime.ring;

import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.runtime.launch.Scratch;
import dev.sluice.internal.runtime.pipe.RingLayout;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Moves the packets of a stream between the host and a ring, on the processor of its stage. */
public final class HostTransfers {
  private HostTransfers() {}

  /** Appends so many elements, and does not wait. {@code source} fills a buffer with the next. */
  public static void send(Ring ring, long elements, Consumer<ByteBuffer> source) {
    Processor processor = ring.latestUser;
    for (long left = elements; left > 0; ) {
      RingLayout slots = ring.on(processor);
      long piece = piece(slots, ring.written(), left);
      ByteBuffer staged = processor.staged((int) (piece * ring.elementBytes));
      source.accept(staged.duplicate());
      processor
          .queue()
          .write(processor.memory(), slots.address(ring.written()), staged, CommandQueue.Link.NONE);
      ring.advance(true, piece, processor);
      left -= piece;
    }
  }

  /** Takes so many elements, and gives them to {@code target} in buffers that it may keep. */
  public static void receive(Ring ring, long elements, Consumer<ByteBuffer> target) {
    Processor processor = ring.latestUser;
    for (long left = elements; left > 0; ) {
      RingLayout slots = ring.on(processor);
      long piece = piece(slots, ring.read(), left);
      ByteBuffer staged = processor.staged((int) (piece * ring.elementBytes));
      processor
          .queue()
          .read(processor.memory(), slots.address(ring.read()), staged, CommandQueue.Link.NONE);
      processor.queue().finish();
      ring.advance(false, piece, processor);
      target.accept(Scratch.bytes(staged.remaining()).put(staged).flip());
      left -= piece;
    }
  }

  private static long piece(RingLayout slots, long position, long elements) {
    return Math.min(
        Math.min(elements, slots.run(position)),
        Math.max(1, Staging.PIECE_BYTES / slots.elementBytes()));
  }
}
