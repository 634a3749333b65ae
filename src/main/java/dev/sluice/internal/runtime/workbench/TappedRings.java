package dev.sluice.internal.runtime.workbench;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.KernelException;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a copy of all that is written to some rings. A tap takes nothing out of its ring. Where no
 * reader is launched, the ring is <i>open</i>: it grows, so that its writer never waits.
 *
 * <p>A round ends when its log is full, so it writes no more elements than the log has room for. A
 * tapped ring keeps that many after they are read, and the host copies them between rounds.
 */
final class TappedRings {
  private static final long MOST_ENTRIES = 1 << 20;
  private static final long FEWEST_ENTRIES = 256;
  private static final long ROUND_BYTES = 16 << 20;
  private static final long MOST_BYTES = 256 << 20;

  /** What has been written to a ring, up to a position. */
  private static final class Copy {
    ByteBuffer elements = Scratch.bytes(0);
    long position;
  }

  private final ChannelState state;
  private final Map<Ring, Copy> copies = new LinkedHashMap<>();
  private @Nullable Set<Ring> open;

  /** The stages that have been launched since all connected ones were last without a launch. */
  private final Set<StageInstance> launched = new HashSet<>();

  /** Whether the stages run only as a trial, of which nothing is kept. */
  boolean muted;

  TappedRings(ChannelState state) {
    this.state = state;
  }

  Set<Ring> rings() {
    return copies.keySet();
  }

  void add(Ring ring) {
    if (!copies.containsKey(ring)) {
      Copy copy = new Copy();
      copy.position = ring.read();
      copies.put(ring, copy);
      ring.remember(logRoom());
      ring.resize(ring.capacity());
      rewire();
    }
  }

  /** Returns the entries that a round may log. */
  int logRoom() {
    long bytes = copies.keySet().stream().mapToLong(ring -> ring.elementBytes).sum();
    return (int) Math.max(FEWEST_ENTRIES, Math.min(MOST_ENTRIES, ROUND_BYTES / Math.max(1, bytes)));
  }

  void noteLaunch(StageInstance stage, boolean first) {
    if (first) {
      state.component(stage.component).forEach(launched::remove);
    }
    launched.add(stage);
    rewire();
  }

  void forgetLaunches() {
    launched.clear();
    rewire();
  }

  /** Says that other stages may now read the rings. */
  void rewire() {
    open = null;
  }

  /**
   * Returns the rings without a reader that are tapped, or that autorun kernels fill from a tapped
   * one.
   */
  Set<Ring> open() {
    if (open == null) {
      Map<Ring, List<StageInstance>> readers = new HashMap<>();
      for (StageInstance stage : copies.isEmpty() ? List.<StageInstance>of() : state.stages) {
        if (stage.isAutomatic() || launched.contains(stage) || !stage.queue.isEmpty()) {
          state
              .wiring
              .rings(stage, false)
              .forEach(ring -> readers.computeIfAbsent(ring, key -> new ArrayList<>()).add(stage));
        }
      }
      open =
          Graphs.<Ring>reachable(
              copies.keySet(),
              ring ->
                  readers.getOrDefault(ring, List.of()).stream()
                      .filter(StageInstance::isAutomatic)
                      .flatMap(stage -> state.wiring.rings(stage, true).stream())
                      .toList());
      open.removeIf(ring -> readers.containsKey(ring) || ring.hostEnd(false));
    }
    return open;
  }

  /** Gives the open rings room for a round. */
  void makeRoom() {
    for (Ring ring : open()) {
      long wanted = ring.fill() + Math.min(logRoom(), 1 + ROUND_BYTES / ring.elementBytes);
      requireWithin(ring, ring.fill() * ring.elementBytes);
      ring.exact = false;
      ring.resize(Math.max(ring.capacity(), wanted));
    }
  }

  private static void requireWithin(Ring ring, long bytes) {
    if (bytes > MOST_BYTES) {
      throw new KernelException(
          "more than "
              + (MOST_BYTES >> 20)
              + " MiB have been written to '"
              + ring.name
              + "', which is the limit of a tap");
    }
  }

  /** Copies what has been written on a processor since the last call. */
  void collect(Processor processor) {
    copies.forEach(
        (ring, copy) -> {
          long from = copy.position;
          long bytes = (ring.written() - from) * ring.elementBytes;
          copy.position = ring.written();
          if (bytes > 0 && !muted) {
            requireWithin(ring, copy.elements.position() + bytes);
            if (copy.elements.remaining() < bytes) {
              copy.elements =
                  Scratch.bytes(2 * (copy.elements.position() + bytes)).put(copy.elements.flip());
            }
            ByteBuffer part = copy.elements.slice(copy.elements.position(), (int) bytes);
            ring.on(processor).transfer(processor.queue(), processor.memory(), from, part, false);
            copy.elements.position(copy.elements.position() + (int) bytes);
          }
        });
  }

  /**
   * Goes on from a ring's reading end, as the ring is about to lose what it holds, and its feed to
   * send that again.
   */
  void forgetUnread(Ring ring) {
    Copy copy = copies.get(ring);
    if (copy != null) {
      copy.elements.position(muted ? copy.elements.position() : withoutUnread(ring, copy));
      copy.position = ring.read();
    }
  }

  private static int withoutUnread(Ring ring, Copy copy) {
    return (int)
        Math.max(0, copy.elements.position() - (copy.position - ring.read()) * ring.elementBytes);
  }

  /**
   * Returns all that has passed. How far a free-running writer has got ahead of its reader means
   * nothing, and is left out.
   */
  ByteBuffer content(Ring ring) {
    Copy copy = requireNonNull(copies.get(ring));
    boolean ahead = !open().contains(ring) && state.wiring.endlessStreams().contains(ring);
    return copy.elements
        .slice(0, ahead ? withoutUnread(ring, copy) : copy.elements.position())
        .order(ByteOrder.nativeOrder());
  }
}
