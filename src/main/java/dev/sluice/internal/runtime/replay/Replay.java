package dev.sluice.internal.runtime.replay;

import dev.sluice.error.SluiceException;
import dev.sluice.internal.compiler.stage.CallLog;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Plays a recording with some depths, as far as it gets. A depth may grow while it plays. */
final class Replay {
  /** Is told of each call, after those on which it depends. */
  interface Observer {
    void started(int run);

    void called(int run, long entry);

    void ended(int run);
  }

  /** The place of a run in its calls. */
  private static final class Player {
    final int number;
    final Recording.Run run;
    final Iterator<long[]> blocks;
    final List<Player> followers = new ArrayList<>();
    long[] block = {};
    int next;
    boolean started;
    boolean ended;

    /** Another run that waits at the same end of a ring. */
    @Nullable Player beside;

    /** The latest walk that has come by, and its place in that. */
    long walk;

    int step;

    Player(int number, Recording.Run run) {
      this.number = number;
      this.run = run;
      blocks = run.calls().blocks().iterator();
    }
  }

  private static final int[] NONE = {};

  private final long[] depths;
  private final @Nullable Observer observer;
  private final long[] fills;
  private final boolean[] outside;
  private final List<Player> players = new ArrayList<>();
  private final Deque<Player> ready = new ArrayDeque<>();

  /** For each end of a ring, the runs that use it, and one that waits there. */
  private final List<List<Player>> users = new ArrayList<>();

  private final @Nullable Player[] waiting;

  private final List<Player> path = new ArrayList<>();
  private @Nullable Player stuck;
  private long walks;

  /** Keeps the array of depths, and changes it as rings grow. */
  Replay(Recording recording, long[] depths, @Nullable Observer observer) {
    this.depths = depths;
    this.observer = observer;
    fills = recording.channels().stream().mapToLong(Recording.Channel::fill).toArray();
    outside = new boolean[depths.length];

    waiting = new Player[2 * depths.length];
    for (int ring = 0; ring < depths.length; ring++) {
      outside[ring] = recording.channels().get(ring).outside();
      users.addAll(List.of(new ArrayList<>(), new ArrayList<>()));
    }
    for (Recording.Run run : recording.runs()) {
      Player player = new Player(players.size(), run);
      run.after().forEach(earlier -> players.get(earlier).followers.add(player));
      run.calls().ends().forEach(end -> users.get(end).add(player));
      players.add(player);
      if (run.after().isEmpty()) {
        ready.add(player);
      }
    }
  }

  /**
   * Plays until no run can go on. Returns no ring if the design has finished, and else full rings
   * of which one must grow.
   */
  int[] play() {
    for (Player next = ready.poll(); next != null; next = ready.poll()) {
      advance(next);
    }
    if (stuck == null || stuck.ended) {
      stuck =
          players.stream()
              .filter(player -> !player.ended && player.run.mustFinish())
              .findFirst()
              .orElse(null);
    }
    return stuck == null ? NONE : culprits(stuck);
  }

  void grow(int ring) {
    depths[ring]++;
    wake(StageCalls.end(ring, true));
  }

  private void advance(Player player) {
    if (!player.started && observer != null) {
      observer.started(player.number);
    }
    player.started = true;
    while (player.next < player.block.length || player.blocks.hasNext()) {
      if (player.next == player.block.length) {
        player.block = player.blocks.next();
        player.next = 0;
      }
      long entry = player.block[player.next];
      int ring = CallLog.ring(entry);
      if (!CallLog.missed(entry) && !outside[ring]) {
        boolean writes = CallLog.writes(entry);
        int end = StageCalls.end(ring, writes);
        if (writes ? fills[ring] >= depths[ring] : fills[ring] == 0) {
          player.beside = waiting[end];
          waiting[end] = player;
          return;
        }
        fills[ring] += writes ? 1 : -1;
        if (waiting[end ^ 1] != null) {
          wake(end ^ 1);
        }
      }
      player.next++;
      if (observer != null) {
        observer.called(player.number, entry);
      }
    }
    player.ended = true;
    if (observer != null) {
      observer.ended(player.number);
    }
    player.followers.stream().filter(follower -> awaited(follower) == null).forEach(ready::add);
  }

  private void wake(int end) {
    for (Player player = waiting[end]; player != null; player = player.beside) {
      ready.add(player);
    }
    waiting[end] = null;
  }

  /** Returns the run for which one waits, unless all that could serve it have ended. */
  private @Nullable Player awaited(Player player) {
    if (!player.started) {
      return player.run.after().stream()
          .map(players::get)
          .filter(earlier -> !earlier.ended)
          .findFirst()
          .orElse(null);
    }
    long entry = player.block[player.next];
    for (Player user : users.get(StageCalls.end(CallLog.ring(entry), !CallLog.writes(entry)))) {
      if (!user.ended) {
        return user;
      }
    }
    return null;
  }

  /**
   * Follows the waits, which lead into a circle or to an end. What lies before the last run that
   * must finish is only backed up, unless it is a part of the circle.
   */
  private int[] culprits(Player start) {
    path.clear();
    walks++;
    int lastNeeded = 0;
    Player player = start;
    for (; player != null && player.walk != walks; player = awaited(player)) {
      player.walk = walks;
      player.step = path.size();
      lastNeeded = player.run.mustFinish() ? path.size() : lastNeeded;
      path.add(player);
    }
    stuck = path.get(lastNeeded);
    int[] full =
        fullRings(
            path.subList(
                player == null ? lastNeeded : Math.min(lastNeeded, player.step), path.size()));
    // With two kernels at one end of a ring, the walk may have followed the wrong one.
    full = full.length > 0 ? full : fullRings(players);
    if (full.length == 0) {
      throw new SluiceException(
          "the recorded calls of '" + start.run.name() + "' cannot be played again");
    }
    return full;
  }

  private int[] fullRings(List<Player> some) {
    int[] rings = new int[some.size()];
    int count = 0;
    for (Player player : some) {
      if (player.started && !player.ended && CallLog.writes(player.block[player.next])) {
        rings[count++] = CallLog.ring(player.block[player.next]);
      }
    }
    return Arrays.copyOf(rings, count);
  }
}
