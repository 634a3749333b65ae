package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.transform.fusion.Layer;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the stages of a {@link Request} run. Stages are known by their numbers. Immutable once it is
 * made.
 *
 * @param forms of those that start
 * @param exact the rings whose capacity can change a result
 * @param partitions a number that serial stages share if they must take turns in one work-item
 * @param vanished the elements that pass each ring which is fused away
 * @param chain runs all the stages, if they need no scheduler
 */
public record Placement(
    Map<Integer, Form> forms,
    Set<Integer> exact,
    Map<Integer, Integer> partitions,
    Map<Integer, Long> vanished,
    Gates gates,
    Optional<Chain> chain) {
  /** Returns whether it has stages, and each runs in a sweep that ends. */
  public boolean hasOnlySweeps() {
    for (Form form : forms.values()) {
      if (!(form instanceof Fused || (form instanceof Swept swept && !swept.isEndless))) {
        return false;
      }
    }
    return !forms.isEmpty();
  }

  /** Returns the sweeps that compute a stage. */
  List<Sweep> sweepsOf(int stage) {
    return forms.values().stream()
        .flatMap(
            form -> form instanceof Swept swept ? Stream.of(swept.main().sweep()) : Stream.empty())
        .filter(sweep -> sweep.stages().contains(stage))
        .toList();
  }

  /** Returns whether the code that runs a stage has tests that may fail, if the program has any. */
  public boolean hasTests(int stage) {
    Form own = forms.get(stage);
    if (own instanceof Chunked chunked) {
      return chunked.stage.hasTests;
    }
    return own instanceof Serial serial
        ? serial.mayFailTests
        : forms.values().stream()
            .anyMatch(
                form ->
                    form instanceof Swept swept
                        && swept.parts.stream().anyMatch(Part::hasTests)
                        && swept.parts.stream()
                            .anyMatch(part -> part.sweep.stages().contains(stage)));
  }

  /** The form of a stage. */
  public sealed interface Form {
    String reason();
  }

  /**
   * It takes turns with others in one work-item.
   *
   * @param mayFailTests is false if its launch is proved to make no bad access
   */
  public record Serial(String reason, boolean mayFailTests) implements Form {
    public Serial(String reason) {
      this(reason, true);
    }
  }

  /**
   * It runs in chunks where its loops allow. See {@link ChunkedStage#weights}.
   *
   * @param notFused why it is no fused loop, or is empty
   */
  public record Chunked(ChunkedStage stage, List<Long> weights, String notFused) implements Form {
    @Override
    public String reason() {
      return "it is tried in chunks" + (notFused.isEmpty() ? "" : ", as " + notFused);
    }
  }

  /**
   * It is a kernel whose steps run side by side, with the stages that are fused into it.
   *
   * @param isEndless whether its steps stand for a loop that never ends, and so are run over and
   *     over
   */
  public record Swept(List<Part> parts, String reason, boolean isEndless) implements Form {
    Swept(List<Part> parts, String reason) {
      this(parts, reason, false);
    }

    /** Returns whether it has rings that only a chain can provide. */
    boolean needsChain() {
      Sweep sweep = main().sweep();
      return parts.size() > 1
          || sweep.rings().stream()
              .anyMatch(ring -> !ring.movesAlong() && ring.stage() == sweep.stages().get(0));
    }

    /** Returns the last part. Any others compute {@link Layer}s for it, and run only in a chain. */
    public Part main() {
      return parts.get(parts.size() - 1);
    }
  }

  /** A sweep with its source. It equals only itself. */
  public record Part(Sweep sweep, StagePasses.Program program, boolean hasTests) {
    Part(Sweep sweep, StagePasses.Program program) {
      this(
          sweep,
          program,
          sweep.kernels().stream()
              .anyMatch(kernel -> !Effects.all(kernel.body(), Effect.Report.class).isEmpty()));
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return this == other;
    }

    @Override
    public int hashCode() {
      return program.text().hashCode();
    }
  }

  /** The stages that read its channels compute what they need of it. */
  public record Fused(String reason) implements Form {}
}
