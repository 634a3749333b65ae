package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.facts.IdleUnits;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.compiler.transform.sweep.WorkGroups;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Chooses the form of each stage that starts: the first that fits of a fused loop, work-groups,
 * chunks and the serial form. Needs {@link DeepStack}. Thread-safe.
 */
public final class Strategy {
  /**
   * Each compute unit that runs in chunks has launches of its own, which this many do not repay.
   */
  private static final int MOST_UNITS = 256;

  private static final long TINY = 256;
  private static final long BRIEF = 1 << 14;

  /**
   * What the user or the runtime asks of all stages.
   *
   * @param oneWorkItem why they take turns in one work-item, or is empty
   * @param serial why each is serial, or is empty
   * @param outlastLaunches the kernels that never end
   */
  public record Demands(String oneWorkItem, String serial, Set<String> outlastLaunches) {}

  private final StageForms source;
  private final Tuning tuning;
  private final Demands demands;
  private final Map<NormalForm, ChunkedStage> chunked = new ConcurrentHashMap<>();
  private final Set<String> unbuildable = ConcurrentHashMap.newKeySet();

  public Strategy(StageForms source, Tuning tuning, Demands demands) {
    this.source = source;
    this.tuning = tuning;
    this.demands = demands;
  }

  /** Keeps a kernel serial from now on, as a driver has refused its parallel form. */
  public void refuse(String kernel) {
    unbuildable.add(kernel);
  }

  private Optional<NormalForm> formOf(Stage stage) {
    try {
      return stage.status() == Stage.Status.IDLE
              && source.unit.reaches(source.kernel(stage.kernel()), VirtualItems::isQuestion)
          ? Optional.empty()
          : Optional.of(source.form(stage.kernel(), stage.shape()));
    } catch (Obstacle e) {
      return Optional.empty();
    }
  }

  /**
   * Returns the rings that one stage or compute unit writes or reads, if its code tells exactly.
   */
  public Optional<Set<Integer>> rings(Stage stage, boolean writes) {
    Ranges ranges = new Ranges(stage.inputs());
    return formOf(stage)
        .filter(form -> form.ports().stream().allMatch(stage::knows))
        .map(
            form ->
                form.all(Effect.Transfer.class).stream()
                    .filter(
                        call -> call.port().writes() == writes && !ranges.of(call.guard()).is(0))
                    .flatMap(call -> stage.ring(call.port(), source.channels).stream().boxed())
                    .collect(Collectors.toSet()));
  }

  private Network network(Request request, Set<Integer> sharers) {
    return new Network(request, source.channels, this::formOf, demands.oneWorkItem, sharers);
  }

  /** Stages that share memory keep their channels' depths, unless gates can stand in for those. */
  public Placement place(Request request) {
    Sharing sharing = request.sharing();
    if (!sharing.stages().isEmpty()
        && demands.oneWorkItem.isEmpty()
        && sharing.isPlain()
        && request.together()
        && request.closed()) {
      Network network = network(request, Set.of());
      Optional<Placement> gated =
          OptionalWork.orElse(
                  "order the stages that share a buffer",
                  Position.GENERATED,
                  () -> Gates.of(request, network, source.channels, this::launched),
                  Optional.<Gates>empty())
              .map(gates -> place(request, network, gates))
              .filter(
                  placement ->
                      request.stages().stream().allMatch(stage -> suitsGates(stage, placement)));
      if (gated.isPresent()) {
        return gated.get();
      }
    }
    return place(request, network(request, sharing.stages()), Gates.NONE);
  }

  /**
   * The serial form passes a gate, and a stage that may have to crawl is better off where it can
   * move to the CPU.
   */
  private boolean suitsGates(Stage stage, Placement placement) {
    Placement.Form form = placement.forms().get(stage.number());
    return !placement.gates().sharers().contains(stage.number())
        || (form instanceof Placement.Chunked own
            ? own.stage().guessesNothing(own.weights())
            : !(form instanceof Placement.Serial)
                || (!placement.gates().gated().contains(stage.number()) && isBrief(stage)));
  }

  private boolean isBrief(Stage stage) {
    return formOf(stage)
        .filter(
            form ->
                Work.iterations(form.effects(), stage.inputs())
                        .orElse(form.all(Effect.Loop.class).isEmpty() ? 0 : BRIEF)
                    < BRIEF)
        .isPresent();
  }

  /** Returns the form that some work gives, or the serial one if that meets an obstacle. */
  private Optional<Placement.Form> attempt(Stage stage, Supplier<Optional<Placement.Form>> work) {
    try {
      return OptionalWork.attempt(
          "run '" + stage.kernel() + "' in parallel", source.kernel(stage.kernel()).at(), work);
    } catch (Obstacle e) {
      return Optional.of(new Placement.Serial(String.valueOf(e.getMessage())));
    }
  }

  private Placement place(Request request, Network network, Gates gates) {
    Map<Integer, Placement.Form> forms = new HashMap<>();
    Map<Stage, NormalForm> loops = new LinkedHashMap<>();
    for (Stage stage :
        request.stages().stream().filter(own -> own.status() == Stage.Status.STARTING).toList()) {
      attempt(
              stage,
              () ->
                  withoutLoop(
                      stage,
                      request.closed(),
                      network.serial.getOrDefault(stage.number(), demands.serial)))
          .ifPresentOrElse(
              form -> forms.put(stage.number(), form), () -> loops.put(stage, launched(stage)));
    }
    FusionChoice fusion = new FusionChoice(source, request, network, loops, gates.meeting());
    forms.putAll(fusion.forms);
    Map<Stage, Boolean> isShort = new HashMap<>();
    loops.forEach(
        (stage, form) ->
            Work.iterations(form.effects(), stage.inputs())
                .ifPresent(
                    ticks ->
                        isShort.put(
                            stage,
                            ticks
                                < tuning.fewestTicks(
                                    Value.closure(Effects.uses(form.effects())).size()))));
    boolean allShort = request.closed() && !isShort.isEmpty() && !isShort.containsValue(false);
    loops.forEach(
        (stage, form) ->
            forms.computeIfAbsent(
                stage.number(),
                key ->
                    attempt(
                            stage,
                            () ->
                                Optional.of(
                                    chunked(
                                        stage,
                                        form,
                                        isShort.getOrDefault(stage, allShort),
                                        fusion.obstacles.getOrDefault(key, ""))))
                        .orElseThrow()));
    return new Placement(forms, network.exact, network.partitions, fusion.vanished, gates);
  }

  /** Returns a stage's form, unless it is one work-item's loop that may be fused or cut. */
  private Optional<Placement.Form> withoutLoop(Stage stage, boolean closed, String demanded) {
    String reason =
        !demanded.isEmpty()
            ? demanded
            : stage.aliased()
                ? "two of its parameters share a buffer that it writes"
                : unbuildable.contains(stage.kernel())
                    ? "its parallel form does not build"
                    : isTiny(stage, closed)
                        ? "its stream is too short to be worth a kernel of its own"
                        : "";
    if (!reason.isEmpty()) {
      return Optional.of(new Placement.Serial(reason));
    }
    NormalForm form = launched(stage);
    return stage.shape().mode() == Shape.Mode.GROUP
        ? Optional.of(groups(stage, form, closed))
        : Optional.empty();
  }

  /**
   * A whole pipeline of loops is left to fuse however short it is, as it then needs no scheduler.
   */
  private boolean isTiny(Stage stage, boolean closed) {
    NormalForm form = source.form(stage.kernel(), stage.shape());
    long items = stage.shape().mode() == Shape.Mode.GROUP ? stage.inputs().items() : 1;
    long iterations =
        Work.iterations(form.effects(), stage.inputs())
            .orElse(items > 1 && form.all(Effect.Loop.class).isEmpty() ? 1 : TINY);
    return !tuning.isEager()
        && (!closed || !stage.shape().equals(Shape.SINGLE))
        && iterations < TINY
        && items * iterations < TINY;
  }

  /** Returns a stage's form for its launch, if each of its ports is a ring of its own. */
  private NormalForm launched(Stage stage) {
    NormalForm form = source.formFor(stage.kernel(), stage.shape(), stage.inputs());
    List<List<Object>> ends =
        form.ports().stream()
            .flatMap(
                port ->
                    stage.ring(port, source.channels).stream()
                        .mapToObj(ring -> List.<Object>of(ring, port.writes())))
            .toList();
    if (!form.ports().stream().allMatch(stage::knows) || Set.copyOf(ends).size() < ends.size()) {
      throw new Obstacle(form.kernel().at(), "it may reach one channel by two indexes");
    }
    return form;
  }

  private Placement.Form groups(Stage stage, NormalForm form, boolean closed) {
    long items = stage.shape().groupItems();
    if (items > tuning.device().groupItems()
        || IntStream.range(0, 3)
            .anyMatch(d -> stage.inputs().size().get(d) % stage.shape().group().get(d) != 0)) {
      throw new Obstacle(
          form.kernel().at(), "the device cannot run its work-groups of " + items + " work-items");
    }
    Sweep sweep = source.passes.workGroups(stage.number(), form, stage.inputs());
    if ((!closed && !WorkGroups.readsFirst(form))
        || sweep.rings().stream()
            .anyMatch(ring -> stage.ring(ring.port(), source.channels).isEmpty())) {
      throw new Obstacle(form.kernel().at(), "the host may wait for a part of a work-group");
    }
    return new Placement.Swept(
        sweep, source.passes.program(sweep.kernels(), form), "its work-groups run side by side");
  }

  /** A stage that outlives the launch starts in the serial form only if it can leave that again. */
  private Placement.Form chunked(Stage stage, NormalForm form, boolean isShort, String notFlat) {
    if (isShort
        && (!demands.outlastLaunches.contains(stage.kernel())
            || IdleUnits.waitingPort(form).isPresent())) {
      return new Placement.Serial(
          "its stream is too short for chunks" + (notFlat.isEmpty() ? "" : ", and " + notFlat));
    }
    if (ChannelGraph.computeUnits(form.kernel()).stream().reduce(1L, (a, b) -> a * b)
        > MOST_UNITS) {
      return new Placement.Serial("it has more than " + MOST_UNITS + " compute units");
    }
    ChunkedStage own = chunked.computeIfAbsent(form, key -> new ChunkedStage(form, source.passes));
    return new Placement.Chunked(
        own,
        own.weights(stage.inputs(), tuning),
        "it is tried in chunks" + (notFlat.isEmpty() ? "" : ", as " + notFlat));
  }
}
