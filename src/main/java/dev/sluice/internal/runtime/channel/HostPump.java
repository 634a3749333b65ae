package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.runtime.launch.Scratch;
import dev.sluice.internal.runtime.pipe.PipeState;
import java.nio.ByteBuffer;
import java.util.List;

/** Moves packets between the host's ends of streams and their rings. */
final class HostPump {
  private final ChannelState machine;

  HostPump(ChannelState machine) {
    this.machine = machine;
  }

  /** Returns whether the host waits for a stage, or has packets for it. */
  boolean wants(StageInstance seat) {
    return machine.rings.stream().anyMatch(ring -> ring.pipe != null)
        && machine.rings(List.of(seat)).stream()
            .anyMatch(
                ring ->
                    ring.pipe != null
                        && !ring.pipe.host.hasFailed()
                        && (ring.pipe.host.isAwaited()
                            || (ring.hostEnd(true)
                                && (ring.pipe.host.count() > 0 || ring.fill() > 0))));
  }

  void pump() {
    for (Ring ring : machine.rings) {
      PipeState pipe = ring.pipe;
      if (pipe != null && (pipe.hostWrites || pipe.hostReads)) {
        ByteBuffer packets =
            pipe.hostWrites
                ? pipe.host.take(ring.room())
                : Scratch.bytes(Math.min(ring.fill(), pipe.host.room()) * ring.elementBytes);
        if (packets.hasRemaining()) {
          ring.layout()
              .transfer(
                  machine.queue(),
                  machine.arena.memory(machine.queue()),
                  pipe.hostWrites ? ring.written() : ring.read(),
                  packets,
                  pipe.hostWrites);
          ring.advance(pipe.hostWrites, packets.remaining() / ring.elementBytes);
          if (!pipe.hostWrites) {
            pipe.host.put(packets);
          }
        }
      }
    }
  }
}
