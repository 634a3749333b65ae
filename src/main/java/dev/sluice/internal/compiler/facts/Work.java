package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import java.util.List;
import java.util.OptionalLong;

/** How much a stage has to do in a launch. */
public final class Work {
  private static final double MOST = 1e15;

  private Work() {}

  /**
   * Returns the iterations of the innermost loops among some effects, if there are any and the
   * inputs tell them.
   */
  public static OptionalLong iterations(List<Effect> effects, Inputs inputs) {
    long sum = 0;
    for (Effect effect : effects) {
      if (effect instanceof Effect.Loop loop && !new Ranges(inputs).of(loop.guard()).is(0)) {
        OptionalLong trips = InductionVariable.trips(loop, inputs);
        OptionalLong inner =
            loop.all(Effect.Loop.class).isEmpty()
                ? OptionalLong.of(1)
                : iterations(loop.body(), inputs);
        if (trips.isEmpty() || inner.isEmpty()) {
          return OptionalLong.empty();
        }
        sum += (long) Math.min(MOST, (double) trips.getAsLong() * (double) inner.getAsLong());
      }
    }
    return Effects.all(effects, Effect.Loop.class).isEmpty()
        ? OptionalLong.empty()
        : OptionalLong.of(sum);
  }

  /** Returns the effects of a stage that a launch can have. */
  public static List<Effect> possible(NormalForm form, Inputs inputs) {
    return Slice.visible(Copier.copy(form.effects(), new Ranges(inputs)::decided));
  }
}
