package dev.sluice.internal.build;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Features;
import dev.sluice.internal.compiler.analysis.Retries;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Feature;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.fuse.ParallelStages;
import dev.sluice.internal.compiler.generic.AddressSpaces;
import dev.sluice.internal.compiler.gridbarrier.GridSchedule;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.compiler.opencl2.Atomics;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.opencl2.NativeEnqueue;
import dev.sluice.internal.compiler.opencl2.Pipes;
import dev.sluice.internal.compiler.opencl2.ProgramVariables;
import dev.sluice.internal.compiler.opencl2.SubGroups;
import dev.sluice.internal.compiler.opencl2.WorkGroupFunctions;
import dev.sluice.internal.compiler.portability.DivisionGuard;
import dev.sluice.internal.compiler.portability.Portability;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.stage.NativeEnds;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.type.Fallback;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the passes that a source needs on a target, and keeps what the host must know of their
 * results. Needs {@link DeepStack}.
 */
public final class Lowering {
  /**
   * A work-item's arrays go to global memory above this size. GPUs reserve as much for each
   * resident work-item.
   */
  private static final long LARGEST_PRIVATE_BYTES = 64 << 10;

  private final Target target;
  private final Options options;
  private final Choices choices;
  private final String text;
  private final Map<String, GridSchedule> schedules = new HashMap<>();
  private Unit unit = new Unit(List.of());
  private boolean rewritten;
  private Map<String, Phases.Phased> phased = Map.of();
  private Map<Integer, DeviceEnqueue.Child> children = Map.of();
  private List<Stages.Staged> stages = List.of();
  private @Nullable ParallelStages parallel;

  public Lowering(Source source, Options options, Target target) {
    source.throwErrors();
    this.target = target;
    this.options = options;
    choices = new Choices(target, options, new Position(source.file(), 1, 1));
    Unit parsed = source.unit();
    if (parsed == null) {
      passThrough(source);
    } else {
      lower(source.tokens(), parsed);
    }
    text = rewritten ? Printer.unit(unit) : Printer.tokens(source.tokens());
  }

  /** Source that Sluice cannot parse goes to the driver as it is, unless it needs a fallback. */
  private void passThrough(Source source) {
    for (Token token : source.tokens()) {
      String word = token.kind() == Token.Kind.WORD ? token.text() : "";
      Feature feature =
          word.endsWith("_pipe") && word.contains("read")
              ? Feature.PIPES
              : word.equals("enqueue_kernel")
                  ? Feature.DEVICE_ENQUEUE
                  : word.startsWith("work_group_") && !word.endsWith("_hint")
                      ? Feature.WORK_GROUP_FUNCTIONS
                      : null;
      boolean own =
          word.equals("grid_barrier")
              || word.contains("_channel_intel")
              || word.contains("_channel_nb_intel")
              || word.endsWith("_pipe_block")
              || (options.gridBarriers() && word.equals("barrier"));
      if (own || (feature != null && !choices.wouldBeNative(feature))) {
        throw requireNonNull(source.unparsed());
      }
      if (feature != null) {
        choices.use(feature);
      }
    }
  }

  private void lower(List<Token> tokens, Unit parsed) {
    ChannelGraph channels = new ChannelGraph(parsed);
    Set<Feature> used = Features.of(parsed, channels);
    used.forEach(choices::use);
    Set<Position> retried =
        used.contains(Feature.PIPES) && options.fallback() != Fallback.NEVER
            ? Retries.in(parsed)
            : Set.of();
    boolean gridBarriers =
        parsed.routine("grid_barrier").isEmpty()
            && !parsed.reaching(Suspension::needsHost).isEmpty();
    Set<String> oversized =
        parsed.kernels().stream()
            .filter(
                kernel ->
                    !channels.kernels().contains(kernel.name())
                        && isOversized(parsed, kernel, channels))
            .map(Routine::name)
            .collect(Collectors.toSet());
    boolean resumes = gridBarriers || !retried.isEmpty() || !oversized.isEmpty();
    choices.reconcile(parsed, channels, !retried.isEmpty(), resumes);
    List<Token> prepared = Prelude.apply(tokens, parsed, choices.replaced().keySet(), resumes);
    // Resolving generic pointers changes the structs that hold any, so those cannot be shared.
    boolean shares =
        parsed.all(Unit.Definition.class).stream()
            .noneMatch(definition -> Types.holdsPointer(definition.type()));
    unit = shares && prepared.equals(tokens) ? parsed : Source.parse(prepared, options);
    apply(used.contains(Feature.PROGRAM_VARIABLES), ProgramVariables::withAccess);
    boolean replacing = resumes || !choices.replaced().isEmpty();
    if (!choices.natives().contains(Feature.CHANNELS)) {
      apply(
          replacing || !parsed.reaching(Portability::isFpgaOnly).isEmpty(),
          Portability::withoutFpgaHints);
    }
    apply(replacing, Portability::withLastingVariablesOutside);
    replaceOpenCl2(retried, resumes);
    if (resumes) {
      Set<String> names = new HashSet<>(oversized);
      names.addAll(
          gridBarriers || !retried.isEmpty() ? unit.reaching(Suspension::needsHost) : Set.of());
      names.removeIf(
          name ->
              channels.kernels().contains(name)
                  || !unit.routine(name).filter(Routine::isKernel).isPresent());
      names.forEach(
          name ->
              GridSchedule.of(unit, unit.routine(name).orElseThrow())
                  .ifPresent(schedule -> schedules.put(name, schedule)));
      Phases.Result result =
          Phases.lower(unit, names, target.runsOnHost() && !target.checksRaces());
      phased = result.kernels();
      apply(true, any -> result.unit());
    }
    if (choices.replaces(Feature.CHANNELS)) {
      apply(true, Portability::withOneContraction);
      parallel =
          new ParallelStages(
              unit,
              options.flags().stream()
                  .anyMatch(
                      Set.of("-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math")::contains),
              target.runsOnHost() && !target.checksRaces());
      Stages.Result result = Stages.lower(unit, target.parameterBytes());
      stages = result.stages();
      unit = result.unit().mapRoutines(Portability::withLocalsOutermost);
    }
    apply(
        choices.natives().contains(Feature.CHANNELS)
            && channels.rings().stream().anyMatch(ring -> !ring.io().isEmpty()),
        NativeEnds::withPumps);
    apply(choices.natives().contains(Feature.DEVICE_ENQUEUE), NativeEnqueue::checked);
    resolveGenericPointers(
        rewritten ? unit : shares ? parsed : Source.parse(tokens, options), replacing, resumes);
    Unit finished = withFaultsAvoided(unit);
    apply(finished != unit, any -> finished);
  }

  private void apply(boolean wanted, UnaryOperator<Unit> pass) {
    if (wanted) {
      unit = pass.apply(unit);
      rewritten = true;
    }
  }

  private void replaceOpenCl2(Set<Position> retried, boolean resumes) {
    boolean ownGroups =
        resumes
            || Stream.of(Feature.PIPES, Feature.DEVICE_ENQUEUE, Feature.CHANNELS)
                .anyMatch(choices::replaces);
    boolean hasSubGroups =
        target.extensions().stream()
            .anyMatch(name -> name.equals("cl_khr_subgroups") || name.equals("cl_intel_subgroups"));
    apply(
        (ownGroups || !hasSubGroups)
            && options.fallback() != Fallback.NEVER
            && !unit.reaching(SubGroups::isCall).isEmpty(),
        SubGroups::lower);
    apply(choices.replaces(Feature.PIPES), source -> Pipes.lower(source, retried));
    if (choices.replaces(Feature.DEVICE_ENQUEUE)) {
      DeviceEnqueue.Result result = DeviceEnqueue.lower(unit);
      children = result.children();
      unit = result.unit();
    }
    apply(choices.replaces(Feature.PROGRAM_VARIABLES), ProgramVariables::lower);
    apply(choices.replaces(Feature.C11_ATOMICS), Atomics::lower);
    apply(
        choices.replaces(Feature.WORK_GROUP_FUNCTIONS) || choices.replaces(Feature.PIPES),
        WorkGroupFunctions::lower);
  }

  /** Only the attempt to resolve them shows whether a program has generic pointers. */
  private void resolveGenericPointers(Unit trial, boolean replacing, boolean resumes) {
    try {
      if (replacing) {
        unit = AddressSpaces.resolve(unit);
        return;
      }
      if (choices.natives().stream().anyMatch(feature -> feature != Feature.CHANNELS)
          && choices.wouldBeNative(Feature.GENERIC_POINTERS)) {
        return;
      }
      Unit resolved = AddressSpaces.resolve(trial);
      if (resolved != trial) {
        choices.use(Feature.GENERIC_POINTERS);
        if (options.fallback() == Fallback.AUTO
            && !trial
                .reaching(node -> node.is(BuiltIn.Family.SPACE) && !node.is(BuiltIn.GET_FENCE))
                .isEmpty()) {
          choices.force(
              Feature.GENERIC_POINTERS,
              "on CPUs, to_global and its kin accept pointers into any space");
        }
        apply(choices.replaces(Feature.GENERIC_POINTERS), any -> resolved);
      }
    } catch (BuildException e) {
      if (resumes
          || choices.replaces(Feature.CHANNELS)
          || choices.replaces(Feature.C11_ATOMICS)
          || !choices.wouldBeNative(Feature.GENERIC_POINTERS)) {
        throw e;
      }
      choices.natives().add(Feature.GENERIC_POINTERS);
    }
  }

  private Unit withFaultsAvoided(Unit source) {
    boolean hasScalars =
        source.routines().stream()
            .anyMatch(
                routine ->
                    Uses.declared(routine.body()).stream()
                            .filter(
                                variable ->
                                    variable.type().space() == Space.LOCAL
                                        && !variable.type().isArray())
                            .count()
                        > 1);
    Unit result =
        hasScalars && target.has(Fault.SHARED_LOCAL_SCALARS)
            ? Portability.localScalarsAsArrays(source)
            : source;
    return target.has(Fault.DIVISION_TRAPS) ? DivisionGuard.apply(result) : result;
  }

  /** Too much local memory is a mistake in a GPU kernel, and usual in a design for an FPGA. */
  private boolean isOversized(Unit parsed, Routine kernel, ChannelGraph channels) {
    List<Routine> routines = parsed.reachableFrom(kernel);
    boolean forFpga =
        channels.isUsed()
            || Stream.of(
                    "max_global_work_dim",
                    "num_simd_work_items",
                    "num_compute_units",
                    "max_work_group_size")
                .anyMatch(name -> kernel.attribute(name).isPresent())
            || routines.stream()
                .noneMatch(
                    routine -> routine.body().contains(node -> node.is(BuiltIn.Family.WORK_ITEM)));
    return bytes(routines, Space.NONE) + bytes(routines, Space.PRIVATE) > LARGEST_PRIVATE_BYTES
        || (forFpga && bytes(routines, Space.LOCAL) > target.localMemoryBytes());
  }

  /** Returns the size of the variables that routines declare in a space. */
  static long bytes(List<Routine> routines, Space space) {
    return routines.stream()
        .flatMap(routine -> Uses.declared(routine.body()).stream())
        .filter(variable -> variable.isPerCall() && variable.type().space() == space)
        .mapToLong(variable -> Layout.of(variable.type()).map(Layout::size).orElse(0L))
        .sum();
  }

  /** Returns the source that the driver gets. */
  public String text() {
    return text;
  }

  /** Returns the source of a unit that is made for one launch: fused stages, or a phase. */
  public String text(Unit made) {
    return Printer.unit(withFaultsAvoided(AddressSpaces.resolve(made)));
  }

  /** Returns the kernels with grid barriers that the host may be able to split. */
  public Map<String, GridSchedule> schedules() {
    return schedules;
  }

  public String flags() {
    return choices.flags();
  }

  public Choices choices() {
    return choices;
  }

  /** Returns the tree that {@link #text} spells. It is empty if the source could not be parsed. */
  public Unit unit() {
    return unit;
  }

  public Map<String, Phases.Phased> phased() {
    return phased;
  }

  public Map<Integer, DeviceEnqueue.Child> children() {
    return children;
  }

  public List<Stages.Staged> stages() {
    return stages;
  }

  /** Exists where channels fall back. */
  public ParallelStages parallel() {
    return requireNonNull(parallel);
  }
}
