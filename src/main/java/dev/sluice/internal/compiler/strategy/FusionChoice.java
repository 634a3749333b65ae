package dev.sluice.internal.compiler.strategy;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.graph.StrongComponents;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.fusion.Fusion;
import dev.sluice.internal.compiler.transform.fusion.Member;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Fuses the starting stages that are flat loops. A stage that only sends, and that reads only from
 * memory or from stages like it, is computed by its readers: so its channels vanish. It starts with
 * all such stages fused, and cuts where a kernel cannot be made or would not pay.
 */
final class FusionChoice {
  /** Why each other stage is no flat loop. */
  final Map<Integer, String> obstacles;

  final Map<Integer, Placement.Form> forms = new HashMap<>();
  final Map<Integer, Long> vanished = new HashMap<>();

  private final StageForms source;
  private final Tuning tuning;
  private final Request request;
  private final Network network;
  final FlatStages analysis;
  private final boolean maySplit;
  private final boolean hasGates;

  /**
   * The stages that touch bytes which another writes, so that their loads cannot be made later or
   * again.
   */
  private final Set<Integer> meeting;

  /** The shared buffers that nobody has looked at yet. */
  private final Set<Sharing.Overlap> overlaps;

  private final Map<Stage, FlatLoop> flats = new LinkedHashMap<>();
  private final Set<Stage> fused = new LinkedHashSet<>();
  private final Map<Set<Stage>, Placement.Swept> made = new HashMap<>();

  FusionChoice(
      StageForms source,
      Tuning tuning,
      Request request,
      Network network,
      Map<Stage, NormalForm> candidates,
      Gates gates,
      boolean maySplit) {
    this.maySplit = maySplit;
    this.source = source;
    this.tuning = tuning;
    this.request = request;
    this.network = network;
    hasGates = !gates.gates().isEmpty();
    meeting = gates.meeting();
    overlaps = gates.sharers().isEmpty() ? request.sharing().overlaps() : Set.of();
    analysis = new FlatStages(source, tuning, request, network, candidates);
    obstacles = analysis.obstacles;
    candidates
        .keySet()
        .forEach(stage -> analysis.of(stage).ifPresent(loop -> flats.put(stage, loop)));
    fused.addAll(flats.keySet());
    while (!settle()) {
      forms.clear();
    }
    for (Stage stage : fused) {
      ports(stage, true)
          .forEach(port -> vanished.put(analysis.ring(stage, port), flat(stage).moved(port)));
    }
  }

  private FlatLoop flat(Stage stage) {
    return requireNonNull(flats.get(stage));
  }

  private List<Port> ports(Stage stage, boolean writes) {
    return flat(stage).traffic.keySet().stream().filter(port -> port.writes() == writes).toList();
  }

  /** Returns the flat loop at the other end of a port, if it moves as many elements. */
  private Optional<FlatStages.End> partner(Stage stage, Port port) {
    return analysis
        .partner(stage, port)
        .filter(
            other ->
                flats.containsKey(other.stage())
                    && !analysis.streaming.contains(stage)
                    && !analysis.streaming.contains(other.stage())
                    && flat(other.stage()).traffic.containsKey(other.port())
                    && flat(other.stage()).moved(other.port()) == flat(stage).moved(port));
  }

  private List<Stage> feeders(Stage stage) {
    return ports(stage, false).stream()
        .flatMap(port -> partner(stage, port).stream())
        .map(FlatStages.End::stage)
        .filter(fused::contains)
        .distinct()
        .toList();
  }

  private boolean isWaiting(Stage stage, Port port) {
    return flat(stage).moved(port)
        <= request.waiting().getOrDefault(analysis.ring(stage, port), -1L);
  }

  private boolean canFuse(Stage stage) {
    return !meeting.contains(stage.number())
        && flat(stage).onlySends()
        && !ports(stage, true).isEmpty()
        && ports(stage, true).stream().allMatch(port -> partner(stage, port).isPresent())
        && ports(stage, false).stream()
            .allMatch(
                port ->
                    isWaiting(stage, port)
                        || partner(stage, port)
                            .filter(writer -> fused.contains(writer.stage()))
                            .isPresent());
  }

  private boolean isEndless(Stage stage) {
    return flat(stage).nest.loops.stream().anyMatch(scope -> scope.loop().again().is(1));
  }

  private void giveUp(Stage stage, String why) {
    flats.remove(stage);
    obstacles.put(stage.number(), why);
  }

  /**
   * Makes the kernels. Returns false if it has had to give up something, and must be called again.
   */
  private boolean settle() {
    if (fused.removeIf(stage -> !flats.containsKey(stage) || !canFuse(stage))
        || fused.removeAll(waitingForThemselves())) {
      return false;
    }
    List<Stage> drivers = flats.keySet().stream().filter(stage -> !fused.contains(stage)).toList();
    List<Stage> endless =
        drivers.stream()
            .filter(stage -> isEndless(stage) && !analysis.streaming.contains(stage))
            .toList();
    endless.forEach(stage -> giveUp(stage, "it never ends, and cannot be fused into its readers"));
    Set<Stage> computed = new HashSet<>();
    for (Stage driver : endless.isEmpty() ? drivers : List.<Stage>of()) {
      Set<Stage> members = Graphs.reachable(List.of(driver), this::feeders);
      // Only one kernel can take the elements that wait in a ring.
      List<Stage> twice =
          members.stream()
              .filter(
                  stage ->
                      !computed.add(stage)
                          && ports(stage, false).stream().anyMatch(port -> isWaiting(stage, port)))
              .toList();
      if (fused.removeAll(twice) || !make(driver, members)) {
        return false;
      }
    }
    // Stages that only feed each other have nobody to compute them.
    return endless.isEmpty() && !fused.retainAll(computed);
  }

  /**
   * Returns the fused stages in which an effect may have to wait for itself, through other stages.
   */
  private Set<Stage> waitingForThemselves() {
    Map<List<Object>, List<List<Object>>> awaited = new HashMap<>();
    for (Stage stage : fused) {
      List<List<Object>> before = List.of();
      for (Site site : flat(stage).nest.sites) {
        if (site.effect() instanceof Effect.Transfer call) {
          List<Object> part = List.of(stage, site.outermost());
          List<List<Object>> own = awaited.computeIfAbsent(part, key -> new ArrayList<>());
          before.stream().filter(earlier -> !earlier.equals(part)).forEach(own::add);
          before = List.of(part);
          partner(stage, call.port())
              .filter(any -> !call.port().writes())
              .ifPresent(
                  writer ->
                      flat(writer.stage())
                          .traffic(writer.port())
                          .sites
                          .forEach(write -> own.add(List.of(writer.stage(), write.outermost()))));
        }
      }
    }
    StrongComponents<List<Object>> cycles =
        new StrongComponents<>(part -> awaited.getOrDefault(part, List.of()));
    return awaited.keySet().stream()
        .filter(part -> !cycles.cycleOf(part).isEmpty())
        .map(part -> (Stage) part.get(0))
        .collect(Collectors.toSet());
  }

  private boolean make(Stage driver, Set<Stage> members) {
    try {
      Placement.Swept swept =
          made.computeIfAbsent(
              members, key -> analysis.attempt(driver, () -> swept(driver, members)));
      members.forEach(stage -> forms.put(stage.number(), new Placement.Fused(swept.reason())));
      forms.put(driver.number(), swept);
      return true;
    } catch (Obstacle e) {
      // Feeders with state are the likelier cause.
      List<Stage> feeders = feeders(driver);
      List<Stage> deep =
          feeders.stream()
              .filter(stage -> !feeders(stage).isEmpty() || flat(stage).hasState())
              .toList();
      if (!fused.removeAll(deep.isEmpty() ? feeders : deep)) {
        giveUp(driver, String.valueOf(e.getMessage()));
      }
      feeders.stream()
          .filter(this::isEndless)
          .forEach(stage -> giveUp(stage, String.valueOf(e.getMessage())));
      return false;
    }
  }

  private Placement.Swept swept(Stage driver, Set<Stage> stages) {
    FlatLoop loop = flat(driver);
    Position at = loop.form.kernel().at();
    Steps all = new Steps(loop, source.reorders);
    Steps steps =
        request.sharing().stages().contains(driver.number()) ? all : all.withoutDeadStores();
    // A gate holds a stream back until the stages after it have passed some of it on.
    boolean isAwaited =
        !request.closed()
            || network.isAnswered(driver)
            || (hasGates && !meeting.contains(driver.number()));
    if (isAwaited && !steps.readsFirst(effect -> effect instanceof Effect.Transfer)) {
      throw new Obstacle(
          at,
          (request.closed() ? "another stage" : "the host")
              + " may wait for a part of an iteration");
    }
    if (steps.scope.entry == null
        && !request.isPrimer()
        && (stages.size() == 1 || !request.closed())) {
      throw new Obstacle(at, "it stores and sends nothing in a loop");
    }
    if (stages.size() > 1
        && stages.stream().noneMatch(this::isEndless)
        && tuning.areTooFew(
            steps.count(), stages.stream().mapToDouble(stage -> flat(stage).work()).sum())) {
      throw new Obstacle(at, "too few of its iterations are independent");
    }
    List<Fusion> loops =
        new KernelChoice(
                source.passes,
                tuning,
                maySplit,
                !isAwaited && !meeting.contains(driver.number()),
                request.isPrimer())
            .of(new Fusion.Plan(member(driver, stages), steps, aliases(driver)));
    if (meeting.contains(driver.number()) && !loops.get(0).keepsPace()) {
      throw new Obstacle(at, "it keeps values from a buffer that another stage writes");
    }
    String names =
        stages.stream()
            .sorted(Comparator.comparingInt(Stage::number))
            .map(Stage::kernel)
            .distinct()
            .collect(Collectors.joining(" + "));
    List<Sweep> sweeps = loops.stream().map(fusion -> source.passes.spread(fusion.loop)).toList();
    boolean streams = analysis.streaming.contains(driver);
    if (streams && (sweeps.size() > 1 || !sweeps.get(0).isUniform(tuning.endlessSteps()))) {
      throw new Obstacle(at, "it never ends, and its iterations are not all alike");
    }
    return new Placement.Swept(
        sweeps.stream()
            .map(
                sweep ->
                    new Placement.Part(sweep, source.passes.program(sweep.kernels(), loop.form)))
            .toList(),
        "its iterations are independent"
            + (stages.size() == 1 ? "" : ", and " + names + " are fused into one kernel")
            + (loops.size() == 1
                ? ""
                : ", after " + (loops.size() - 1) + " that compute what it keeps"),
        streams);
  }

  private Member member(Stage driver, Set<Stage> stages) {
    Map<Stage, Member> members = new HashMap<>();
    stages.forEach(
        stage ->
            members.put(stage, new Member(stage.number(), flat(stage), new LinkedHashMap<>())));
    members.forEach(
        (stage, member) ->
            ports(stage, false)
                .forEach(
                    port ->
                        partner(stage, port)
                            .filter(writer -> fused.contains(writer.stage()))
                            .ifPresent(
                                writer ->
                                    member
                                        .feeds()
                                        .put(
                                            port,
                                            new Member.End(
                                                requireNonNull(members.get(writer.stage())),
                                                writer.port())))));
    return requireNonNull(members.get(driver));
  }

  private List<Fusion.Alias> aliases(Stage driver) {
    return overlaps.stream()
        .flatMap(overlap -> Stream.of(overlap, overlap.reversed()))
        .filter(overlap -> overlap.one().stage() == driver.number() && overlap.isWhole())
        .map(
            overlap ->
                new Fusion.Alias(
                    overlap.other().stage(),
                    overlap.other().parameter(),
                    overlap.one().parameter()))
        .toList();
  }
}
