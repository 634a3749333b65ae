package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Features;
import dev.sluice.internal.compiler.analysis.PrivateMemory;
import dev.sluice.internal.compiler.analysis.Retries;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.opencl2.SubGroups;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.type.Fallback;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a program asks of a device, as its source shows before any pass.
 *
 * @param retried the pipe calls that a kernel repeats until they succeed
 * @param oversized the kernels whose arrays must move to global memory
 * @param parting the kernels whose sub-groups Sluice must take turns between
 */
record Needs(
    Set<Feature> features,
    ChannelGraph channels,
    Set<Position> retried,
    boolean gridBarriers,
    Set<String> oversized,
    Set<String> parting) {
  /**
   * A work-item's arrays go to global memory above this size. GPUs reserve as much for each
   * resident work-item.
   */
  private static final long LARGEST_PRIVATE_BYTES = 64 << 10;

  static Needs of(Unit parsed, Options options, Target target) {
    ChannelGraph channels = new ChannelGraph(parsed);
    Set<Feature> used = Features.of(parsed, channels);
    return new Needs(
        used,
        channels,
        used.contains(Feature.PIPES) && options.fallback() != Fallback.NEVER
            ? Retries.in(parsed)
            : Set.of(),
        parsed.routine("grid_barrier").isEmpty()
            && !parsed.reaching(Suspension::needsHost).isEmpty(),
        parsed.kernels().stream()
            .filter(
                kernel ->
                    !channels.kernels().contains(kernel.name())
                        && isOversized(parsed, kernel, channels, options, target))
            .map(Routine::name)
            .collect(Collectors.toSet()),
        Set.of());
  }

  /** Adds what it takes to give kernels sub-groups of the sizes that they require. */
  Needs withOwnSubGroups(Unit parsed) {
    Set<String> names = SubGroups.parting(parsed);
    for (Routine kernel : parsed.kernels()) {
      if (names.contains(kernel.name()) && channels.kernels().contains(kernel.name())) {
        throw kernel
            .at()
            .error(
                "the channel kernel '"
                    + kernel.name()
                    + "' requires a sub-group size, and its sub-groups may go separate ways",
                "call sub-group functions only where the whole work-group does");
      }
    }
    return new Needs(features, channels, retried, gridBarriers, oversized, names);
  }

  /** Returns whether the host must resume some kernel. */
  boolean resumes() {
    return gridBarriers || !retried.isEmpty() || !oversized.isEmpty() || !parting.isEmpty();
  }

  /**
   * Returns the kernels that the host resumes, in the unit as the passes before phases leave it.
   */
  Set<String> resumedKernels(Unit unit) {
    Set<String> names = new HashSet<>(oversized);
    names.addAll(parting);
    if (gridBarriers || !retried.isEmpty()) {
      names.addAll(unit.reaching(Suspension::needsHost));
    }
    names.removeIf(
        name ->
            channels.kernels().contains(name)
                || unit.routine(name).filter(Routine::isKernel).isEmpty());
    return names;
  }

  /** Too much local memory is a mistake in a GPU kernel, and usual in a design for an FPGA. */
  private static boolean isOversized(
      Unit parsed, Routine kernel, ChannelGraph channels, Options options, Target target) {
    List<Routine> routines = parsed.reachableFrom(kernel);
    boolean isAlone =
        routines.stream()
            .noneMatch(
                routine -> routine.body().contains(node -> node.is(BuiltIn.Family.WORK_ITEM)));
    boolean forFpga =
        channels.isUsed()
            || Stream.of(
                    "max_global_work_dim",
                    "num_simd_work_items",
                    "num_compute_units",
                    "max_work_group_size")
                .anyMatch(name -> kernel.attribute(name).isPresent())
            || isAlone;
    return PrivateMemory.bytes(routines, !options.scrutiny().includes(Scrutiny.DEBUG))
            > Math.min(LARGEST_PRIVATE_BYTES, isAlone ? Long.MAX_VALUE : target.privateBytes())
        || (forFpga && Lowering.bytes(routines, Space.LOCAL) > target.model().localBytes());
  }
}
