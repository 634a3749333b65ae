package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.graph.StrongComponents;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the stages that must be serial for what they are connected to, and the rings whose capacity
 * can change a result.
 */
final class Network {
  /** Why each such stage is serial. */
  final Map<Integer, String> serial = new HashMap<>();

  /** The stages that poll only the host. They can run in chunks while it sends nothing. */
  final Set<Integer> hostPollers = new HashSet<>();

  final Set<Integer> exact = new HashSet<>();
  final Map<Integer, Integer> partitions = new HashMap<>();

  /** The stages on any cycle, even on one through a channel that is used once. */
  private final Set<Integer> answered = new HashSet<>();

  /**
   * For each ring, the stages that may write it and those that may read it, each with whether it
   * does so in a stream and not just once.
   */
  private final Map<Integer, Map<Integer, Boolean>> writers = new HashMap<>();

  private final Map<Integer, Map<Integer, Boolean>> readers = new HashMap<>();

  /** Two stages at the ends of a ring. */
  record Link(int ring, int writer, int reader, boolean streams) {}

  final List<Link> links = new ArrayList<>();

  /**
   * Follows the channels of a request.
   *
   * @param allSerial is empty, or says why all stages take turns in one work-item
   * @param settled the stages whose polls do not depend on time
   */
  Network(
      Request request,
      ChannelGraph channels,
      Function<Stage, Optional<NormalForm>> forms,
      String allSerial,
      Set<Integer> sharers,
      Set<Integer> settled,
      Set<String> endless) {
    for (Stage stage : request.stages()) {
      Optional<NormalForm> form =
          forms.apply(stage).filter(own -> own.ports().stream().allMatch(stage::knows));
      form.ifPresentOrElse(
          own -> noteEnds(stage, own.effects(), channels, false),
          () ->
              Stream.of(false, true)
                  .forEach(
                      writes ->
                          Stream.concat(
                                  channels.ringsOf(stage.kernel(), writes).stream().boxed(),
                                  stage.pipes().values().stream())
                              .forEach(ring -> note(stage, ring, writes, true))));
    }
    writers.forEach(
        (ring, own) ->
            own.forEach(
                (writer, streams) ->
                    readers
                        .getOrDefault(ring, Map.of())
                        .forEach(
                            (reader, too) ->
                                links.add(new Link(ring, writer, reader, streams || too)))));
    if (!allSerial.isEmpty()) {
      hold(
          request.stages().stream().map(Stage::number).collect(Collectors.toSet()),
          ring -> false,
          allSerial);
    }
    for (Stage stage : request.stages()) {
      if (channels.polls(stage.kernel()) && !settled.contains(stage.number())) {
        // Answers from the host depend on its timing, and no depth makes them certain.
        boolean ofHost =
            channels.calls(stage.kernel()).stream()
                .allMatch(call -> call.blocking() || channels.pollsHost(call));
        if (ofHost && stage.shape().equals(Shape.SINGLE)) {
          hostPollers.add(stage.number());
        } else {
          serial.put(stage.number(), "it has a channel call that does not block");
        }
        Set<Integer> own = ofHost ? Set.of() : ringsOf(stage.number());
        hold(
            own.stream().flatMap(this::endsOf).collect(Collectors.toSet()),
            own::contains,
            "'"
                + stage.kernel()
                + "' at the other end of a channel has a call that does not block");
      }
    }
    holdSources(request, channels, forms, endless);
    holdSharers(sharers);
    holdCycles();
    Function<Integer, Collection<Integer>> after =
        neighbours(link -> Stream.of(List.of(link.writer, link.reader)));
    StrongComponents<Integer> cycles =
        new StrongComponents<>(stage -> List.copyOf(after.apply(stage)));
    links.stream()
        .map(Link::writer)
        .filter(stage -> !cycles.cycleOf(stage).isEmpty())
        .forEach(answered::add);
  }

  /** Returns whether what a stage reads may have to wait for what it has sent. */
  boolean isAnswered(Stage stage) {
    return answered.contains(stage.number());
  }

  /**
   * An endless stage that nothing slows down would fill a long ring with what its buffers held
   * before a later write. So it keeps its depths, and so do the endless stages that only it feeds.
   */
  private void holdSources(
      Request request,
      ChannelGraph channels,
      Function<Stage, Optional<NormalForm>> forms,
      Set<String> endless) {
    Set<Integer> unbounded = new HashSet<>();
    Set<Integer> fresh = new HashSet<>();
    List<Stage> open = new ArrayList<>(request.stages());
    open.removeIf(stage -> !endless.contains(stage.kernel()));
    for (int before = -1; before != open.size(); ) {
      before = open.size();
      for (Stage stage : List.copyOf(open)) {
        Optional<List<Effect>> life = forms.apply(stage).map(Network::repeated);
        Set<Integer> awaited =
            life.map(
                    effects ->
                        Effects.all(effects, Effect.Transfer.class).stream()
                            .filter(call -> !call.port().writes() && call.moved() == null)
                            .map(call -> stage.ring(call.port(), channels).orElse(-1)))
                .orElseGet(() -> channels.ringsOf(stage.kernel(), false).stream().boxed())
                .collect(Collectors.toSet());
        if (unbounded.containsAll(awaited)) {
          open.remove(stage);
          Set<Integer> written =
              ringsOf(stage.number()).stream()
                  .filter(ring -> ends(ring, true).contains(stage.number()))
                  .collect(Collectors.toSet());
          unbounded.addAll(written);
          if (!Collections.disjoint(awaited, fresh)
              || life.map(
                      effects ->
                          Effects.storages(effects).stream()
                              .anyMatch(Storage.Argument.class::isInstance))
                  .orElse(stage.status() != Stage.Status.IDLE)) {
            fresh.addAll(written);
          }
        }
      }
    }
    for (int ring : fresh) {
      hold(
          endsOf(ring).toList(),
          own -> own == ring,
          "a kernel that never ends sends from a buffer, and must see each later write to it");
    }
  }

  /**
   * Returns what an endless stage does over and over. An autorun kernel may do so by restarting.
   */
  private static List<Effect> repeated(NormalForm form) {
    List<Effect> loops =
        form.all(Effect.Loop.class).stream()
            .filter(loop -> loop.again().is(1))
            .map(Effect.class::cast)
            .toList();
    return loops.isEmpty() ? form.effects() : loops;
  }

  private void holdCycles() {
    Function<Integer, Collection<Integer>> after =
        neighbours(
            link -> link.streams ? Stream.of(List.of(link.writer, link.reader)) : Stream.empty());
    Function<Integer, Collection<Integer>> before =
        neighbours(
            link -> link.streams ? Stream.of(List.of(link.reader, link.writer)) : Stream.empty());
    Set<Integer> seen = new HashSet<>();
    for (Link link : links) {
      Set<Integer> cycle =
          seen.add(link.writer) ? Graphs.reachable(after.apply(link.writer), after) : Set.of();
      if (cycle.contains(link.writer)) {
        cycle.retainAll(Graphs.reachable(List.of(link.writer), before));
        seen.addAll(cycle);
        hold(cycle, ring -> false, "it stands on a cycle of channels");
      }
    }
  }

  /**
   * A transfer happens once if it is in no loop, or only in the endless loop in which a kernel
   * waits for its next job.
   */
  private void noteEnds(Stage stage, List<Effect> effects, ChannelGraph channels, boolean streams) {
    for (Effect effect : effects) {
      if (effect instanceof Effect.Transfer transfer) {
        stage
            .ring(transfer.port(), channels)
            .ifPresent(
                ring ->
                    note(
                        stage,
                        ring,
                        transfer.port().writes(),
                        streams || !stage.shape().equals(Shape.SINGLE)));
      } else if (effect instanceof Effect.Loop loop) {
        boolean waitsForJobs =
            loop.again().is(1)
                && loop.all(Effect.Loop.class).stream()
                    .anyMatch(inner -> !inner.all(Effect.Transfer.class).isEmpty());
        noteEnds(stage, loop.body(), channels, streams || !waitsForJobs);
      }
    }
  }

  private void note(Stage stage, int ring, boolean writes, boolean streams) {
    (writes ? writers : readers)
        .computeIfAbsent(ring, key -> new HashMap<>())
        .merge(stage.number(), streams, Boolean::logicalOr);
  }

  Set<Integer> ends(int ring, boolean writes) {
    return (writes ? writers : readers).getOrDefault(ring, Map.of()).keySet();
  }

  private Stream<Integer> endsOf(int ring) {
    return Stream.concat(ends(ring, false).stream(), ends(ring, true).stream());
  }

  private Stream<Integer> rings() {
    return Stream.concat(writers.keySet().stream(), readers.keySet().stream()).distinct();
  }

  private Set<Integer> ringsOf(int stage) {
    return rings()
        .filter(ring -> ends(ring, false).contains(stage) || ends(ring, true).contains(stage))
        .collect(Collectors.toSet());
  }

  /** Returns a graph of stages, given the pairs of them that each link stands for. */
  private Function<Integer, Collection<Integer>> neighbours(
      Function<Link, Stream<List<Integer>>> pairs) {
    Map<Integer, Set<Integer>> found = new HashMap<>();
    links.stream()
        .flatMap(pairs)
        .forEach(
            pair -> found.computeIfAbsent(pair.get(0), key -> new HashSet<>()).add(pair.get(1)));
    return stage -> found.getOrDefault(stage, Set.of());
  }

  /**
   * The channels between stages that share memory order their accesses, so all stages on a way from
   * one to another keep their depths.
   */
  private void holdSharers(Set<Integer> sharers) {
    Function<Integer, Collection<Integer>> neighbours =
        neighbours(
            link ->
                link.writer == link.reader
                    ? Stream.empty()
                    : Stream.of(
                        List.of(link.writer, link.reader), List.of(link.reader, link.writer)));
    Set<Integer> between = new HashSet<>(Graphs.reachable(sharers, neighbours));
    for (int cut : List.copyOf(between)) {
      // What hangs on the others by one stage alone is on no such way.
      Set<Integer> beside =
          Graphs.reachable(
              sharers.stream().filter(sharer -> sharer != cut).toList(),
              stage -> stage == cut ? List.of() : neighbours.apply(stage));
      between.removeIf(stage -> stage != cut && !beside.contains(stage));
    }
    hold(
        between,
        ring ->
            Stream.of(false, true)
                .allMatch(writes -> ends(ring, writes).stream().anyMatch(between::contains)),
        "stages share memory that one of them writes");
  }

  /** Makes stages one serial partition, and some rings exact. */
  private void hold(Collection<Integer> stages, Predicate<Integer> exactRings, String reason) {
    Set<Integer> joined =
        stages.stream()
            .map(stage -> partitions.getOrDefault(stage, stage))
            .collect(Collectors.toSet());
    int partition = joined.stream().min(Integer::compare).orElse(0);
    partitions.replaceAll((stage, own) -> joined.contains(own) ? partition : own);
    stages.forEach(
        stage -> {
          partitions.put(stage, partition);
          serial.putIfAbsent(stage, reason);
        });
    rings().filter(exactRings).forEach(exact::add);
  }
}
