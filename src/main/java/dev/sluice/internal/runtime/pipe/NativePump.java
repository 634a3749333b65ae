package dev.sluice.internal.runtime.pipe;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.stage.NativeEnds;
import dev.sluice.internal.driver.HostPipe;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * The thread that moves packets between the host's end of a stream and a native channel or host
 * pipe. It polls, as neither can signal.
 */
final class NativePump {
  private static final int MOST_AT_ONCE = 1024;
  private static final long PAUSE_NANOS = 200_000;

  /**
   * Moves as many packets from or into a buffer as go without waiting, and returns how many did.
   */
  interface Mover {
    int move(ByteBuffer packets);
  }

  private NativePump() {}

  static Mover throughHostPipe(Memory memory, int packetBytes, boolean inward) {
    HostPipe pipe = new HostPipe(memory, inward);
    byte[] packet = new byte[packetBytes];
    return packets -> {
      int moved = 0;
      for (; moved * packetBytes < packets.limit(); moved++) {
        packets.get(moved * packetBytes, packet);
        if (!pipe.move(packet)) {
          break;
        }
        packets.put(moved * packetBytes, packet);
      }
      return moved;
    };
  }

  static Mover throughKernel(
      BuiltProgram program, HostWork hostWork, ChannelGraph.Ring ring, boolean inward) {
    int packetBytes = (int) ring.elementBytes();
    return packets -> {
      int[] moved = {0};
      hostWork.run(
          scratch -> {
            Memory data = scratch.take((long) MOST_AT_ONCE * packetBytes);
            Memory count =
                scratch.holding(Scratch.bytes(4).putInt(0, packets.limit() / packetBytes));
            scratch.queue().store(data, 0, packets);
            scratch.launch(
                program.deviceKernel(NativeEnds.pump(ring)), List.of(data, count), Range.SINGLE);
            moved[0] = scratch.queue().fetch(count, 0, 4).getInt();
            packets
                .duplicate()
                .put(scratch.queue().fetch(data, 0, inward ? 0 : moved[0] * packetBytes));
          });
      return moved[0];
    };
  }

  static void start(PipeState pipe, Mover mover, Order order) {
    pipe.host.servedBy(
        CompletableFuture.runAsync(
            () -> {
              try {
                while (!pipe.host.hasFailed()) {
                  if (!turn(pipe, mover)) {
                    LockSupport.parkNanos(PAUSE_NANOS);
                  }
                }
              } catch (RuntimeException e) {
                pipe.host.abort(e);
              }
            },
            order.threads()),
        () -> {
          Task task = pipe.deviceEnd.get();
          return task == null || !task.hasEnded() ? null : order.failures().report(List.of(task));
        });
  }

  private static boolean turn(PipeState pipe, Mover mover) {
    HostEnd host = pipe.host;
    boolean endedBefore = pipe.nativeEndHasEnded();
    ByteBuffer packets =
        pipe.hostWrites
            ? host.peek(MOST_AT_ONCE)
            : Scratch.bytes(Math.min(MOST_AT_ONCE, host.room()) * pipe.type().bytes());
    int moved = packets.hasRemaining() ? mover.move(packets) : 0;
    if (pipe.hostWrites) {
      host.take(moved).release();
    } else {
      host.put(Packets.of(packets.limit(moved * pipe.type().bytes())));
    }
    boolean dry = endedBefore && moved == 0 && packets.capacity() > 0;
    host.dryWhile(() -> dry && pipe.nativeEndHasEnded());
    return moved > 0;
  }
}
