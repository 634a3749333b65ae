package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.coroutine.SingleBarrier;
import dev.sluice.internal.compiler.gridbarrier.GridSchedule;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.opencl2.SubGroups;
import dev.sluice.internal.compiler.portability.ConstantTables;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.strategy.StagePasses;
import dev.sluice.type.Fallback;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program on its way through the passes, with what they have found out for the host. One thread
 * owns it.
 */
final class Draft {
  final List<Token> tokens;
  final Unit parsed;
  final Options options;
  final Target target;
  final Needs needs;
  final Choices choices;

  /** The room for constant tables. */
  final long constantBytes;

  final boolean movesTables;
  ByteBuffer tables = ByteBuffer.allocate(0);

  /**
   * Whether the barriers of collective functions must be Sluice's own, so that it can move them.
   * Checks may make a loop doubtful.
   */
  private final boolean movesBarriers;

  /** Whether Sluice gives kernels the sub-group sizes that they require. */
  final boolean sizesSubGroups;

  final Map<String, GridSchedule> schedules = new HashMap<>();
  Unit unit;
  Map<String, Phases.Phased> phased = Map.of();
  Map<Integer, DeviceEnqueue.Child> children = Map.of();
  List<Stages.Staged> stages = List.of();
  @Nullable StageForms stageForms;

  /**
   * Whether it only serves the parallel forms of a checked program, which make their own checks.
   */
  boolean isUncheckedTwin;

  @Nullable CheckTable checks;
  Unit beforeChecks;
  @Nullable StageForms checkedKernels;

  Draft(List<Token> tokens, Unit parsed, Options options, Target target, Choices choices) {
    this.tokens = tokens;
    this.options = options;
    this.target = target;
    this.choices = choices;
    unit = parsed;
    this.parsed = parsed;
    beforeChecks = parsed;
    constantBytes = Math.min(target.constantBytes(), options.overrides().constantBytes());
    movesTables =
        options.fallback() != Fallback.NEVER && ConstantTables.exceed(parsed, constantBytes);
    Needs plain = Needs.of(parsed, options, target);
    plain.features().forEach(choices::use);
    BarrierPlaces places = new BarrierPlaces(parsed);
    movesBarriers =
        options.fallback() != Fallback.NEVER
            && target.has(Fault.CONDITIONAL_BARRIERS)
            && parsed.kernels().stream()
                .anyMatch(
                    kernel ->
                        parsed.reaches(kernel, BarrierPlaces::isCollective)
                            && (SingleBarrier.isNeeded(parsed).test(kernel)
                                || (options.checked() && places.standInLoops(kernel))));
    if (movesBarriers) {
      choices.force(Feature.WORK_GROUP_FUNCTIONS, "the driver miscompiles them under conditions");
    }
    choices.reconcile(parsed, plain);
    sizesSubGroups =
        parsed.kernels().stream().anyMatch(SubGroups::requiresSize)
            && (replacesSubGroups(plain)
                || (options.fallback() != Fallback.NEVER && !hasSizedSubGroups(parsed)));
    needs = sizesSubGroups ? plain.withOwnSubGroups(parsed) : plain;
    choices.reconcile(parsed, needs);
  }

  /**
   * A driver's sub-groups do not serve where Sluice lays out the groups, or builds for OpenCL 1.2.
   */
  boolean replacesSubGroups(Needs known) {
    boolean ownGroups =
        known.resumes()
            || movesBarriers
            || Stream.of(Feature.PIPES, Feature.DEVICE_ENQUEUE, Feature.CHANNELS)
                .anyMatch(choices::replaces);
    boolean claimed =
        Stream.of("cl_khr_subgroups", "cl_intel_subgroups").anyMatch(target.extensions()::contains);
    return options.fallback() != Fallback.NEVER
        && (ownGroups || !claimed || options.fallback() == Fallback.ALWAYS);
  }

  /** PoCL's sub-groups meet at barriers of the whole group, so they cannot go separate ways. */
  private boolean hasSizedSubGroups(Unit parsed) {
    return target.extensions().contains("cl_intel_required_subgroup_size")
        && !(target.has(Fault.CONDITIONAL_BARRIERS) && !SubGroups.parting(parsed).isEmpty());
  }

  StagePasses stagePasses() {
    return new StagePasses(target.model(), StagePasses.Observer.NONE);
  }

  boolean addsChecks() {
    return options.checked() && !isUncheckedTwin;
  }

  boolean fallsBack() {
    return needs.resumes() || movesTables || options.checked() || !choices.replaced().isEmpty();
  }
}
