package dev.sluice.internal.runtime.stage;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceSampler;
import dev.sluice.internal.driver.Devices;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.form.chunk.SteppedRun;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.ring.GeneratedProgram;
import dev.sluice.internal.runtime.ring.Processor;
import dev.sluice.type.DeviceInfo;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves stages that run long in one work-item of a GPU to the CPU beside it, or warns of them where
 * that cannot be.
 */
public final class Offload {
  private static final Logger LOG = LoggerFactory.getLogger(Offload.class);

  /**
   * A stage moves when it has run serially for this long, and for as long as its buffers take to be
   * copied.
   */
  private static final long LEAST_NANOS = 1_500_000;

  private static final long BYTES_A_NANOSECOND = 40;
  private static final long WARNING_NANOS = 500_000_000;

  private final ChannelState state;

  private final Map<String, Boolean> portable = new HashMap<>();
  private final Set<String> reported = new HashSet<>();

  /** The launches that have had reason to move, which do so at once when they are repeated. */
  private final Map<StageInstance, Optional<Launch>> moved = new HashMap<>();

  public Offload(ChannelState state) {
    this.state = state;
  }

  /** Returns the CPU device that can take a program's stages from another device. */
  public static Optional<Device> cpuBeside(BuiltProgram built, Device chosen) {
    String named = built.options().overrides().cpuBeside();
    List<Device> candidates =
        !named.isEmpty()
            ? Devices.matching(named)
            : chosen.runsOnHost() ? List.of() : Devices.all();
    return candidates.stream()
        .filter(
            device ->
                device.kind() == DeviceInfo.Kind.CPU
                    && !device.isOclgrind()
                    && (!named.isEmpty() || device.unsoundness().isEmpty())
                    && !device.isEmulator()
                    && hasTypesOf(built, device))
        .findFirst();
  }

  /**
   * Returns whether a CPU computes with the types that a program's stages have at home. One without
   * doubles would take {@code 0.1} for a float, and say nothing. The other way round, the literals
   * have been spelled as floats.
   */
  private static boolean hasTypesOf(BuiltProgram built, Device cpu) {
    Unit unit = built.parsed();
    Predicate<Node> isDouble =
        node -> node instanceof Expr expr && Types.of(expr).scalar() == Type.Scalar.DOUBLE;
    return cpu.extensions().contains("cl_khr_fp64")
        || DeepStack.call(
            () ->
                Collections.disjoint(unit.reaching(isDouble), built.channels().kernels())
                    && unit.all(Stmt.Declare.class).stream()
                        .noneMatch(table -> table.contains(isDouble)));
  }

  /**
   * Builds a large serial form for the stages that a placement leaves serial: on the CPU if they
   * can all start there, and else at home. The placer builds a small one.
   */
  CompletableFuture<?> largeSerialForm(List<StageInstance> connected, Placement placement) {
    Lowering lowering = state.program.built().lowered();
    List<StageInstance> serial =
        connected.stream()
            .filter(
                stage ->
                    placement.forms().containsKey(stage.number)
                        ? placement.forms().get(stage.number) instanceof Placement.Serial
                        : stage.isSerial())
            .toList();
    if (serial.isEmpty() || !lowering.hasLargeSerialForm()) {
      return CompletableFuture.completedFuture(true);
    }
    Processor home = state.processors.home;
    return Optional.of(serial)
        .filter(all -> !home.hasSerialForm() && placement.gates().sharers().isEmpty())
        .filter(all -> all.stream().allMatch(stage -> canMove(stage, all)))
        .flatMap(all -> state.processors.away())
        .map(away -> away.serialForm(lowering))
        .orElseGet(() -> CompletableFuture.completedFuture(Optional.empty()))
        .thenCompose(
            there ->
                there
                    .map(CompletableFuture::completedFuture)
                    .orElseGet(() -> home.requiredSerialForm(lowering)));
  }

  /** Returns whether a stage would have to wait for a long build to run at home. */
  private boolean lacksSerialForm(StageInstance stage) {
    return stage.isSerial()
        && state.program.built().lowered().hasLargeSerialForm()
        && !state.processors.home.hasSerialForm();
  }

  public void update(List<StageInstance> active) {
    if (state.processors.home.device().runsOnHost()
        && state.program.built().options().overrides().cpuBeside().isEmpty()) {
      return;
    }
    active.stream()
        .filter(StageInstance::isSerial)
        .collect(Collectors.groupingBy(stage -> stage.partition))
        .values()
        .forEach(this::consider);
    active.stream()
        .filter(stage -> stage.chunked().isPresent())
        .forEach(stage -> consider(List.of(stage)));
  }

  /** The stages of a partition are always on one processor. */
  private void consider(List<StageInstance> stages) {
    long bytes =
        stages.stream()
            .flatMap(stage -> stage.stageMemory.values().stream())
            .mapToLong(value -> value instanceof Memory buffer ? buffer.bytes() : 0)
            .sum();
    long patience = Math.max(LEAST_NANOS, bytes / BYTES_A_NANOSECOND);
    boolean wanted =
        stages.stream()
            .anyMatch(
                stage ->
                    stage.stageMemory.processor().isAway
                        || lacksSerialForm(stage)
                        || (stage.isPrompt && stage.isSerial() && patience == LEAST_NANOS)
                        || stage.activity.serialNanos.get() > patience
                        || ((state.processors.home.tuning.isEager()
                                || Optional.ofNullable(stage.launch()).equals(moved.get(stage)))
                            && stage.chunked().map(SteppedRun::isSerial).orElse(true)));
    if (!wanted) {
      return;
    }
    Processor away =
        stages.stream().allMatch(stage -> canMove(stage, stages))
            ? state.processors.away().orElse(null)
            : null;
    CompletableFuture<Optional<GeneratedProgram>> program =
        away == null
            ? CompletableFuture.completedFuture(Optional.empty())
            : stages
                .get(0)
                .chunked()
                .map(run -> run.kernels.stepper(away))
                .orElseGet(() -> away.serialForm(state.program.built().lowered()));
    if (state.program.built().options().overrides().start() == Overrides.Start.AFTER_BUILDS) {
      program.join();
    }
    boolean goes = away != null && program.getNow(Optional.empty()).isPresent();
    for (StageInstance stage : stages) {
      stage.stageMemory.moveTo(goes ? requireNonNull(away) : state.processors.home);
      if (goes || !program.isDone()) {
        moved.put(stage, Optional.ofNullable(stage.launch()));
      } else if (stage.activity.serialNanos.get() > WARNING_NANOS && reported.add(stage.name())) {
        LOG.warn(
            "'{}' runs as one work-item, which is slow on this device, because {}",
            stage.name(),
            stage.activity.reason);
      }
    }
  }

  /**
   * A stage stays where its results would differ, where the host or other kernels use its memory
   * while it runs, and where it may exchange the address of a buffer with another kernel.
   */
  private boolean canMove(StageInstance stage, List<StageInstance> partition) {
    Unit unit = state.program.built().parsed();
    Launch launch = stage.launch();
    boolean same =
        portable.computeIfAbsent(
            stage.name(),
            name ->
                DeepStack.call(
                    () ->
                        !unit.reaches(
                            unit.routine(name).orElseThrow(),
                            node ->
                                node instanceof Expr.Call call
                                    && unit.isBuiltIn(call)
                                    && (call.is(BuiltIn.ROUNDED_MATH)
                                        || call.is(BuiltIn.GEOMETRY)
                                        || call.is(BuiltIn.SMOOTHSTEP)
                                        || call.is(BuiltIn.PRINTF)
                                        || call.is(BuiltIn.NONE)))));
    if (!same
        || stage.sharesBuffer
        || stage.signature.readsVariables()
        || stage.signature.writesVariables()
        || stage.signature.followsPointers()
        || stage.signature.parameters().stream()
            .anyMatch(own -> own.type().isPointer() && own.keeps())
        || state.program.built().lowered().stageForms().reorders) {
      return false;
    }

    if (launch == null) {
      return true;
    }
    List<Region> regions = regions(launch).toList();
    return (!launch.hasPipes() || launch.kernel().streamsPipes)
        && (regions.isEmpty() || !stage.signature.endless())
        // An empty slice is passed as its whole buffer, which other commands may write meanwhile.
        && regions.stream().allMatch(own -> own.bytes() > 0)
        && launch.values(null).stream()
            .allMatch(
                value ->
                    !(value instanceof DeviceSampler)
                        && !(value instanceof Memory memory
                            && (memory.kind() == Memory.Kind.IMAGE
                                || memory.kind() == Memory.Kind.SHARED)))
        && partition.stream()
            .map(StageInstance::launch)
            .filter(Objects::nonNull)
            .flatMap(Offload::regions)
            .allMatch(
                other ->
                    regions.stream()
                        .allMatch(
                            own ->
                                own.equals(other)
                                    || !own.access(Access.Mode.READ)
                                        .overlaps(other.access(Access.Mode.READ))));
  }

  private static Stream<Region> regions(Launch launch) {
    return launch.arguments().stream()
        .filter(Argument.Buffer.class::isInstance)
        .map(argument -> ((Argument.Buffer) argument).region());
  }
}
