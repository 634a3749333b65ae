package dev.sluice.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.DriverException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.runtime.pipe.HostEnd;
import dev.sluice.internal.runtime.ring.HostTransfers;
import dev.sluice.internal.runtime.ring.HostTransfers.Move;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Moves packets between the host's ends of streams and their rings. */
public final class HostPump {
  private final ChannelState state;
  private final ClosedStreams closed;

  /** For each ring that leads to the host, the position up to which no check can object. */
  private final Map<Ring, Long> cleared = new HashMap<>();

  /** The {@code io} channels that no kernel reads. The host may open their ends at any time. */
  private final List<Ring> outlets;

  HostPump(ChannelState state, ClosedStreams closed) {
    this.closed = closed;
    this.state = state;
    ChannelGraph channels = state.program.built().channels();
    outlets =
        state.rings.stream()
            .filter(ring -> !ring.io.isEmpty() && !channels.isUsed(ring.number, false))
            .toList();
  }

  private static HostEnd host(Ring ring) {
    return requireNonNull(ring.pipe).host;
  }

  boolean isOutlet(Ring ring) {
    return outlets.contains(ring);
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

  /**
   * Moves what the host has written into the rings, and gives it the results that it has room for.
   */
  void exchange() {
    List<Move> moves = outputs();
    moves.addAll(inputs());
    make(moves);
  }

  /** Moves what the host has written into the rings, and gives it no results. */
  public void takeInputs() {
    long before = ChannelState.movement(state.rings);
    make(inputs());
    if (ChannelState.movement(state.rings) != before) {
      state.wakePollers();
    }
  }

  /** The next round comes after the moves on the queue. */
  private static void make(List<Move> wanted) {
    List<Move> moves = wanted.stream().filter(move -> move.packets().bytes() > 0).toList();
    if (moves.isEmpty()) {
      return;
    }
    HostTransfers.make(moves);
    for (Move move : moves) {
      if (move.writes()) {
        move.packets().release();
      } else {
        host(move.ring()).put(move.packets());
      }
    }
  }

  /**
   * Takes what all ends held at one moment, so that a command is in its ring no later than the data
   * that the host has written after it. Their counts can only grow meanwhile, so two equal looks
   * show such a moment.
   */
  private List<Move> inputs() {
    List<Ring> inlets = new ArrayList<>();
    for (Ring ring : state.rings) {
      if (ring.hostEnd(true)) {
        inlets.add(ring);
      }
    }
    long[] due = new long[inlets.size()];
    for (boolean grew = true; grew; ) {
      grew = false;
      for (int i = 0; i < due.length; i++) {
        long now = Math.min(host(inlets.get(i)).count(), inlets.get(i).room());
        grew |= now > due[i];
        due[i] = now;
      }
    }
    if (state.opening.get() > 0) {
      // That end may hold earlier packets, and the next step will have it.
      return List.of();
    }
    return IntStream.range(0, due.length)
        .mapToObj(i -> new Move(inlets.get(i), host(inlets.get(i)).take(due[i]), true))
        .toList();
  }

  /** There are none while a check may still object. */
  private List<Move> outputs() {
    List<Move> moves = new ArrayList<>();
    if (state.observer().mayObject()) {
      return moves;
    }
    outlets.forEach(ring -> cleared.put(ring, ring.written()));
    for (Ring ring : state.rings) {
      if (ring.hostEnd(false)) {
        cleared.put(ring, ring.written());
        if (ring.fill() > 0 && ClosedStreams.isClosedOutput(ring)) {
          closed.discard(ring);
        }
        moves.add(output(ring, host(ring).roomFor(ring.fill())));
      }
    }
    return moves;
  }

  private static Move output(Ring ring, long elements) {
    return new Move(ring, host(ring).blank(elements), false);
  }

  /**
   * Empties a ring after a failure, and aborts the host's end. Results that lie before a position
   * stay for the host, which gets them before the failure.
   */
  void halt(Ring ring, long firstFailed, RuntimeException failure) {
    long kept = Math.min(ring.written(), Math.min(firstFailed, cleared.getOrDefault(ring, 0L)));
    if (kept > ring.read() && !state.isTraced()) {
      ring.retract(kept);
      if (ring.hostEnd(false) && !host(ring).hasFailed()) {
        try {
          make(List.of(output(ring, ring.fill())));
        } catch (DriverException e) {
          failure.addSuppressed(e);
          ring.empty();
        }
      } else if (!outlets.contains(ring)) {
        ring.empty();
      }
    } else {
      ring.empty();
    }
    cleared.computeIfPresent(ring, (key, before) -> ring.written());
    if (ring.hostEnd(true) || ring.hostEnd(false)) {
      host(ring).abort(failure);
    }
    if (ring.hostEnd(true)) {
      host(ring).take(host(ring).count()).release();
    }
  }

  /** Takes back the elements of a ring from a position on. */
  void retract(Ring ring, long position) {
    ring.retract(position);
    cleared.computeIfPresent(ring, (key, before) -> Math.min(before, position));
  }

  /**
   * Returns whether the host's wait at a ring is in vain. A stream that ends because one into its
   * stages was cut short ends with that failure.
   */
  boolean isDead(Ring ring, Deadlocks.Finding wait) {
    if (wait.outlook == Outlook.DEAD && ring.hostEnd(false)) {
      Stream.concat(wait.chain.stream(), wait.absent.stream())
          .flatMap(stage -> state.rings(state.component(stage.component)).stream())
          .filter(inlet -> inlet.hostEnd(true))
          .map(inlet -> host(inlet).cut())
          .filter(Objects::nonNull)
          .findFirst()
          .ifPresent(host(ring)::cutShort);
    }
    return wait.outlook == Outlook.DEAD;
  }
}
