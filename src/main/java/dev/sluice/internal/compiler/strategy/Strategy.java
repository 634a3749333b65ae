package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.facts.IdleUnits;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the form of each stage that starts: the first that fits of a fused loop, work-groups,
 * chunks and the serial form. Needs {@link DeepStack}. Thread-safe.
 */
public final class Strategy {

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
  private final SingleForms singles;

  public Strategy(StageForms source, Tuning tuning, Demands demands) {
    this.source = source;
    this.tuning = tuning;
    this.demands = demands;
    singles = new SingleForms(source, tuning, demands.outlastLaunches);
  }

  /** Keeps a kernel serial from now on, as a driver has refused its parallel form. */
  public void refuse(String kernel) {
    singles.refuse(kernel);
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

  private Network network(Request request, Set<Integer> sharers, Set<Integer> settled) {
    return new Network(
        request,
        source.channels,
        this::formOf,
        demands.oneWorkItem,
        sharers,
        settled,
        demands.outlastLaunches);
  }

  /**
   * Stages that poll or share memory keep their channels' depths, unless fusing makes the depths
   * meaningless, or gates can stand in for them.
   */
  public Placement place(Request given) {
    if (given.isPrimer()) {
      return primer(given);
    }
    Request request =
        given.with(
            given.closed() || (given.together() && usesOnlyOwnRings(given)),
            given
                .sharing()
                .without(
                    given.sharing().stages().stream()
                        .filter(stage -> hasNothingToDo(given.stage(stage)))
                        .collect(Collectors.toSet())));
    Sharing sharing = request.sharing();
    boolean isFree =
        demands.oneWorkItem.isEmpty()
            && sharing.isPlain()
            && request.together()
            && request.closed();
    Set<Integer> pollers =
        request.stages().stream()
            .filter(stage -> pollsOnlyWhatWaits(stage, request))
            .map(Stage::number)
            .collect(Collectors.toSet());
    if (isFree && !(sharing.stages().isEmpty() && pollers.isEmpty())) {
      Placement fused = place(request, network(request, Set.of(), pollers), Gates.NONE);
      if (pollers.stream().allMatch(stage -> !fused.sweepsOf(stage).isEmpty())
          && sharing.overlaps().stream().allMatch(overlap -> isInOneStep(overlap, fused))) {
        return fused;
      }
    }
    if (isFree && !sharing.stages().isEmpty()) {
      Network network = network(request, Set.of(), Set.of());
      Optional<Placement> gated =
          OptionalWork.orElse(
                  "order the stages that share a buffer",
                  Position.GENERATED,
                  () ->
                      FlatLoop.within(
                          Position.GENERATED,
                          () -> Gates.of(request, network, source.channels, singles::launched)),
                  Optional.<Gates>empty())
              .map(gates -> place(request, network, gates))
              .filter(
                  placement ->
                      request.stages().stream().allMatch(stage -> suitsGates(stage, placement)))
              .filter(placement -> !leavesChunksBetweenSharers(request, placement));
      if (gated.isPresent()) {
        return gated.get();
      }
    }
    return place(request, network(request, sharing.stages(), Set.of()), Gates.NONE);
  }

  /** No poller runs beside a primer. It gets no forms at all unless it can be a part of a chain. */
  private Placement primer(Request request) {
    Set<Integer> all = request.stages().stream().map(Stage::number).collect(Collectors.toSet());
    Placement placement = place(request, network(request, Set.of(), all), Gates.NONE, false);
    return request.sharing().stages().isEmpty() && placement.hasOnlySweeps()
        ? placement
        : new Placement(Map.of(), Set.of(), Map.of(), Map.of(), Gates.NONE, Optional.empty());
  }

  private boolean hasNothingToDo(Stage stage) {
    return stage.status() == Stage.Status.STARTING
        && !stage.aliased()
        && formOf(stage).filter(form -> Work.possible(form, stage.inputs()).isEmpty()).isPresent();
  }

  /** Returns whether the calls that these launches can reach have their other ends among them. */
  private boolean usesOnlyOwnRings(Request request) {
    Set<Integer> read = new HashSet<>();
    Set<Integer> written = new HashSet<>(request.waiting().keySet());
    for (Stage stage :
        request.stages().stream().filter(own -> own.status() != Stage.Status.IDLE).toList()) {
      Optional<Set<Integer>> reads = rings(stage, false);
      Optional<Set<Integer>> writes = rings(stage, true);
      if (reads.isEmpty() || writes.isEmpty()) {
        return false;
      }
      read.addAll(reads.get());
      written.addAll(writes.get());
    }
    read.addAll(request.waiting().keySet());
    return read.equals(written);
  }

  /** Such a poll has its answers from the start. */
  private boolean pollsOnlyWhatWaits(Stage stage, Request request) {
    return stage.status() == Stage.Status.STARTING
        && source.channels.polls(stage.kernel())
        && formOf(stage)
            .filter(
                form ->
                    form.all(Effect.Transfer.class).stream()
                        .filter(call -> call.moved() != null)
                        .allMatch(
                            poll ->
                                request
                                    .waiting()
                                    .containsKey(
                                        stage.ring(poll.port(), source.channels).orElse(-1))))
            .isPresent();
  }

  /** Fusion has then checked the two stages' accesses as those of one. */
  private static boolean isInOneStep(Sharing.Overlap overlap, Placement placement) {
    List<Sweep> sweeps = placement.sweepsOf(overlap.one().stage());
    return overlap.isWhole()
        && sweeps.size() == 1
        && sweeps.equals(placement.sweepsOf(overlap.other().stage()))
        && List.of(overlap.one().stage(), overlap.other().stage())
            .contains(sweeps.get(0).stages().get(0));
  }

  /**
   * The serial form passes a gate, and a stage that may have to run serially is better off where it
   * can move to the CPU.
   */
  private boolean suitsGates(Stage stage, Placement placement) {
    Placement.Form form = placement.forms().get(stage.number());
    return !placement.gates().sharers().contains(stage.number())
        || (form instanceof Placement.Chunked own
            ? own.stage().guessesNothing(own.weights())
            : !(form instanceof Placement.Serial)
                || (!placement.gates().gated().contains(stage.number()) && isBrief(stage)));
  }

  /**
   * A stage that keeps its state for the next launch keeps its form too. No gates can be set around
   * it then, and between exact rings it would need a round for every few elements.
   */
  private boolean leavesChunksBetweenSharers(Request request, Placement placement) {
    Gates gates = placement.gates();
    return Stream.concat(
            gates.sharers().stream(),
            network(request, gates.meeting(), Set.of()).serial.keySet().stream())
        .map(request::stage)
        .anyMatch(
            stage ->
                placement.forms().get(stage.number()) instanceof Placement.Chunked
                    && demands.outlastLaunches.contains(stage.kernel())
                    && formOf(stage).flatMap(IdleUnits::waitingPort).isEmpty());
  }

  /** For a brief stage, reading the record of its checks would be much of its time. */
  private boolean isSafe(Request request, Stage stage) {
    try {
      return demands.serial.isEmpty()
          && demands.oneWorkItem.isEmpty()
          && !stage.aliased()
          && !request.sharing().stages().contains(stage.number())
          && source.made(stage.kernel(), stage.shape()).isPresent()
          && isBrief(stage)
          && source.isSafe(stage.kernel(), stage.shape(), stage.inputs());
    } catch (Obstacle e) {
      return false;
    }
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

  /** Loops are split into layers only where a chain can run those. */
  private Placement place(Request request, Network network, Gates gates) {
    boolean mayChain =
        request.together()
            && request.closed()
            && request.filled().isEmpty()
            && gates.sharers().isEmpty()
            && request.stages().stream().noneMatch(stage -> stage.status() == Stage.Status.RUNNING);
    Placement placement = place(request, network, gates, mayChain);
    return placement.chain().isEmpty()
            && placement.forms().values().stream()
                .anyMatch(form -> form instanceof Placement.Swept swept && swept.needsChain())
        ? place(request, network, gates, false)
        : placement;
  }

  private Placement place(Request request, Network network, Gates gates, boolean mayChain) {
    Map<Integer, Placement.Form> forms = new TreeMap<>();
    Map<Stage, NormalForm> loops = new LinkedHashMap<>();
    for (Stage stage :
        request.stages().stream().filter(own -> own.status() == Stage.Status.STARTING).toList()) {
      attempt(
              stage,
              () ->
                  singles.withoutLoop(
                      stage,
                      request.closed(),
                      network.isAnswered(stage),
                      network.serial.getOrDefault(stage.number(), demands.serial)))
          .ifPresentOrElse(
              form -> forms.put(stage.number(), form),
              () -> loops.put(stage, singles.launched(stage)));
    }
    Map<Stage, NormalForm> open = new LinkedHashMap<>(loops);
    open.keySet().removeIf(stage -> network.hostPollers.contains(stage.number()));
    FusionChoice fusion =
        new FusionChoice(
            source,
            tuning,
            request,
            network,
            new LinkedHashMap<>(open),
            gates,
            mayChain && request.sharing().stages().isEmpty());
    forms.putAll(fusion.forms);
    open.keySet()
        .removeIf(
            stage ->
                forms.containsKey(stage.number())
                    || request.sharing().stages().contains(stage.number()));
    forms.putAll(
        new RowChoice(
                source,
                tuning,
                stage -> !request.closed() || network.isAnswered(stage) || !gates.gates().isEmpty(),
                fusion.analysis,
                open)
            .forms());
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
                                    singles.chunked(
                                        request,
                                        stage,
                                        form,
                                        isShort.getOrDefault(stage, allShort),
                                        fusion.obstacles.getOrDefault(key, ""))))
                        .orElseThrow()));
    forms.replaceAll(
        (number, form) ->
            form instanceof Placement.Serial && isSafe(request, request.stage(number))
                ? new Placement.Serial(form.reason(), false)
                : form);
    Optional<Chain> chain =
        mayChain ? Chain.of(request, forms.values(), source.channels, tuning) : Optional.empty();
    Map<Integer, Long> vanished = new HashMap<>(fusion.vanished);
    chain.ifPresent(own -> vanished.putAll(own.traffic(request, source.channels)));
    return new Placement(forms, network.exact, network.partitions, vanished, gates, chain);
  }
}
