package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How the stages of a {@link Request} run. Stages are known by their numbers. Immutable once it is
 * made.
 *
 * @param forms of those that start
 * @param exact the rings whose capacity can change a result
 * @param partitions a number that serial stages share if they must take turns in one work-item
 * @param vanished the elements that pass each ring which is fused away
 */
public record Placement(
    Map<Integer, Form> forms,
    Set<Integer> exact,
    Map<Integer, Integer> partitions,
    Map<Integer, Long> vanished,
    Gates gates) {
  /** The form of a stage. */
  public sealed interface Form {
    String reason();
  }

  /** It takes turns with others in one work-item. */
  public record Serial(String reason) implements Form {}

  /** It runs in chunks where its loops allow. See {@link ChunkedStage#weights}. */
  public record Chunked(ChunkedStage stage, List<Long> weights, String reason) implements Form {}

  /** It is a kernel whose steps run side by side, with the stages that are fused into it. */
  public record Swept(Sweep sweep, StagePasses.Program program, String reason) implements Form {}

  /** The stages that read its channels compute what they need of it. */
  public record Fused(String reason) implements Form {}
}
