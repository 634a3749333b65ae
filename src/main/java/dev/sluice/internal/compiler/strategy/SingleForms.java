package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.IdleUnits;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.compiler.transform.sweep.WorkGroups;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Chooses the forms that a stage has by itself: serial, as work-groups, or in chunks. Thread-safe.
 */
final class SingleForms {
  /**
   * Each compute unit that runs in chunks has launches of its own, which this many do not repay.
   */
  private static final int MOST_UNITS = 256;

  private static final long TINY = 256;

  private final StageForms source;
  private final Tuning tuning;
  private final Set<String> outlastLaunches;
  private final Map<NormalForm, ChunkedStage> chunked = new ConcurrentHashMap<>();
  private final Set<String> unbuildable = ConcurrentHashMap.newKeySet();

  SingleForms(StageForms source, Tuning tuning, Set<String> outlastLaunches) {
    this.source = source;
    this.tuning = tuning;
    this.outlastLaunches = outlastLaunches;
  }

  void refuse(String kernel) {
    unbuildable.add(kernel);
  }

  /** Returns a stage's form, unless it is one work-item's loop that may be fused or cut. */
  Optional<Placement.Form> withoutLoop(
      Stage stage, boolean closed, boolean isAnswered, String demanded) {
    String reason =
        !demanded.isEmpty()
            ? demanded
            : stage.aliased()
                ? "two of its parameters share a buffer that it writes"
                : unbuildable.contains(stage.kernel())
                    ? "its parallel form does not build"
                    : isTiny(stage, closed)
                        ? "its stream is too short to be worth a kernel of its own"
                        : "";
    if (!reason.isEmpty()) {
      return Optional.of(new Placement.Serial(reason));
    }
    NormalForm form = launched(stage);
    if (Work.possible(form, stage.inputs()).isEmpty()) {
      return Optional.of(new Placement.Fused("it has nothing to do in this launch"));
    }
    return stage.shape().mode() == Shape.Mode.GROUP
        ? Optional.of(groups(stage, form, closed, isAnswered))
        : Optional.empty();
  }

  /**
   * A whole pipeline of loops is left to fuse however short it is, as it then needs no scheduler.
   */
  private boolean isTiny(Stage stage, boolean closed) {
    NormalForm form = source.form(stage.kernel(), stage.shape());
    long items = stage.shape().mode() == Shape.Mode.GROUP ? stage.inputs().items() : 1;
    long iterations =
        Work.iterations(form.effects(), stage.inputs())
            .orElse(items > 1 && form.all(Effect.Loop.class).isEmpty() ? 1 : TINY);
    return !tuning.isEager()
        && (!closed || !stage.shape().equals(Shape.SINGLE))
        && iterations < TINY
        && items * iterations < TINY;
  }

  /** Returns a stage's form for its launch, if each of its ports is a ring of its own. */
  NormalForm launched(Stage stage) {
    NormalForm form = source.formFor(stage.kernel(), stage.shape(), stage.inputs());
    List<List<Object>> ends =
        form.ports().stream()
            .flatMap(
                port ->
                    stage.ring(port, source.channels).stream()
                        .mapToObj(ring -> List.<Object>of(ring, port.writes())))
            .toList();
    if (!form.ports().stream().allMatch(stage::knows) || Set.copyOf(ends).size() < ends.size()) {
      throw new Obstacle(form.kernel().at(), "it may reach one channel by two indexes");
    }
    return form;
  }

  private Placement.Form groups(Stage stage, NormalForm form, boolean closed, boolean isAnswered) {
    if (IntStream.range(0, 3)
        .anyMatch(d -> stage.inputs().size().get(d) % stage.shape().group().get(d) != 0)) {
      throw new Obstacle(form.kernel().at(), "its range is no multiple of its work-group");
    }
    Sweep sweep = source.passes.workGroups(stage.number(), form, stage.inputs());
    if (((!closed || isAnswered) && !WorkGroups.readsFirst(form))
        || sweep.rings().stream()
            .anyMatch(ring -> stage.ring(ring.port(), source.channels).isEmpty())) {
      throw new Obstacle(
          form.kernel().at(),
          (isAnswered ? "another stage" : "the host") + " may wait for a part of a work-group");
    }
    return new Placement.Swept(
        List.of(new Placement.Part(sweep, source.passes.program(sweep.kernels(), form))),
        "its work-groups run side by side");
  }

  /** A stage that outlives the launch starts in the serial form only if it can leave that again. */
  Placement.Form chunked(
      Request request, Stage stage, NormalForm form, boolean isShort, String notFlat) {
    if (tuning.prefersOneCommand(request)) {
      return new Placement.Serial("the host's ends are too small for chunks");
    }
    if (tuning.isLightPoller(form)) {
      return new Placement.Serial("it polls, and computes too little for chunks");
    }
    if (isShort
        && (!outlastLaunches.contains(stage.kernel()) || IdleUnits.waitingPort(form).isPresent())) {
      return new Placement.Serial(
          "its stream is too short for chunks" + (notFlat.isEmpty() ? "" : ", and " + notFlat));
    }
    if (ChannelGraph.computeUnits(form.kernel()).stream().reduce(1L, (a, b) -> a * b)
        > MOST_UNITS) {
      return new Placement.Serial("it has more than " + MOST_UNITS + " compute units");
    }
    ChunkedStage own = chunked.computeIfAbsent(form, key -> new ChunkedStage(form, source.passes));
    return new Placement.Chunked(own, own.weights(stage.inputs(), tuning), notFlat);
  }
}
