package dev.sluice.internal.compiler.strategy;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.facts.nest.Timetable;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/**
 * The ways that elements take between starting stages. What it cannot tell is an {@link Obstacle}.
 */
final class Flow {
  /** A ring, and the stages at its ends with their ports. */
  record Hop(int ring, Timetable writer, Port written, Timetable reader, Port read) {}

  private final Request request;
  private final ChannelGraph channels;
  private final Function<Stage, NormalForm> forms;
  private final Map<Integer, Stage> stages = new HashMap<>();
  private final Map<Integer, Timetable> timetables = new HashMap<>();
  private final List<Network.Link> links;

  Flow(Request request, Network network, ChannelGraph channels, Function<Stage, NormalForm> forms) {
    this.request = request;
    this.channels = channels;
    this.forms = forms;
    request.stages().stream()
        .filter(stage -> stage.status() != Stage.Status.IDLE)
        .forEach(stage -> stages.put(stage.number(), stage));
    links =
        network.links.stream()
            .filter(link -> stages.containsKey(link.writer()) && stages.containsKey(link.reader()))
            .toList();
  }

  static Obstacle unknown() {
    return new Obstacle(
        Position.GENERATED, "the counters do not tell the order of the stages' accesses");
  }

  private Stage stage(int number) {
    Stage stage = stages.get(number);
    if (stage == null
        || stage.status() != Stage.Status.STARTING
        || stage.shape().mode() == Shape.Mode.GROUP
        || stage.aliased()) {
      throw unknown();
    }
    return stage;
  }

  /** Returns whether this launch of a stage can touch an argument. */
  boolean uses(Sharing.End end) {
    Stage stage = stage(end.stage());
    NormalForm form = forms.apply(stage);
    List<Effect> effects = Work.possible(form, stage.inputs());
    // A loop that waits for the buffer to change would wait for good if a gate held its writer.
    for (Effect.Loop loop : Effects.all(effects, Effect.Loop.class)) {
      if (loop.all(Effect.Transfer.class).isEmpty()
          && touch(loop.all(MemoryAccess.Load.class), end)
          && InductionVariable.trips(loop, stage.inputs()).isEmpty()) {
        throw unknown();
      }
    }
    return touch(effects, end);
  }

  private static boolean touch(List<? extends Effect> effects, Sharing.End end) {
    return Effects.storages(effects).stream()
        .anyMatch(
            storage ->
                storage instanceof Storage.Argument buffer && buffer.index() == end.parameter());
  }

  Timetable timetable(int number) {
    return timetables.computeIfAbsent(
        number, key -> new Timetable(forms.apply(stage(number)), stage(number).inputs()));
  }

  private List<Integer> readers(int stage) {
    return links.stream().filter(link -> link.writer() == stage).map(Network.Link::reader).toList();
  }

  private Set<Integer> fed(int stage) {
    return Graphs.reachable(readers(stage), this::readers);
  }

  boolean feeds(int from, int to) {
    return fed(from).contains(to);
  }

  /**
   * Returns the hops of all ways from one stage to another, each before those that lead to its
   * writer.
   */
  List<Hop> between(int from, int to) {
    Set<Integer> fed = fed(from);
    List<Network.Link> open =
        new ArrayList<>(
            links.stream()
                .filter(
                    link ->
                        (link.writer() == from || fed.contains(link.writer()))
                            && (link.reader() == to || feeds(link.reader(), to)))
                .toList());
    List<Hop> hops = new ArrayList<>();
    while (!open.isEmpty()) {
      Network.Link last =
          open.stream()
              .filter(link -> open.stream().noneMatch(next -> next.writer() == link.reader()))
              .findFirst()
              .orElseThrow(Flow::unknown);
      open.remove(last);
      if (request.filled().contains(last.ring())
          || links.stream().filter(link -> link.ring() == last.ring()).count() > 1) {
        throw unknown();
      }
      hops.add(
          new Hop(
              last.ring(),
              timetable(last.writer()),
              port(last.writer(), last.ring(), true),
              timetable(last.reader()),
              port(last.reader(), last.ring(), false)));
    }
    return hops;
  }

  private Port port(int number, int ring, boolean writes) {
    Stage stage = requireNonNull(stages.get(number));
    return forms.apply(stage).ports().stream()
        .filter(
            port ->
                port.writes() == writes && stage.ring(port, channels).equals(OptionalInt.of(ring)))
        .findFirst()
        .orElseThrow(Flow::unknown);
  }
}
