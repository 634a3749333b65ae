package dev.sluice.internal.compiler.transform.fusion;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.index.Effort;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Occurrences;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.index.Term;
import dev.sluice.internal.compiler.facts.nest.Dataflow;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Source;
import dev.sluice.internal.compiler.graph.Graphs;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Chooses among the places that a value may come from, for a {@link Recomputation}. Not
 * thread-safe.
 */
final class Arms {
  private static final int MOST_ARMS = 64;
  private static final long SHORT_EFFORT = 200_000;

  private final Recomputation code;
  private final Map<Index, Occurrences> choosing = new HashMap<>();

  Arms(Recomputation code) {
    this.code = code;
  }

  /** A source in a stage, with the bindings that hold there. */
  record Arm(Member member, Source source, List<Recomputation.Binding> bindings) {}

  /** Returns the value of the first arm that holds. Where none does, it does not matter. */
  Value chosen(List<Arm> all, Type type) {
    List<Arm> arms = new ArrayList<>();
    addPossible(all, Index.ONE, arms, new HashSet<>());
    List<Index> conditions = arms.stream().map(arm -> arm.source.when()).toList();
    List<Value> values =
        arms.stream()
            .map(
                arm ->
                    code.at(
                            arm.member,
                            arm.source.scope(),
                            arms.size() > 2 ? wherever(arm.source) : arm.source.instance(),
                            arm.bindings)
                        .of(arm.source.value()))
            .toList();
    if (values.size() < 2) {
      return values.isEmpty() ? Value.of(type, 0) : values.get(0);
    }
    Rerolling choice = new Rerolling(code.definitions, code.indexes, conditions);
    Value result = choice.of(values).orElseGet(() -> choice.selected(values));
    if (choice.of(values).isEmpty()
        && values.size() > 2
        && Graphs.reachable(values.subList(0, 1), code.definitions::uses).stream()
            .anyMatch(value -> code.definitions.of(value) instanceof Definitions.Last)) {
      code.choicesOfRuns.add(conditions.get(0));
    }
    choice.loads.forEach(code.origins::replaced);
    return result;
  }

  /**
   * Adds the arms that can hold. Those that only hand on what was stored elsewhere give way to
   * that.
   */
  private void addPossible(List<Arm> arms, Index within, List<Arm> found, Set<Value> passed) {
    Index open = within;
    for (Arm arm : arms) {
      Source source = arm.source;
      Index when = open.is(0) ? open : code.decided(open.and(source.when()));
      FlatLoop loop = arm.member.loop();
      Dataflow.Flow copied =
          !when.is(0)
                  && !when.is(1)
                  && arm.bindings.isEmpty()
                  && loop.nest.home(source.value()).equals(source.scope())
                  && loop.nest.definition(source.value()) != null
                  && !code.isKept(arm.member, source.value())
                  && found.size() < MOST_ARMS
              ? loop.dataflow.of(source.value()).filter(flow -> flow.cell().isEmpty()).orElse(null)
              : null;
      if (copied != null
          && loop.recurrences(source.scope()).cycleOf(source.value()).isEmpty()
          && passed.add(source.value())) {
        addPossible(
            code.at(arm.member, source.scope(), source.instance()).arms(source.value(), copied),
            when,
            found,
            passed);
      } else if (!when.is(0)) {
        found.add(
            new Arm(
                arm.member,
                new Source(when, source.scope(), source.instance(), source.value()),
                arm.bindings));
      }
      open = when.is(0) ? open : code.decided(open.and(source.when().not()));
    }
  }

  /** Gives a source an instance that also exists where it is not chosen, so that arms are alike. */
  private Index wherever(Source source) {
    List<Term.Root> roots = source.when().roots();
    if (roots.size() != 1 || roots.get(0).id() != 0 || !source.instance().roots().equals(roots)) {
      return source.instance();
    }
    return Effort.orElse(
        SHORT_EFFORT,
        () ->
            choosing
                .computeIfAbsent(
                    source.when(), when -> new Occurrences(new Series(roots.get(0).count(), when)))
                .simplest(source.instance()),
        source.instance());
  }
}
