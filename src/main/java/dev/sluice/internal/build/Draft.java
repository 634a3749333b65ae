package dev.sluice.internal.build;

import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.fuse.ParallelStages;
import dev.sluice.internal.compiler.gridbarrier.GridSchedule;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.stage.Stages;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A program on its way through the passes, with what they have found out for the host. One thread
 * owns it.
 */
final class Draft {
  final List<Token> tokens;
  final Options options;
  final Target target;
  final Needs needs;
  final Choices choices;
  final Map<String, GridSchedule> schedules = new HashMap<>();
  Unit unit;
  Map<String, Phases.Phased> phased = Map.of();
  Map<Integer, DeviceEnqueue.Child> children = Map.of();
  List<Stages.Staged> stages = List.of();
  @Nullable ParallelStages parallel;

  Draft(List<Token> tokens, Unit parsed, Options options, Target target, Choices choices) {
    this.tokens = tokens;
    this.options = options;
    this.target = target;
    this.choices = choices;
    unit = parsed;
    needs = Needs.of(parsed, options, target);
    needs.features().forEach(choices::use);
    choices.reconcile(parsed, needs.channels(), !needs.retried().isEmpty(), needs.resumes());
  }

  boolean fallsBack() {
    return needs.resumes() || !choices.replaced().isEmpty();
  }

  /** Returns whether code may be tuned for a CPU's caches, at the price of harmless races. */
  boolean isOnCpu() {
    return target.runsOnHost() && !target.checksRaces();
  }
}
