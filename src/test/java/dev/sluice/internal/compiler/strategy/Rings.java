package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.ir.Port;
import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.IntToLongFunction;

/** The channels of a stage as slots in one memory, where generated kernels find them. */
final class Rings {
  /** Each ring has room for so many more elements than it holds. */
  private static final int LEAST_ROOM = 256;

  final ByteBuffer memory;
  final long[] base;
  final long[] slots;
  final long[] first;

  private final List<Port> ports;
  private final List<Deque<byte[]>> channels;

  /** The first elements lie near the end of their rings, unless the random source is null. */
  Rings(List<Port> ports, List<Deque<byte[]>> channels, IntToLongFunction room, Random random) {
    this.ports = ports;
    this.channels = channels;
    base = new long[ports.size()];
    slots = new long[ports.size()];
    first = new long[ports.size()];
    long bytes = 0;
    for (int i = 0; i < ports.size(); i++) {
      base[i] = bytes;
      slots[i] =
          2
              * Long.highestOneBit(
                  LEAST_ROOM
                      + (ports.get(i).writes() ? room.applyAsLong(i) : channels.get(i).size()));
      first[i] = random == null ? 0 : slots[i] - 1 - random.nextInt(20);
      bytes += slots[i] * ports.get(i).bytes();
    }
    memory = Machine.memory(bytes);
    for (int i = 0; i < ports.size(); i++) {
      long count = 0;
      for (byte[] element : ports.get(i).writes() ? List.<byte[]>of() : channels.get(i)) {
        memory.put(place(i, count++), element);
      }
    }
  }

  private int place(int ring, long element) {
    return (int) (base[ring] + (first[ring] + element) % slots[ring] * ports.get(ring).bytes());
  }

  /** Brings the elements that a port has moved to its channel. */
  void advance(int ring, long elements) {
    for (long i = 0; i < elements; i++) {
      if (ports.get(ring).writes()) {
        byte[] element = new byte[(int) ports.get(ring).bytes()];
        memory.get(place(ring, i), element);
        channels.get(ring).add(element);
      } else {
        channels.get(ring).remove();
      }
    }
    first[ring] = (first[ring] + elements) % slots[ring];
  }
}
