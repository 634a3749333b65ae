package dev.sluice.internal.runtime.placement;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.strategy.Chain;
import dev.sluice.internal.compiler.strategy.Gates;
import dev.sluice.internal.compiler.strategy.Placement;
import dev.sluice.internal.compiler.strategy.Request;
import dev.sluice.internal.compiler.strategy.Sharing;
import dev.sluice.internal.compiler.strategy.Stage;
import dev.sluice.internal.compiler.strategy.Tuning;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Two launches as one {@link Chain}. The first, the <em>primer</em>, leaves elements in channels
 * and ends. The second is a pipeline that polls those channels, and takes all of the elements.
 *
 * @param request has the stages of both
 */
public record PrimedChain(Request request, Placement placement) {

  /** Returns whether a pipeline finds nothing but what it polls for, and needs only sweeps. */
  public static boolean mayEndWith(Request request, Placement placement) {
    return !request.waiting().isEmpty()
        && request.together()
        && request.closed()
        && request.waiting().keySet().containsAll(request.filled())
        && request.stages().stream().noneMatch(stage -> stage.status() == Stage.Status.RUNNING)
        && placement.gates().sharers().isEmpty()
        && placement.hasOnlySweeps();
  }

  /** Returns nothing unless the primer sends just the elements that the pipeline was placed for. */
  public static Optional<PrimedChain> of(
      Request primer,
      Placement first,
      Request pipeline,
      Placement second,
      ChannelGraph channels,
      Tuning tuning) {
    Map<Integer, Placement.Form> forms = new LinkedHashMap<>(first.forms());
    forms.putAll(second.forms());
    if (!first.hasOnlySweeps()
        || !mayEndWith(pipeline, second)
        || forms.size() < first.forms().size() + second.forms().size()) {
      return Optional.empty();
    }
    List<Stage> stages =
        pipeline.stages().stream()
            .map(own -> first.forms().containsKey(own.number()) ? primer.stage(own.number()) : own)
            .toList();
    Request both =
        new Request(stages, true, true, Set.of(), Map.of(), Sharing.NONE, pipeline.ends(), false);
    Optional<Chain> chain =
        Chain.of(both, forms.values(), channels, tuning).filter(own -> startsWith(own, first));
    Map<Integer, Long> traffic = new HashMap<>(first.vanished());
    traffic.putAll(second.vanished());
    chain.ifPresent(own -> traffic.putAll(own.traffic(both, channels)));
    return chain.isPresent()
            && pipeline.waiting().entrySet().stream()
                .allMatch(ring -> ring.getValue().equals(traffic.getOrDefault(ring.getKey(), 0L)))
        ? Optional.of(
            new PrimedChain(
                both, new Placement(forms, Set.of(), Map.of(), traffic, Gates.NONE, chain)))
        : Optional.empty();
  }

  /** The pipeline may load what the primer stores, so no batch of the primer may come late. */
  private static boolean startsWith(Chain chain, Placement primer) {
    boolean isOver = false;
    for (Chain.Batch batch : chain.batches()) {
      int stage = chain.links().get(batch.link()).part().sweep().stages().get(0);
      boolean isPrimer = primer.forms().containsKey(stage);
      if (isPrimer && isOver) {
        return false;
      }
      isOver |= !isPrimer;
    }
    return true;
  }
}
