package dev.sluice.internal.compiler.ir;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Copies effects with new variables, and simplifies their values again on the way. A pass overrides
 * what it changes. An effect whose guard turns out false is left out. One copier makes one copy.
 */
public class Copier {
  protected final Builder out;
  private final Substitution values;

  public Copier(Builder out) {
    this(out, value -> null);
  }

  /** The rule gives what takes the place of a value in the copy, or null. */
  public Copier(Builder out, Function<Value, @Nullable Value> rule) {
    this.out = out;
    values = new Substitution(rule);
  }

  /** Returns a copy of effects with some values replaced. */
  public static List<Effect> copy(List<Effect> effects, Function<Value, @Nullable Value> rule) {
    return new Copier(new Builder(), rule).copied(effects);
  }

  /** Returns what a value is in the copy. */
  public final Value value(Value original) {
    return values.apply(original);
  }

  /** Says what a variable is in the copy. That must come before its first use in another value. */
  public final void bind(Value variable, Value value) {
    values.put(variable, value);
  }

  public final void copy(List<Effect> effects) {
    effects.forEach(this::copy);
  }

  /** Copies effects, and returns all that its builder holds. */
  public final List<Effect> copied(List<Effect> effects) {
    copy(effects);
    return out.effects();
  }

  protected void copy(Effect effect) {
    copyIf(Value.TRUE, effect);
  }

  /** Copies an effect so that it happens only where a condition of the copy holds too. */
  protected final void copyIf(Value condition, Effect effect) {
    guarded(
        effect,
        condition,
        () -> {
          if (effect instanceof Effect.Loop loop) {
            loop(loop, state -> value(state.first()), () -> copy(loop.body()));
          } else {
            effect.gives().forEach(variable -> bind(variable, variable.twin()));
            out.add(
                Effects.withBody(
                    effect.map(Value.TRUE, values), body -> out.nested(() -> copy(body))));
          }
        });
  }

  /**
   * Writes what takes the place of an effect, under its guard. That binds the effect's variables.
   */
  protected final void instead(Effect effect, Runnable replacement) {
    guarded(effect, Value.TRUE, replacement);
  }

  private void guarded(Effect effect, Value condition, Runnable replacement) {
    effect.gives().forEach(variable -> bind(variable, Value.of(variable.type, 0)));
    out.when(condition, () -> out.when(value(effect.guard()), replacement));
  }

  /** What the end of an iteration gives its loop: the next states, its test, and the results. */
  public record Ending(List<Value> next, Value again, List<Value> last) {}

  /** Writes a copy of a loop without its guard, with given first values and a given body. */
  protected final void loop(
      Effect.Loop loop, Function<Effect.Carried, Value> first, Runnable body) {
    loop(loop, first, body, ending -> ending);
  }

  /** Does so, and lets some code at the end of the body change what an iteration gives. */
  protected final void loop(
      Effect.Loop loop,
      Function<Effect.Carried, Value> first,
      Runnable body,
      UnaryOperator<Ending> end) {
    List<Value> firsts = loop.carried().stream().map(first).toList();
    List<Value> states = loop.states().stream().map(Value::twin).toList();
    IntStream.range(0, states.size())
        .forEach(i -> bind(loop.carried().get(i).variable(), states.get(i)));
    List<Ending> endings = new ArrayList<>();
    List<Effect> inner =
        out.nested(
            () -> {
              body.run();
              endings.add(end.apply(endingOf(loop)));
            });
    Ending ending = endings.get(0);
    List<Effect.Result> results = new ArrayList<>();
    for (int i = 0; i < loop.results().size(); i++) {
      Value variable = loop.results().get(i).variable();
      results.add(new Effect.Result(variable.twin(), ending.last.get(i)));
      bind(variable, results.get(i).variable());
    }
    out.add(
        new Effect.Loop(
            Value.TRUE,
            IntStream.range(0, states.size())
                .mapToObj(i -> new Effect.Carried(states.get(i), firsts.get(i), ending.next.get(i)))
                .toList(),
            inner,
            ending.again,
            results,
            loop.at()));
  }

  /** Returns what the iteration that has just been copied gives its loop. */
  protected final Ending endingOf(Effect.Loop loop) {
    List<Value> last = loop.results().stream().map(result -> value(result.last())).toList();
    return new Ending(
        loop.carried().stream().map(state -> value(state.next())).toList(),
        value(loop.again()),
        last);
  }
}
