package dev.sluice.internal.runtime.workbench;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.runtime.ring.Ring;
import dev.sluice.internal.runtime.stage.ChannelState;
import dev.sluice.internal.runtime.stage.StageInstance;
import dev.sluice.internal.runtime.stage.StageLaunch;
import dev.sluice.internal.runtime.stage.StageObserver;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches what launches leave in channels: more than a board would hold, or something that a later
 * launch then trips over.
 */
final class Leftovers implements StageObserver {
  private static final Logger LOG = LoggerFactory.getLogger(Leftovers.class);

  /** Any thread may read them. */
  final List<Diagnostic> warnings = new CopyOnWriteArrayList<>();

  private final ChannelState state;

  /** What each ring held from earlier launches, when the current ones began. */
  private final Map<Ring, Long> found = new HashMap<>();

  /** The kernel that wrote each ring last, and has ended. */
  private final Map<Ring, StageInstance> writers = new HashMap<>();

  /** The count of each ring's elements at that end. */
  private final Map<Ring, Long> sent = new HashMap<>();

  private final Set<Ring> reported = new HashSet<>();

  Leftovers(ChannelState state) {
    this.state = state;
  }

  @Override
  public void admitted(StageInstance stage, StageLaunch launch, boolean first) {
    if (first) {
      begin(launch, state.component(stage.component));
    } else {
      join(stage);
    }
  }

  private void begin(StageLaunch first, List<StageInstance> connected) {
    Set<Ring> written = rings(first.group.closure().written());
    for (Ring ring : state.rings(connected)) {
      // What a writer has sent ahead to a reader that comes only now is no leftover.
      if (ring.fill() > 0 && (ring.read() > 0 || written.contains(ring)) && !isHosts(ring)) {
        found.put(ring, ring.fill());
      } else {
        found.remove(ring);
      }
    }
  }

  /**
   * Is called when a launch comes while others run, which may have sent more since its stage's last
   * one.
   */
  private void join(StageInstance stage) {
    for (Ring ring : stage.everLaunched ? state.rings(stage, false) : List.<Ring>of()) {
      long stale = sent.getOrDefault(ring, 0L) - ring.read();
      if (stale > 0 && !isHosts(ring)) {
        found.put(ring, stale);
      }
    }
  }

  private Set<Ring> rings(Set<Object> ends) {
    return ends.stream().map(state::ring).collect(Collectors.toSet());
  }

  private boolean isHosts(Ring ring) {
    return ring.hostEnd(true)
        || ring.hostEnd(false)
        || state.observer().standIn(ring, true) != StandIn.NONE
        || state.observer().standIn(ring, false) != StandIn.NONE;
  }

  /** Returns a line for each leftover that the launches of these stages have met. */
  @Override
  public String notes(List<StageInstance> connected) {
    Set<Ring> endless = found.isEmpty() ? Set.of() : state.wiring.endlessStreams();
    return state.rings(connected).stream()
        .filter(ring -> found.containsKey(ring) && !endless.contains(ring))
        .limit(20)
        .map(ring -> "\nnote: " + note(ring))
        .collect(Collectors.joining());
  }

  private String note(Ring ring) {
    long count = requireNonNull(found.get(ring));
    return "when this launch began, '"
        + ring.name
        + "' still held "
        + count
        + (count == 1 ? " element" : " elements")
        + " left by an earlier launch";
  }

  /** A pipeline is judged when its last member has ended. */
  @Override
  public void ended(StageInstance stage, StageLaunch own) {
    for (Ring ring : state.rings(stage, true)) {
      writers.put(ring, stage);
      sent.put(ring, ring.written());
    }
    for (StageLaunch other : own.group.launches()) {
      if (other != own && !other.isEndless() && !other.task.hasEnded()) {
        return;
      }
    }
    Set<Ring> whole = rings(own.group.closure().read());
    whole.retainAll(rings(own.group.closure().written()));
    whole.forEach(this::judge);
  }

  /**
   * Judges the channels of kernels that were launched one by one, for which no reader can come any
   * more.
   */
  @Override
  public void closing() {
    Set<Ring> busy =
        state.rings(
            state.stages.stream()
                .filter(stage -> stage.isFinite() || !stage.queue.isEmpty())
                .toList());
    state.rings.stream().filter(ring -> !busy.contains(ring)).forEach(this::judge);
  }

  private Stream<StageInstance> users(Ring ring, boolean writes) {
    return state.stages.stream().filter(stage -> state.rings(stage, writes).contains(ring));
  }

  /** Returns the ring whose elements an autorun kernel has passed on to this one, one for one. */
  private Optional<Ring> forwardedFrom(Ring ring) {
    return users(ring, true)
        .filter(
            stage -> stage.signature.autorun() && state.wiring.rings(stage, true).contains(ring))
        .findFirst()
        .map(stage -> state.wiring.rings(stage, false))
        .filter(inputs -> inputs.size() == 1)
        .map(inputs -> inputs.iterator().next())
        .filter(
            input ->
                ring.written() > 0
                    && input.read() >= ring.written()
                    && input.read() <= ring.written() + 1);
  }

  private void judge(Ring last) {
    if (last.fill() <= last.depth
        || state.trial != null
        || reported.contains(last)
        || isHosts(last)
        || users(last, false)
            .anyMatch(
                stage -> stage.isEndless() && state.wiring.rings(stage, false).contains(last))) {
      return;
    }
    List<Ring> chain =
        new ArrayList<>(
            Graphs.reachable(List.of(last), ring -> forwardedFrom(ring).stream().toList()));
    Ring first = chain.get(chain.size() - 1);
    // Each kernel on the way holds an element too.
    long room = chain.stream().mapToLong(ring -> ring.depth + 1).sum() - 1;
    long left = first.written() - last.read();
    StageInstance writer = writers.get(first);
    if (writer == null || left <= room) {
      return;
    }
    ChannelGraph channels = state.program.built().channels();
    Position at =
        channels.calls(writer.name()).stream()
            .filter(
                call ->
                    call.writes()
                        && (first.pipe != null
                            || channels.ringsOf(call).anyMatch(ring -> ring == first.number)))
            .map(call -> call.call().at())
            .findFirst()
            .orElse(writer.staged.kernel().at());
    Diagnostic warning =
        at.diagnostic(
            Diagnostic.Severity.WARNING,
            "'"
                + writer.name()
                + "' would hang on a board: it leaves "
                + left
                + " elements unread, and "
                + (chain.size() == 1
                    ? "'" + first.name + "' has a depth of "
                    : "the way from '" + first.name + "' to '" + last.name + "' holds ")
                + room,
            Stream.concat(
                    Stream.of(
                        first.written()
                            + " have been written to '"
                            + first.name
                            + "', and "
                            + last.read()
                            + " read from '"
                            + last.name
                            + "'"),
                    chain.stream().filter(found::containsKey).map(this::note))
                .toArray(String[]::new));
    reported.add(last);
    warnings.add(warning);
    LOG.warn("{}", warning);
  }
}
