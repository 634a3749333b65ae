package dev.sluice.internal.runtime.schedule;

import dev.sluice.internal.runtime.launch.Scratch;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import java.nio.ByteBuffer;
import java.util.List;

/** Moves packets between the host's ends of streams and their rings. */
public final class HostPump {
  private final ChannelState state;

  HostPump(ChannelState state) {
    this.state = state;
  }

  /** Returns whether the host waits for a stage, or has packets for it. */
  public boolean wants(StageInstance stage) {
    return state.rings.stream().anyMatch(ring -> ring.pipe != null)
        && state.rings(List.of(stage)).stream()
            .anyMatch(
                ring ->
                    ring.pipe != null
                        && !ring.pipe.host.hasFailed()
                        && (ring.pipe.host.isAwaited()
                            || (ring.hostEnd(true)
                                && (ring.pipe.host.count() > 0 || ring.fill() > 0))));
  }

  /** Returns whether a ring holds elements for the host. */
  boolean hasOutput() {
    return state.rings.stream().anyMatch(ring -> ring.hostEnd(false) && ring.fill() > 0);
  }

  /** Writes a buffer's elements to a ring, or fills it by reading the ring. */
  public static void move(Processor home, Ring ring, ByteBuffer packets, boolean writes) {
    if (packets.hasRemaining()) {
      ring.on(home).transfer(home.queue(), home.memory(), ring.moved(writes), packets, writes);
      ring.advance(writes, packets.remaining() / ring.elementBytes, home);
    }
  }

  public void pump() {
    for (Ring ring : state.rings) {
      PipeState pipe = ring.pipe;
      if (pipe != null && (pipe.hostWrites || pipe.hostReads)) {
        ByteBuffer packets =
            pipe.hostWrites
                ? pipe.host.take(ring.room())
                : Scratch.bytes(Math.min(ring.fill(), pipe.host.room()) * ring.elementBytes);
        move(state.processors.home, ring, packets, pipe.hostWrites);
        if (!pipe.hostWrites) {
          pipe.host.put(packets);
        }
      }
    }
  }
}
