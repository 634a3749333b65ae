package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Scratch;
import java.nio.ByteBuffer;
import java.util.Map;

/** The host's view of a fallback pipe, as pipes.cl lays it out. */
final class PacketRing implements DevicePackets {
  private static final ShippedStruct HEADER =
      ShippedStruct.of(Library.shipped("pipes.cl", Map.of()), "sluice_pipe");
  private static final int HEADER_BYTES = HEADER.bytes();
  private static final int HEAD = HEADER.offset("head");
  private static final int TAIL = HEADER.offset("tail");
  final Memory memory;
  private final int capacity;
  private final RingLayout layout;

  PacketRing(Pool pool, int capacity, int packetBytes) {
    this.capacity = capacity;
    layout = new RingLayout(HEADER_BYTES, Long.highestOneBit(2L * capacity - 1), packetBytes);
    memory = pool.take(HEADER_BYTES + layout.slots() * packetBytes);
  }

  @Override
  public void clear(Scratch scratch) {
    scratch
        .queue()
        .store(
            memory,
            0,
            Scratch.bytes(HEADER_BYTES)
                .putInt(HEADER.offset("capacity"), capacity)
                .putInt(HEADER.offset("mask"), (int) layout.slots() - 1));
  }

  /** Returns the head and the tail. */
  ByteBuffer ends(CommandQueue queue) {
    ByteBuffer header = queue.fetch(memory, 0, HEADER_BYTES);
    return Scratch.bytes(8).putInt(0, header.getInt(HEAD)).putInt(4, header.getInt(TAIL));
  }

  @Override
  public long count(Scratch scratch) {
    ByteBuffer ends = ends(scratch.queue());
    return Integer.toUnsignedLong(ends.getInt(4) - ends.getInt(0));
  }

  @Override
  public ByteBuffer move(Scratch scratch, ByteBuffer packets, boolean inward) {
    CommandQueue queue = scratch.queue();
    int position = ends(queue).getInt(inward ? 4 : 0);
    layout.transfer(queue, memory, Integer.toUnsignedLong(position), packets, inward);
    ByteBuffer after =
        Scratch.bytes(4).putInt(0, position + (int) (packets.remaining() / layout.elementBytes()));
    queue.store(memory, inward ? TAIL : HEAD, after);
    queue.store(memory, HEADER.offset(inward ? "claimed_tail" : "claimed_head"), after);
    return packets;
  }
}
