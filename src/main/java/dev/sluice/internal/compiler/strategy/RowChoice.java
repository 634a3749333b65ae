package dev.sluice.internal.compiler.strategy;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.rows.Counts;
import dev.sluice.internal.compiler.facts.rows.RowLoop;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.transform.sweep.Rows;
import dev.sluice.internal.compiler.transform.sweep.StepLoop;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.compiler.transform.sweep.WorkGroups;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Finds the stages that cannot be fused, but whose rows can run side by side as they are. */
final class RowChoice {
  private final StageForms source;
  private final Tuning tuning;
  private final Predicate<Stage> isAwaited;
  private final FlatStages partners;
  private final Map<Stage, NormalForm> open;

  /**
   * Takes the stages that have no form yet, and share no memory.
   *
   * @param isAwaited tells whether somebody may wait for a part of a stage's row
   */
  RowChoice(
      StageForms source,
      Tuning tuning,
      Predicate<Stage> isAwaited,
      FlatStages partners,
      Map<Stage, NormalForm> open) {
    this.source = source;
    this.tuning = tuning;
    this.isAwaited = isAwaited;
    this.partners = partners;
    this.open = new LinkedHashMap<>(open);
  }

  /** Returns the forms of those that it has found, and of their feeders. */
  Map<Integer, Placement.Form> forms() {
    Map<Integer, Placement.Form> forms = new HashMap<>();
    for (Stage stage : List.copyOf(open.keySet())) {
      try {
        if (open.containsKey(stage)) {
          Placement.Swept swept = partners.attempt(stage, () -> swept(stage));
          swept
              .main()
              .sweep()
              .stages()
              .forEach(number -> forms.put(number, new Placement.Fused(swept.reason())));
          forms.put(stage.number(), swept);
          open.keySet().removeIf(other -> forms.containsKey(other.number()));
        }
      } catch (Obstacle e) {
        // Why it cannot be fused says more.
      }
    }
    return forms;
  }

  private Rows.Launched launched(Stage stage) {
    return new Rows.Launched(stage.number(), requireNonNull(open.get(stage)), stage.inputs());
  }

  private Placement.Swept swept(Stage stage) {
    Rows.Launched driver = launched(stage);
    NormalForm form = driver.form();
    if (form.all(Effect.Loop.class).size() < 2
        || form.all(Effect.Loop.class).stream().anyMatch(loop -> loop.again().is(1))
        || form.all(Effect.Transfer.class).stream()
            .anyMatch(call -> call.moved() != null || partners.ring(stage, call.port()) < 0)
        || (isAwaited.test(stage) && !WorkGroups.readsFirst(form))) {
      throw new Obstacle(form.kernel().at(), "it has no rows");
    }
    List<Effect> row = RowLoop.of(form, stage.inputs()).loop().body();
    Map<Stage, Map<Port, Port>> feeders = new LinkedHashMap<>();
    for (Port port : form.ports()) {
      if (!port.writes() && Counts.fixed(row, port, stage.inputs()).isEmpty()) {
        partners
            .partner(stage, port)
            .map(FlatStages.End::stage)
            .filter(open::containsKey)
            .ifPresent(writer -> feeders.put(writer, new HashMap<>()));
      }
    }
    for (Port port : form.ports()) {
      partners
          .partner(stage, port)
          .filter(any -> !port.writes())
          .ifPresent(
              writer ->
                  feeders.getOrDefault(writer.stage(), new HashMap<>()).put(port, writer.port()));
    }
    StepLoop loop =
        source.passes.rows(
            driver,
            feeders.entrySet().stream()
                .map(own -> new Rows.Feeder(launched(own.getKey()), own.getValue()))
                .toList());
    if (!tuning.hasEnoughRows(loop)) {
      throw new Obstacle(form.kernel().at(), "it has too few rows");
    }
    Sweep sweep = source.passes.spread(loop);
    return new Placement.Swept(
        List.of(new Placement.Part(sweep, source.passes.program(sweep.kernels(), form))),
        "the iterations of its outer loop are independent");
  }
}
