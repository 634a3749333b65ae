package dev.sluice.internal.compiler.emit;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import java.util.List;
import java.util.Optional;

/**
 * Writes code that can go on from any of its {@link Sites}. It comes back through its own loops: on
 * the way, effects are passed by and their variables are taken from the saved state, while pure
 * values are computed again. So the code has no jump into a loop.
 */
public abstract class ResumableWriter extends EffectWriter {
  /** The variable with the site to come back to, which is 0 once the code runs normally. */
  protected static final String RESUME = "sluice_resume";

  protected final Sites sites;

  protected ResumableWriter(Sites sites, boolean onCpu) {
    // No driver makes vectors of such loops, and packets of bytes would move one by one.
    super(onCpu, Short.BYTES);
    this.sites = sites;
  }

  /** Returns where a variable is saved, or nothing if it is not. */
  protected abstract Optional<String> place(Value variable);

  private void restore(List<Value> variables) {
    variables.forEach(variable -> code.line("%s = %s;", variable, place(variable).orElse("0")));
  }

  protected void save(List<Value> variables) {
    variables.forEach(
        variable -> place(variable).ifPresent(place -> code.line("%s = %s;", place, variable)));
  }

  @Override
  protected boolean standsAlone(Effect effect) {
    return super.standsAlone(effect) || sites.number(effect) > 0;
  }

  @Override
  protected void guarded(List<Effect> group, Runnable statements) {
    Effect first = group.get(0);
    Runnable normally =
        () -> {
          if (first instanceof Effect.Loop && sites.number(first) > 0 && !first.guard().is(1)) {
            first.gives().forEach(variable -> code.line("%s = 0;", variable));
            code.block(
                code.filled("if (%s >= %s || %s)", RESUME, sites.number(first), first.guard()),
                statements);
          } else {
            super.guarded(group, statements);
          }
        };
    if (!sites.isPassable(first)) {
      normally.run();
      return;
    }
    code.block(code.filled("if (%s <= %s)", RESUME, sites.end(first)), normally);
    List<Value> given = group.stream().flatMap(effect -> effect.gives().stream()).toList();
    if (!given.isEmpty()) {
      code.block("else", () -> restore(given));
    }
  }

  @Override
  protected void enter(Effect.Loop loop) {
    if (sites.number(loop) == 0 || loop.carried().isEmpty()) {
      super.enter(loop);
      return;
    }
    code.block(code.filled("if (%s < %s)", RESUME, sites.number(loop)), () -> super.enter(loop));
    code.block(
        "else", () -> restore(loop.carried().stream().map(Effect.Carried::variable).toList()));
  }

  @Override
  protected void endIteration(Effect.Loop loop) {
    code.line("%s = 0;", RESUME);
  }
}
