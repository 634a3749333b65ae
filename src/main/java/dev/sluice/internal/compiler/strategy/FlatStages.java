package dev.sluice.internal.compiler.strategy;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.facts.FiniteMemory;
import dev.sluice.internal.compiler.facts.IdleUnits;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Restart;
import dev.sluice.internal.compiler.facts.nest.Streams;
import dev.sluice.internal.compiler.facts.nest.Traffic;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The starting stages as flat loops. Where a pipeline has its channels to itself, each is told what
 * its writers will send. Not thread-safe.
 */
final class FlatStages {
  /** Why each other stage is none. */
  final Map<Integer, String> obstacles = new HashMap<>();

  /** A stage's end of a ring. */
  record End(Stage stage, Port port) {}

  /** The endless stages of a live stream that are taken for long loops. */
  final Set<Stage> streaming = new HashSet<>();

  private final Tuning tuning;
  private final StageForms source;
  private final Request request;
  private final Network network;
  private final Map<Stage, NormalForm> forms;
  private final Map<Integer, Stage> stages = new HashMap<>();
  private final Map<Stage, Optional<FlatLoop>> loops = new HashMap<>();

  FlatStages(
      StageForms source,
      Tuning tuning,
      Request request,
      Network network,
      Map<Stage, NormalForm> forms) {
    this.tuning = tuning;
    this.source = source;
    this.request = request;
    this.network = network;
    this.forms = forms;
    request.stages().forEach(stage -> stages.put(stage.number(), stage));
  }

  /** A stage that is asked for while it is being worked out is none. */
  Optional<FlatLoop> of(Stage stage) {
    NormalForm form = forms.get(stage);
    if (form != null && loops.putIfAbsent(stage, Optional.empty()) == null) {
      try {
        loops.put(stage, Optional.of(attempt(stage, () -> flatten(stage, form))));
      } catch (Obstacle e) {
        obstacles.put(stage.number(), String.valueOf(e.getMessage()));
      }
    }
    return loops.getOrDefault(stage, Optional.empty());
  }

  /** Does some of the work of fusing a stage. */
  <T> T attempt(Stage stage, Supplier<T> work) {
    Position at = source.kernel(stage.kernel()).at();
    return OptionalWork.attempt(
        "fuse '" + stage.kernel() + "'", at, () -> FlatLoop.within(at, work));
  }

  int ring(Stage stage, Port port) {
    return stage.ring(port, source.channels).orElse(-1);
  }

  /**
   * Returns the stage at the other end of a port's ring, if the two have that to themselves and
   * agree on its type. The ends of a pipe may not, and then share only the bytes of its packets.
   */
  Optional<End> partner(Stage stage, Port port) {
    int ring = ring(stage, port);
    List<Stage> others = active(ring, !port.writes());
    if (!request.together()
        || request.filled().contains(ring)
        || others.size() != 1
        || active(ring, port.writes()).size() != 1) {
      return Optional.empty();
    }
    Stage other = others.get(0);
    return Optional.ofNullable(forms.get(other)).stream()
        .flatMap(form -> form.ports().stream())
        .filter(own -> own.writes() != port.writes() && ring(other, own) == ring)
        .filter(
            own ->
                Types.same(ChannelCall.element(own.channel()), ChannelCall.element(port.channel())))
        .map(own -> new End(other, own))
        .findFirst();
  }

  private List<Stage> active(int ring, boolean writes) {
    return network.ends(ring, writes).stream()
        .map(number -> requireNonNull(stages.get(number)))
        .filter(stage -> stage.status() != Stage.Status.IDLE)
        .toList();
  }

  private boolean repeats(Stage stage, Port port, long offset, Set<Stage> readers) {
    return network.ends(ring(stage, port), true).size() == 1
        && !readers.contains(stage)
        && partner(stage, port)
            .filter(
                writer ->
                    Restart.repeats(
                        requireNonNull(forms.get(writer.stage)),
                        writer.port,
                        offset,
                        (read, at) ->
                            repeats(
                                writer.stage,
                                read,
                                at,
                                Set.copyOf(
                                    Generated.concat(List.copyOf(readers), List.of(stage))))))
            .isPresent();
  }

  /** Its state then lies in its rings, from which no other kernel may take elements. */
  private boolean canStream(Stage stage, NormalForm form) {
    return request.ends() != Request.HostEnds.NONE
        && !tuning.prefersOneCommand(request)
        && !request.closed()
        && !network.isAnswered(stage)
        && stage.shape().equals(Shape.SINGLE)
        && form.ports().stream()
            .allMatch(port -> network.ends(ring(stage, port), port.writes()).size() == 1)
        && !mayLeaveInput(form)
        && Restart.endlessLoop(form)
            .filter(
                loop -> FiniteMemory.of(loop).orElse(Long.MAX_VALUE) < tuning.endlessSteps() / 4)
            .isPresent();
  }

  /**
   * A fused loop takes the elements of an iteration only when all are there. Other arguments start
   * a kernel anew, and it must not then find those that its last, unfinished iteration has read.
   */
  private static boolean mayLeaveInput(NormalForm form) {
    return form.kernel().parameters().stream().anyMatch(own -> !own.name().startsWith("sluice_"))
        && form.all(Effect.Transfer.class).stream().filter(call -> !call.port().writes()).count()
            > 1;
  }

  private FlatLoop flatten(Stage stage, NormalForm form) {
    if (canStream(stage, form)) {
      streaming.add(stage);
      return new FlatLoop(
          form, stage.inputs(), Streams.UNKNOWN, loop -> OptionalLong.of(tuning.endlessSteps()));
    }
    Position at = form.kernel().at();
    Optional<Effect.Loop> life = Restart.endlessLoop(form);
    boolean keepsState = life.filter(IdleUnits::keepsState).isPresent();
    Arrivals arrivals = new Arrivals(stage, keepsState);
    FlatLoop loop =
        new FlatLoop(
            form,
            stage.inputs(),
            arrivals,
            endless ->
                life.flatMap(IdleUnits::firstRead)
                    .filter(
                        any ->
                            form.all(Effect.Loop.class).stream()
                                    .filter(own -> own.again().is(1))
                                    .count()
                                == 1)
                    .map(arrivals::length)
                    .orElse(OptionalLong.empty()));
    arrivals.reader = loop;
    if (loop.traffic.keySet().stream().anyMatch(port -> ring(stage, port) < 0)) {
      throw new Obstacle(at, "an index is outside its array of channels");
    }
    if (!arrivals.trusted.stream().allMatch(arrivals::suffices)) {
      throw new Obstacle(at, "it reads more than this launch sends");
    }
    // The polls of a later launch may have other answers, and then need the state.
    if (keepsState && (source.channels.polls(stage.kernel()) || !Restart.changesNothing(loop))) {
      throw new Obstacle(at, "it keeps its state from launch to launch");
    }
    return loop;
  }

  /** What one stage will read. */
  private final class Arrivals implements Streams {
    private final Stage stage;
    private final boolean keepsState;
    private final Set<Port> trusted = new HashSet<>();
    private @Nullable FlatLoop reader;

    Arrivals(Stage stage, boolean keepsState) {
      this.stage = stage;
      this.keepsState = keepsState;
    }

    private Optional<Traffic> sent(Port port) {
      return partner(stage, port)
          .filter(any -> request.closed())
          .flatMap(writer -> of(writer.stage).map(loop -> loop.traffic.get(writer.port)));
    }

    private boolean suffices(Port port) {
      return reader == null || reader.moved(port) <= length(port).orElse(0);
    }

    @Override
    public OptionalLong length(Port port) {
      return sent(port).stream().mapToLong(Traffic::total).findFirst();
    }

    @Override
    public Optional<Series> control(Port port, long offset) {
      Optional<Series> control =
          sent(port)
              .filter(
                  any -> suffices(port) && (!keepsState || repeats(stage, port, offset, Set.of())))
              .flatMap(traffic -> traffic.control(offset));
      control.ifPresent(any -> trusted.add(port));
      return control;
    }

    @Override
    public OptionalLong waiting(Port port) {
      Long count = request.waiting().get(ring(stage, port));
      return count == null || port.writes() ? OptionalLong.empty() : OptionalLong.of(count);
    }
  }
}
