package dev.sluice.internal.runtime.placement;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.compiler.strategy.Stage;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.lowering.Overrides;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Tells how long a launch should wait for its parallel forms before it runs serially. A stage
 * cannot change from that form to a fused one halfway, so it waits as long as the serial run would
 * take. Then it never loses more than that time. Thread-safe.
 */
final class SerialStart {
  /** Most builds end within this time. */
  private static final Duration BRIEF = Duration.ofSeconds(1);

  /** A CPU's driver compiles the serial form at its first launch, which takes seconds too. */
  private static final Duration BEFORE_FIRST_USE = Duration.ofSeconds(8);

  private static final double NANOS_OF_A_CPU_VALUE = 0.5;
  private static final double NANOS_OF_A_GPU_VALUE = 15;

  private final StageForms source;
  private final Set<String> outlastLaunches;
  private final Overrides.Start start;
  private final boolean runsOnHost;
  private volatile boolean hasRun;

  SerialStart(
      StageForms source, Set<String> outlastLaunches, Overrides.Start start, boolean runsOnHost) {
    this.source = source;
    this.outlastLaunches = outlastLaunches;
    this.start = start;
    this.runsOnHost = runsOnHost;
  }

  /** Notes a placement that is about to run. */
  void runs(Placement placement) {
    if (placement.forms().values().stream().anyMatch(Placement.Serial.class::isInstance)) {
      hasRun = true;
    }
  }

  /**
   * Returns the least time to wait, or nothing if waiting is quicker in any case. A GPU's driver
   * takes longer to build the serial form than a parallel one.
   */
  Optional<Duration> leastWait() {
    return switch (start) {
      case AFTER_BUILDS -> Optional.empty();
      case SERIALLY -> Optional.of(Duration.ZERO);
      case SOONEST ->
          hasRun ? Optional.of(BRIEF) : Optional.of(BEFORE_FIRST_USE).filter(any -> runsOnHost);
    };
  }

  /**
   * Guesses the time of a serial run. Returns nothing if a stage may run for ever, as it would then
   * keep that form. Needs {@link DeepStack}.
   */
  Optional<Duration> serialTime(Request request) {
    double values = 0;
    try {
      for (Stage stage : request.stages()) {
        if (stage.status() == Stage.Status.STARTING) {
          List<Effect> effects = source.form(stage.kernel(), stage.shape()).effects();
          OptionalLong iterations =
              Effects.all(effects, Effect.Loop.class).isEmpty()
                  ? OptionalLong.of(1)
                  : Work.iterations(effects, stage.inputs());
          if (iterations.isEmpty() || outlastLaunches.contains(stage.kernel())) {
            return Optional.empty();
          }
          long items = stage.shape().mode() == Shape.Mode.GROUP ? stage.inputs().items() : 1;
          values +=
              (double) iterations.getAsLong() * (double) items * (double) Effects.size(effects);
        }
      }
    } catch (Obstacle e) {
      return Optional.empty();
    }
    return Optional.of(
        Duration.ofNanos(
            (long) (values * (runsOnHost ? NANOS_OF_A_CPU_VALUE : NANOS_OF_A_GPU_VALUE))));
  }
}
