package dev.sluice.internal.runtime.workbench;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.schedule.HostPump;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The elements that the host sends into channels, in the place of their writers. */
final class Feeds {
  /** A ring takes this much at once, so that a stage that polls does not see its feed run dry. */
  private static final long MOST_BYTES = 64 << 20;

  private final ChannelState state;

  /** A buffer's position is that of the first element that has not gone into the ring. */
  private final Map<Ring, ByteBuffer> feeds = new LinkedHashMap<>();

  Feeds(ChannelState state) {
    this.state = state;
  }

  Set<Ring> rings() {
    return feeds.keySet();
  }

  /** Returns whether a ring has a feed with elements that are not in the ring yet. */
  boolean hasMore(Ring ring) {
    return feeds.containsKey(ring) && feeds.get(ring).hasRemaining();
  }

  /** Returns the elements of a feed that no stage has read. */
  ByteBuffer unread(Ring ring) {
    ByteBuffer feed = feeds.getOrDefault(ring, ByteBuffer.allocate(0));
    return feed.duplicate()
        .position((int) Math.max(0, feed.position() - ring.fill() * ring.elementBytes))
        .slice();
  }

  /** Appends elements. An autorun kernel that would write the channel no longer runs. */
  void add(Ring ring, ByteBuffer elements) {
    if (ring.pipe != null && ring.hostEnd(true)) {
      throw new UsageException(
          "'" + ring.name + "' cannot be fed, as the host writes it through a pipe");
    }
    ByteBuffer unread = unread(ring);
    int inRing =
        unread.remaining() - (hasMore(ring) ? requireNonNull(feeds.get(ring)).remaining() : 0);
    feeds.put(
        ring,
        Scratch.bytes((long) unread.remaining() + elements.remaining())
            .put(unread)
            .put(elements.duplicate())
            .position(inRing));
    for (StageInstance stage : state.stages) {
      if (stage.signature.autorun()
          && writes(stage, ring)
          && !state.wiring.rings(stage, false).contains(ring)) {
        stage.replace();
      }
    }
  }

  /** Gives an empty ring's feed these elements, in the place of what it has left. */
  void set(Ring ring, ByteBuffer elements) {
    feeds.computeIfPresent(ring, (key, old) -> elements.duplicate());
  }

  private boolean writes(StageInstance stage, Ring ring) {
    ChannelGraph channels = state.program.built().channels();
    return state.rings(stage, true).contains(ring)
        && state
            .wiring
            .exactly(stage, true)
            .map(rings -> rings.contains(ring))
            .orElseGet(
                () ->
                    channels.calls(stage.name()).stream()
                        .anyMatch(
                            call ->
                                call.writes()
                                    && call.flatIndex().isPresent()
                                    && channels.ringsOf(call).anyMatch(own -> own == ring.number)));
  }

  /**
   * Ends the feeds of the channels that a launch writes. Returns why it must not run, if one of
   * them has elements left.
   */
  Optional<UsageException> giveWayTo(StageInstance stage) {
    for (Ring ring : List.copyOf(feeds.keySet())) {
      if (writes(stage, ring) && !state.wiring.rings(stage, false).contains(ring)) {
        if (unread(ring).hasRemaining()) {
          return Optional.of(
              new UsageException(
                  "'"
                      + ring.name
                      + "' is fed, and its writer '"
                      + stage.name()
                      + "' is launched too; leave out one of them"));
        }
        feeds.remove(ring);
      }
    }
    return Optional.empty();
  }

  void pump() {
    feeds.forEach(
        (ring, feed) -> {
          long left = feed.remaining() / ring.elementBytes;
          if (left > 0) {
            ring.exact = false;
            ring.resize(
                Math.max(
                    ring.capacity(),
                    Math.min(ring.fill() + left, Math.max(1, MOST_BYTES / ring.elementBytes))));
            int bytes = (int) (Math.min(left, ring.room()) * ring.elementBytes);
            HostPump.move(state.processors.home, ring, feed.slice(feed.position(), bytes), true);
            feed.position(feed.position() + bytes);
          }
        });
  }
}
