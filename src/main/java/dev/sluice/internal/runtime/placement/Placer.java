package dev.sluice.internal.runtime.placement;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.emit.Sweep;
import dev.sluice.internal.compiler.group.WorkGroups;
import dev.sluice.internal.compiler.ir.Bounds;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.parallel.ParallelStages;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.runtime.form.StageKernels;
import dev.sluice.internal.runtime.form.SweepLaunch;
import dev.sluice.internal.runtime.form.Tuning;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.ring.Side;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the forms of stages, and has their kernels built. It keeps its latest placements.
 * Thread-safe.
 */
public final class Placer {
  private static final int MOST_KEPT = 256;

  /**
   * Each compute unit that runs in chunks has launches of its own, which this many do not repay.
   */
  private static final int MOST_UNITS = 256;

  private static final long TINY = 256;
  private static final long BRIEF = 1 << 14;

  private final BuiltProgram built;
  private final ParallelStages source;
  private final Topology topology;
  private final Side side;
  private final Executor threads;
  private final Map<String, Boolean> needsGroups = new ConcurrentHashMap<>();
  private final Map<Graph, StageKernels> kernels = new ConcurrentHashMap<>();
  private final Set<String> unbuildable = ConcurrentHashMap.newKeySet();

  /** Guarded by itself. */
  private final Map<Request, CompletableFuture<Ready>> placed =
      new LinkedHashMap<>(16, 0.75f, true);

  /** A placement whose kernels are built, with the launch of each stage that is a sweep. */
  public record Ready(Placement placement, Map<Integer, SweepLaunch> sweeps) {}

  public Placer(BuiltProgram built, Topology topology, Side side, Executor threads) {
    this.built = built;
    this.topology = topology;
    this.side = side;
    this.threads = threads;
    source = built.lowered().parallel();
  }

  public ChannelGraph channels() {
    return source.channels;
  }

  public Stage stage(
      int number, String kernel, List<Long> unit, Stage.Status status, @Nullable Launch launch) {
    return Stage.of(
        number,
        source.kernel(kernel),
        unit,
        status,
        launch,
        launch != null
            && launch.range().groupItems() > 1
            && needsGroups.computeIfAbsent(
                kernel, name -> DeepStack.call(() -> source.needsGroups(name))));
  }

  /** Places stages and builds their kernels, on other threads unless that has been done. */
  public CompletableFuture<Ready> ready(Request request) {
    synchronized (placed) {
      if (placed.size() > MOST_KEPT) {
        placed.remove(placed.keySet().iterator().next());
      }
      return placed.computeIfAbsent(request, this::build);
    }
  }

  private CompletableFuture<Ready> build(Request request) {
    return CompletableFuture.supplyAsync(() -> place(request), threads)
        .thenCompose(
            placement -> {
              Map<Stage, CompletableFuture<Optional<DeviceProgram>>> programs = new HashMap<>();
              for (Stage stage : request.stages()) {
                Placement.Form form = placement.forms().get(stage.number());
                if (form instanceof Placement.Swept swept) {
                  programs.put(
                      stage,
                      side.builds.of(
                          swept.sweep().text(),
                          () ->
                              source.headers.before(swept.sweep().effects())
                                  + swept.sweep().text()));
                } else if (form instanceof Placement.Chunked chunked) {
                  programs.put(stage, chunked.kernels().stepper(side));
                }
              }
              return CompletableFuture.allOf(programs.values().toArray(CompletableFuture<?>[]::new))
                  .thenCompose(
                      done -> {
                        List<String> refused =
                            programs.entrySet().stream()
                                .filter(
                                    entry ->
                                        entry.getValue().join().isEmpty()
                                            || isTooWide(
                                                placement,
                                                entry.getKey(),
                                                entry.getValue().join().get()))
                                .map(entry -> entry.getKey().kernel())
                                .toList();
                        unbuildable.addAll(refused);
                        return refused.isEmpty()
                            ? CompletableFuture.completedFuture(
                                withKernels(placement).orElseThrow())
                            : build(request);
                      });
            });
  }

  private static boolean isTooWide(Placement placement, Stage stage, DeviceProgram program) {
    return placement.forms().get(stage.number()) instanceof Placement.Swept swept
        && swept.sweep().groupItems() > program.kernel(Sweep.KERNEL).maxGroupSize();
  }

  /** Returns a placement with the kernels of its sweeps, if they have been built. */
  public Optional<Ready> withKernels(Placement placement) {
    Map<Integer, SweepLaunch> sweeps = new HashMap<>();
    for (Map.Entry<Integer, Placement.Form> form : placement.forms().entrySet()) {
      if (form.getValue() instanceof Placement.Swept swept) {
        Optional<DeviceProgram> program = side.builds.ready(swept.sweep().text());
        if (program.isEmpty()) {
          return Optional.empty();
        }
        sweeps.put(form.getKey(), new SweepLaunch(swept.sweep(), program.get(), side));
      }
    }
    return Optional.of(new Ready(placement, sweeps));
  }

  /** Returns at once what {@link #ready} would give, if that needs no build. */
  public Optional<Ready> readyNow(Request request) {
    synchronized (placed) {
      CompletableFuture<Ready> known = placed.get(request);
      if (known != null) {
        return known.isCompletedExceptionally()
            ? Optional.empty()
            : Optional.ofNullable(known.getNow(null));
      }
    }
    Optional<Ready> ready =
        withKernels(place(request))
            .filter(
                own ->
                    own.placement.forms().values().stream()
                        .noneMatch(Placement.Chunked.class::isInstance));
    ready.ifPresent(
        own -> {
          synchronized (placed) {
            placed.putIfAbsent(request, CompletableFuture.completedFuture(own));
          }
        });
    return ready;
  }

  /** Completes when nothing is being placed or built. */
  public CompletableFuture<?> idle() {
    synchronized (placed) {
      return CompletableFuture.allOf(placed.values().toArray(CompletableFuture<?>[]::new))
          .exceptionally(failure -> null);
    }
  }

  /** Places stages, and builds nothing. */
  public Placement place(Request request) {
    return DeepStack.call(() -> decide(request));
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
    Bounds bounds = new Bounds(stage.inputs());
    return DeepStack.call(() -> formOf(stage))
        .filter(form -> form.ports().stream().allMatch(stage::knows))
        .map(
            form ->
                form.all(Effect.Transfer.class).stream()
                    .filter(
                        call -> call.port().writes() == writes && !bounds.of(call.guard()).is(0))
                    .flatMap(call -> stage.ring(call.port(), source.channels).stream().boxed())
                    .collect(Collectors.toSet()));
  }

  /** Returns why all stages take turns in one work-item, or nothing. */
  private String allSerial() {
    return built.options().exactDepth()
        ? "channels hold their exact depth"
        : built.options().workbench() ? "it runs on a workbench" : "";
  }

  private Network network(Request request, Set<Integer> sharers) {
    return new Network(request, topology, source.channels, this::formOf, allSerial(), sharers);
  }

  /** Stages that share memory keep their channels' depths, unless gates can stand in for those. */
  private Placement decide(Request request) {
    Sharing sharing = request.sharing();
    if (!sharing.stages().isEmpty()
        && allSerial().isEmpty()
        && sharing.isPlain()
        && request.together()
        && request.closed()) {
      Network network = network(request, Set.of());
      Optional<Placement> gated =
          Gates.of(request, network, source.channels, this::checked)
              .map(gates -> decide(request, network, gates))
              .filter(
                  placement ->
                      request.stages().stream().allMatch(stage -> suitsGates(stage, placement)));
      if (gated.isPresent()) {
        return gated.get();
      }
    }
    return decide(request, network(request, sharing.stages()), Gates.NONE);
  }

  /**
   * The serial form passes a gate, and a stage that may have to crawl is better off where it can
   * move to the CPU.
   */
  private boolean suitsGates(Stage stage, Placement placement) {
    Placement.Form form = placement.forms().get(stage.number());
    return !placement.gates().sharers().contains(stage.number())
        || (form instanceof Placement.Chunked chunked
            ? chunked.kernels().guessesNothing(chunked.weights())
            : !(form instanceof Placement.Serial)
                || (!placement.gates().gated().contains(stage.number()) && isBrief(stage)));
  }

  private boolean isBrief(Stage stage) {
    return formOf(stage)
        .filter(
            form ->
                form.iterations(form.effects(), stage.inputs())
                        .orElse(form.all(Effect.Loop.class).isEmpty() ? 0 : BRIEF)
                    < BRIEF)
        .isPresent();
  }

  private Placement decide(Request request, Network network, Gates gates) {
    Map<Integer, Placement.Form> forms = new HashMap<>();
    Map<Stage, NormalForm> candidates = new LinkedHashMap<>();
    for (Stage stage :
        request.stages().stream().filter(own -> own.status() == Stage.Status.STARTING).toList()) {
      String reason =
          network.serial.getOrDefault(
              stage.number(),
              Boolean.getBoolean(Stages.AS_WRITTEN)
                  ? "its races are being checked"
                  : stage.aliased()
                      ? "two of its parameters share a buffer that it writes"
                      : unbuildable.contains(stage.kernel())
                          ? "its parallel form does not build"
                          : "");
      try {
        if (!reason.isEmpty()) {
          forms.put(stage.number(), new Placement.Serial(reason));
        } else if (isTiny(stage, request.closed())) {
          forms.put(
              stage.number(),
              new Placement.Serial("its stream is too short to be worth a kernel of its own"));
        } else if (stage.shape().mode() == Shape.Mode.GROUP) {
          forms.put(stage.number(), groups(stage, checked(stage), request.closed()));
        } else {
          candidates.put(stage, checked(stage));
        }
      } catch (Obstacle e) {
        forms.put(stage.number(), new Placement.Serial(String.valueOf(e.getMessage())));
      }
    }
    Fusion fusion = new Fusion(source, side, request, network, candidates, gates.meeting());
    forms.putAll(fusion.forms);
    Map<Stage, Boolean> isShort = new HashMap<>();
    candidates.forEach(
        (stage, form) ->
            form.iterations(form.effects(), stage.inputs())
                .ifPresent(
                    ticks ->
                        isShort.put(
                            stage,
                            ticks
                                < Tuning.fewestTicks(
                                    side, Value.closure(Effect.uses(form.effects())).size()))));
    boolean allShort = request.closed() && !isShort.isEmpty() && !isShort.containsValue(false);
    candidates.forEach(
        (stage, form) ->
            forms.computeIfAbsent(
                stage.number(),
                key ->
                    chunked(
                        stage,
                        form,
                        isShort.getOrDefault(stage, allShort),
                        fusion.obstacles.getOrDefault(key, ""))));
    return new Placement(forms, network.exact, network.partitions, fusion.vanished, gates);
  }

  /**
   * A whole pipeline of loops is left to fuse however short it is, as it then needs no scheduler.
   */
  private boolean isTiny(Stage stage, boolean closed) {
    NormalForm form = source.form(stage.kernel(), stage.shape());
    long items =
        stage.shape().mode() == Shape.Mode.GROUP
            ? stage.size(0) * stage.size(1) * stage.size(2)
            : 1;
    long iterations =
        form.iterations(form.effects(), stage.inputs())
            .orElse(items > 1 && form.all(Effect.Loop.class).isEmpty() ? 1 : TINY);
    return !Tuning.eager()
        && (!closed || !stage.shape().equals(Shape.SINGLE))
        && iterations < TINY
        && items * iterations < TINY;
  }

  /** Returns a stage's normal form, if each of its ports is a ring of its own. */
  private NormalForm checked(Stage stage) {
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
    if (items > Math.min(side.device().maxGroupSize(), side.device().maxItems(0))
        || IntStream.range(0, 3).anyMatch(d -> stage.size(d) % stage.shape().group().get(d) != 0)) {
      throw new Obstacle(
          form.kernel().at(), "the device cannot run its work-groups of " + items + " work-items");
    }
    synchronized (form.graph()) {
      WorkGroups groups =
          new WorkGroups(
              stage.number(),
              form,
              stage.inputs(),
              stage.size(0) * stage.size(1) * stage.size(2) / items,
              side.isCpu(),
              side.device().localMemoryBytes());
      if ((!closed && !groups.readsFirst())
          || groups.ports().keySet().stream()
              .anyMatch(port -> stage.ring(port, source.channels).isEmpty())) {
        throw new Obstacle(form.kernel().at(), "the host may wait for a part of a work-group");
      }
      return new Placement.Swept(
          groups, Set.of(stage.number()), "its work-groups run side by side");
    }
  }

  /** A stage that outlives the launch starts in the serial form only if it can leave that again. */
  private Placement.Form chunked(Stage stage, NormalForm form, boolean isShort, String notFlat) {
    Signature signature = requireNonNull(built.kernels().get(stage.kernel()));
    if (isShort
        && ((!signature.endless() && !signature.autorun()) || restingPort(form).isPresent())) {
      return new Placement.Serial(
          "its stream is too short for chunks" + (notFlat.isEmpty() ? "" : ", and " + notFlat));
    }
    if (ChannelGraph.computeUnits(form.kernel()).stream().reduce(1L, (a, b) -> a * b)
        > MOST_UNITS) {
      return new Placement.Serial("it has more than " + MOST_UNITS + " compute units");
    }
    try {
      StageKernels own =
          kernels.computeIfAbsent(form.graph(), key -> new StageKernels(form, source.headers));
      return new Placement.Chunked(
          own,
          own.weights(stage.inputs(), side),
          "it is tried in chunks" + (notFlat.isEmpty() ? "" : ", as " + notFlat));
    } catch (Obstacle e) {
      return new Placement.Serial(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Returns the ring on which an autorun kernel that has been placed waits when it holds no state,
   * so that it can start anew.
   */
  public OptionalInt restingRing(Stage stage) {
    return source
        .made(stage.kernel(), stage.shape())
        .flatMap(Placer::restingPort)
        .map(port -> stage.ring(port, source.channels))
        .orElse(OptionalInt.empty());
  }

  static Optional<Port> restingPort(NormalForm form) {
    if (!ChannelGraph.isAutorun(form.kernel())
        || form.effects().size() != 1
        || !(form.effects().get(0) instanceof Effect.Loop loop)) {
      return Optional.empty();
    }
    boolean keeps =
        !loop.carried().isEmpty()
            || NormalForm.storages(loop.body()).stream()
                .anyMatch(storage -> storage.isOwn() && !startsFilled(loop, storage));
    List<Effect.Transfer> transfers = loop.all(Effect.Transfer.class);
    return transfers.stream()
        .findFirst()
        .filter(
            first ->
                !keeps
                    && loop.body().contains(first)
                    && first.guard().is(1)
                    && !first.port().writes()
                    && first.moved() == null
                    && transfers.stream().filter(other -> other.port().equals(first.port())).count()
                        == 1)
        .map(Effect.Transfer::port);
  }

  private static boolean startsFilled(Effect.Loop loop, Storage storage) {
    return loop.body().stream()
        .filter(effect -> NormalForm.storages(List.of(effect)).contains(storage))
        .findFirst()
        .filter(
            effect ->
                effect instanceof Effect.Fill fill
                    && fill.guard().is(1)
                    && fill.to() - fill.from() == storage.size())
        .isPresent();
  }
}
