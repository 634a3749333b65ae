package dev.sluice.internal.runtime.placement;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.facts.IdleUnits;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.strategy.ChunkedStage;
import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.compiler.strategy.Stage;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.strategy.Strategy;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.form.BuiltKernels;
import dev.sluice.internal.runtime.form.ChainLaunch;
import dev.sluice.internal.runtime.form.SweepLaunch;
import dev.sluice.internal.runtime.form.chunk.StageKernels;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.pipe.PipeState;
import dev.sluice.internal.runtime.ring.GeneratedProgram;
import dev.sluice.internal.runtime.ring.Processor;
import java.time.Duration;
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
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Has the forms of stages chosen and their kernels built, on other threads. It keeps its latest
 * placements. Thread-safe.
 */
public final class Placer {
  private static final int MOST_KEPT = 256;

  private final Lowering lowering;
  private final StageForms source;
  private final Strategy strategy;
  private final Strategy meanwhile;
  private final SerialStart serialStart;
  private final Processor processor;
  private final Executor threads;
  private final Map<String, Boolean> needsGroups = new ConcurrentHashMap<>();
  private final Map<ChunkedStage, StageKernels> kernels = new ConcurrentHashMap<>();

  /** Guarded by itself. */
  private final Map<Request, CompletableFuture<Ready>> placed =
      new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Request, CompletableFuture<Ready>> eldest) {
          return size() > MOST_KEPT;
        }
      };

  /** What launches wait for while their placements are being built. */
  private final Map<Request, CompletableFuture<Ready>> awaited = new ConcurrentHashMap<>();

  /** A placement whose kernels are built, with the launches of its sweeps and of its chain. */
  public record Ready(
      Placement placement, Map<Placement.Part, SweepLaunch> sweeps, Optional<ChainLaunch> chain) {
    static Ready of(Placement placement, Map<Placement.Part, SweepLaunch> sweeps) {
      return new Ready(
          placement,
          sweeps,
          placement
              .chain()
              .map(chain -> new ChainLaunch(chain, part -> requireNonNull(sweeps.get(part)))));
    }
  }

  /** A request with its answer. */
  public record Placed(Request request, Ready ready) {}

  public Placer(BuiltProgram built, Processor processor, Executor threads) {
    this.processor = processor;
    this.threads = threads;
    lowering = built.lowered();
    source = lowering.stageForms();
    Options options = built.options();
    Set<String> outlasting =
        built.kernels().values().stream()
            .filter(kernel -> kernel.endless() || kernel.autorun())
            .map(Signature::name)
            .collect(Collectors.toSet());
    String oneWorkItem =
        options.exactDepth()
            ? "channels hold their exact depth"
            : options.workbench() ? "it runs on a workbench" : "";
    strategy =
        new Strategy(
            source,
            processor.tuning,
            new Strategy.Demands(
                oneWorkItem,
                options.keepsStagesAsWritten() ? "it is being debugged" : "",
                outlasting));
    meanwhile =
        new Strategy(
            source,
            processor.tuning,
            new Strategy.Demands(
                oneWorkItem, "its parallel form was still being built", outlasting));
    serialStart =
        new SerialStart(
            source, outlasting, options.overrides().start(), !lowering.defersSerialForm());
  }

  public ChannelGraph channels() {
    return source.channels;
  }

  /**
   * Describes a stage with its launch. An autorun kernel, and one that is not launched, has none.
   */
  public Stage stage(
      int number, String kernel, List<Long> unit, Stage.Status status, @Nullable Launch launch) {
    if (launch == null) {
      return new Stage(
          number, kernel, status, Shape.SINGLE, Inputs.NONE.forUnit(unit), Map.of(), false);
    }
    Routine routine = source.kernel(kernel);
    Map<String, Integer> pipes = new HashMap<>();
    for (int i = 0; i < launch.arguments().size(); i++) {
      if (launch.arguments().get(i) instanceof PipeState pipe) {
        pipes.put(routine.parameters().get(i).name(), pipe.ring());
      }
    }
    List<Access> accesses = launch.accesses();
    boolean aliased =
        IntStream.range(0, accesses.size())
            .anyMatch(
                i ->
                    accesses.subList(0, i).stream()
                        .anyMatch(other -> Topology.conflict(accesses.get(i), other)));
    return new Stage(
        number,
        kernel,
        status,
        shape(kernel, launch.range()),
        launch.inputs(routine).forUnit(unit),
        pipes,
        aliased);
  }

  private Shape shape(String kernel, Range range) {
    if (range.items() == 1 && range.global().size() == 1 && range.start(0) == 0) {
      return Shape.SINGLE;
    }
    boolean meets =
        range.groupItems() > 1
            && needsGroups.computeIfAbsent(
                kernel, name -> DeepStack.call(() -> source.needsGroups(name)));
    return new Shape(
        meets ? Shape.Mode.GROUP : Shape.Mode.ITEMS,
        range.global().size(),
        IntStream.range(0, 3).mapToObj(range::groupSize).toList());
  }

  /** Returns the kernels of a stage that runs in chunks, with what its launches have shown. */
  public StageKernels kernels(ChunkedStage stage) {
    return kernels.computeIfAbsent(stage, key -> new StageKernels(stage, source, processor.tuning));
  }

  /**
   * Places stages and builds their kernels, on other threads unless that has been done. If that
   * takes long, the result has the serial forms, and a later launch gets the parallel ones. The
   * caller asks again until the result is done, and then runs it.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // It only forgets a wait that has ended.
  public CompletableFuture<Ready> ready(Request request) {
    CompletableFuture<Ready> best = best(request);
    CompletableFuture<Ready> first = best.isDone() ? best : awaited.get(request);
    if (first == null) {
      first = orSerial(request, best);
      awaited.put(request, first);
      best.whenComplete((ready, failure) -> awaited.remove(request));
    }
    if (first.isDone() && !first.isCompletedExceptionally()) {
      awaited.remove(request);
      serialStart.runs(first.join().placement);
    }
    return first;
  }

  /** Does so, and never settles for the serial forms. */
  public CompletableFuture<Ready> best(Request request) {
    synchronized (placed) {
      return placed.computeIfAbsent(request, key -> build(key, strategy));
    }
  }

  /** Returns a pipeline with a primer before it, if they can be one chain that needs no build. */
  public Optional<Placed> primed(Request primer, Placed pipeline) {
    CompletableFuture<Ready> known;
    synchronized (placed) {
      known = placed.get(primer);
    }
    if (known == null || !known.isDone() || known.isCompletedExceptionally()) {
      return Optional.empty();
    }
    Map<Placement.Part, SweepLaunch> sweeps = new HashMap<>(known.join().sweeps);
    sweeps.putAll(pipeline.ready.sweeps);
    return PrimedChain.of(
            primer,
            known.join().placement,
            pipeline.request,
            pipeline.ready.placement,
            source.channels,
            processor.tuning)
        .map(both -> new Placed(both.request(), Ready.of(both.placement(), sweeps)));
  }

  private CompletableFuture<Ready> orSerial(Request request, CompletableFuture<Ready> best) {
    Duration least = serialStart.leastWait().orElse(null);
    if (least == null) {
      return best;
    }
    return best.applyToEither(
        unlessDone(
            best,
            least,
            () ->
                DeepStack.call(() -> serialStart.serialTime(request))
                    .map(
                        time ->
                            unlessDone(best, time.minus(least), () -> build(request, meanwhile)))
                    .orElse(best)),
        ready -> ready);
  }

  /** Starts some work after a time, unless a placement is done by then. */
  private CompletableFuture<Ready> unlessDone(
      CompletableFuture<Ready> best, Duration time, Supplier<CompletableFuture<Ready>> work) {
    return best.handle((ready, failure) -> true)
        .completeOnTimeout(false, time.toNanos(), TimeUnit.NANOSECONDS)
        .thenComposeAsync(isDone -> isDone ? best : work.get(), threads);
  }

  private CompletableFuture<Ready> build(Request request, Strategy chooser) {
    return CompletableFuture.supplyAsync(
            () -> DeepStack.call(() -> chooser.place(request)), threads)
        .thenCompose(
            placement -> {
              // A placement may have more programs than the cache keeps.
              Map<Placement.Part, GeneratedProgram> programs = new ConcurrentHashMap<>();
              Map<Stage, CompletableFuture<Boolean>> usable = new HashMap<>();
              placement
                  .forms()
                  .forEach(
                      (stage, form) -> usable.put(request.stage(stage), built(form, programs)));
              return CompletableFuture.allOf(usable.values().toArray(CompletableFuture<?>[]::new))
                  .thenCompose(
                      done -> {
                        List<Stage> refused =
                            usable.keySet().stream()
                                .filter(stage -> !requireNonNull(usable.get(stage)).join())
                                .toList();
                        refused.forEach(stage -> strategy.refuse(stage.kernel()));
                        return refused.isEmpty()
                            ? CompletableFuture.completedFuture(
                                withKernels(
                                        placement, part -> Optional.ofNullable(programs.get(part)))
                                    .orElseThrow())
                            : build(request, chooser);
                      });
            });
  }

  /** Builds what a form needs to start, and tells whether the driver can run that. */
  private CompletableFuture<Boolean> built(
      Placement.Form form, Map<Placement.Part, GeneratedProgram> programs) {
    if (form instanceof Placement.Chunked chunked) {
      return kernels(chunked.stage()).stepper(processor).thenApply(Optional::isPresent);
    }
    if (form instanceof Placement.Serial
        && lowering.defersSerialForm()
        && !lowering.hasLargeSerialForm()) {
      return processor.requiredSerialForm(lowering).thenApply(program -> true);
    }
    CompletableFuture<Boolean> all = CompletableFuture.completedFuture(true);
    for (Placement.Part part : parts(form)) {
      all =
          all.thenCombine(
              processor.builds.of(part.program().text(), () -> source.source(part.program())),
              (earlier, program) -> {
                program
                    .filter(
                        own ->
                            part.sweep().groupItems()
                                <= own.device.kernel(Sweep.KERNEL).maxGroupSize())
                    .ifPresent(own -> programs.put(part, own));
                return earlier && programs.containsKey(part);
              });
    }
    return all;
  }

  private static List<Placement.Part> parts(Placement.Form form) {
    return form instanceof Placement.Swept swept ? swept.parts() : List.of();
  }

  /** Returns a placement with the kernels of its sweeps, if they have been built. */
  private Optional<Ready> withKernels(
      Placement placement, Function<Placement.Part, Optional<GeneratedProgram>> programs) {
    Map<Placement.Part, SweepLaunch> sweeps = new HashMap<>();
    for (Placement.Part part :
        placement.forms().values().stream().flatMap(form -> parts(form).stream()).toList()) {
      Optional<GeneratedProgram> program = programs.apply(part);
      if (program.isEmpty()) {
        return Optional.empty();
      }
      sweeps.put(
          part,
          new SweepLaunch(
              part.sweep(), new BuiltKernels(part.program(), program.get()), processor));
    }
    return Optional.of(Ready.of(placement, sweeps));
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
        withKernels(place(request), part -> processor.builds.ready(part.program().text()))
            .filter(
                own ->
                    own.placement.forms().values().stream()
                        .noneMatch(
                            form ->
                                form instanceof Placement.Chunked
                                    || form instanceof Placement.Serial));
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
    return DeepStack.call(() -> strategy.place(request));
  }

  /**
   * Returns the rings that one stage or compute unit writes or reads, if its code tells exactly.
   */
  public Optional<Set<Integer>> rings(Stage stage, boolean writes) {
    return DeepStack.call(() -> strategy.rings(stage, writes));
  }

  /**
   * Returns the ring on which an autorun kernel that has been placed waits when it holds no state,
   * so that it can start anew.
   */
  public OptionalInt restingRing(Stage stage) {
    return source
        .made(stage.kernel(), stage.shape())
        .flatMap(IdleUnits::waitingPort)
        .map(port -> stage.ring(port, source.channels))
        .orElse(OptionalInt.empty());
  }
}
