package dev.sluice.internal.runtime.form.chunk;

import dev.sluice.internal.compiler.strategy.ChunkedStage;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.strategy.StagePasses;
import dev.sluice.internal.compiler.strategy.Tuning;
import dev.sluice.internal.compiler.transform.chunk.Planner;
import dev.sluice.internal.compiler.transform.chunk.Stepper;
import dev.sluice.internal.runtime.form.BuiltKernels;
import dev.sluice.internal.runtime.ring.GeneratedProgram;
import dev.sluice.internal.runtime.ring.Processor;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The built kernels of a stage that runs in chunks, and what its launches have shown. */
public final class StageKernels {
  final ChunkedStage stage;
  final List<WarmUpSearch> warmUps;

  private final StageForms source;

  public StageKernels(ChunkedStage stage, StageForms source, Tuning tuning) {
    this.stage = stage;
    this.source = source;
    warmUps =
        stage.loops.stream().map(loop -> new WarmUpSearch(loop.facts, tuning.isEager())).toList();
  }

  private static StagePasses passes(Processor processor) {
    return new StagePasses(processor.tuning.device(), StagePasses.Observer.NONE);
  }

  /** One of the stage's programs. */
  private final class Part {
    private final Processor processor;
    private final Object key;
    private final Function<StagePasses, StagePasses.Program> make;

    Part(Processor processor, Object key, Function<StagePasses, StagePasses.Program> make) {
      this.processor = processor;
      this.key = key;
      this.make = make;
    }

    CompletableFuture<Optional<GeneratedProgram>> build() {
      return processor.builds.of(
          List.of(stage, key), () -> source.source(make.apply(passes(processor))));
    }

    CompletableFuture<Optional<BuiltKernels>> built() {
      return build()
          .thenApply(
              program -> program.map(own -> new BuiltKernels(make.apply(passes(processor)), own)));
    }
  }

  /** Any thread may call it. */
  public CompletableFuture<Optional<GeneratedProgram>> stepper(Processor processor) {
    return new Part(processor, Stepper.NAME, stage::stepper).build();
  }

  /** Returns the stepper once it has been built. */
  BuiltKernels builtStepper(Processor processor) {
    return new Part(processor, Stepper.NAME, stage::stepper).built().join().orElseThrow();
  }

  CompletableFuture<Optional<BuiltKernels>> planner(Processor processor, int loop) {
    return new Part(processor, List.of(Planner.NAME, loop), passes -> stage.planner(passes, loop))
        .built();
  }

  CompletableFuture<Optional<BuiltKernels>> chunks(Processor processor, int loop) {
    return new Part(processor, loop, passes -> stage.chunks(passes, loop)).built();
  }
}
