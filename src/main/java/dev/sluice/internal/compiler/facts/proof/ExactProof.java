package dev.sluice.internal.compiler.facts.proof;

import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Function;

/**
 * Decides for one launch whether effects can fail whose places follow from counters. It knows how
 * counters that are kept by hand move together, which intervals cannot tell. It can take seconds.
 */
public final class ExactProof {
  private ExactProof() {}

  /**
   * Returns those of some effects that it cannot show to be good. Both sets have places among
   * {@link Effects#all}.
   *
   * @param failure gives the condition under which an effect is bad
   */
  public static BitSet unproved(
      NormalForm form, Inputs inputs, BitSet doubted, Function<Effect, Value> failure) {
    List<Effect> all = Effects.all(form.effects());
    IdentityHashMap<Effect, Integer> places = new IdentityHashMap<>();
    doubted.stream().forEach(place -> places.put(all.get(place), place));
    List<Effect> marked =
        Effects.rewrite(
            form.effects(),
            effect -> {
              List<Effect> kept = effect instanceof Effect.Check ? List.of() : List.of(effect);
              Integer place = places.get(effect);
              return place == null
                  ? kept
                  : Generated.concat(
                      List.of(mark(place, effect.guard().and(failure.apply(effect)))), kept);
            });
    NormalForm marks =
        form.withEffects(Slice.of(marked, Effect.Check.class::isInstance, List.of()));
    Position at = form.kernel().at();
    return OptionalWork.orElse(
        "prove the accesses of '" + form.kernel().name() + "'",
        at,
        () -> FlatLoop.within(at, () -> reached(new FlatLoop(marks, inputs))),
        doubted);
  }

  /** Returns an effect that happens where the one at a place fails. */
  private static Effect mark(int place, Value fails) {
    return new Effect.Check(
        fails, "", Value.of(place), 1, 1, Value.of(0), false, List.of(), Position.GENERATED);
  }

  private static BitSet reached(FlatLoop loop) {
    BitSet found = new BitSet();
    for (Site site : loop.nest.sites) {
      if (site.effect() instanceof Effect.Check mark
          && !Search.isNever(loop.evolution.mayHold(site.guard(), site.scope()))) {
        found.set((int) mark.offset().bits());
      }
    }
    return found;
  }
}
