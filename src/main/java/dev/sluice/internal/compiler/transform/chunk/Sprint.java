package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Further iterations of a loop in the {@link Stepper}, which test no ring and save nothing. In a
 * short loop, those tests and saves would take a third of the time.
 */
final class Sprint extends Copier {
  private static final long LARGEST_BODY = 100;

  /** How many iterations have run, and how the last of them, or else the one before, has ended. */
  record Outcome(Value iterations, Ending ending) {}

  private final Map<Port, RingEnd> rings;

  Sprint(Builder out, Set<Value> own, UnaryOperator<Value> outside, Map<Port, RingEnd> rings) {
    super(out, value -> value.isVariable() && !own.contains(value) ? outside.apply(value) : null);
    this.rings = rings;
  }

  static boolean suits(Effect.Loop loop) {
    return loop.all(Effect.Loop.class).isEmpty()
        && loop.all(Effect.Transfer.class).stream().noneMatch(Effect.Transfer::polls)
        && Effects.size(List.of(loop)) <= LARGEST_BODY;
  }

  /**
   * Writes at most so many iterations after one that has ended.
   *
   * @param outside gives the variables from before the loop, as the stepper has them
   */
  static Outcome write(
      Builder out,
      Effect.Loop loop,
      UnaryOperator<Value> outside,
      Map<Port, RingEnd> rings,
      Ending before,
      Value most) {
    return new Sprint(out, Effects.defined(List.of(loop)), outside, rings)
        .after(loop, before, most);
  }

  private Outcome after(Effect.Loop loop, Ending before, Value most) {
    Value done = Value.variable(LONG, "done");
    List<Effect.Carried> carried =
        new ArrayList<>(List.of(new Effect.Carried(done, Value.of(0), done.plus(1))));
    loop.states().forEach(state -> bind(state, state.twin()));
    List<Effect> body = out.nested(() -> copy(loop.body()));
    Ending own = endingOf(loop);
    for (int i = 0; i < loop.carried().size(); i++) {
      carried.add(
          new Effect.Carried(value(loop.states().get(i)), before.next().get(i), own.next().get(i)));
    }
    Value runs = before.again().and(Value.of(0).lessThan(most));
    List<Effect.Result> results = new ArrayList<>();
    UnaryOperator<Value> kept =
        last -> {
          Value variable = Value.variable(last.type, "last");
          results.add(new Effect.Result(variable, last));
          return variable;
        };
    Outcome outcome =
        new Outcome(
            kept.apply(done.plus(1)),
            new Ending(
                chosen(runs, own.next().stream().map(kept).toList(), before.next()),
                runs.select(kept.apply(own.again()), before.again()),
                chosen(runs, own.last().stream().map(kept).toList(), before.last())));
    Value again = own.again().and(done.plus(1).lessThan(most));
    out.add(new Effect.Loop(runs, carried, body, again, results, loop.at()));
    return outcome;
  }

  private static List<Value> chosen(Value condition, List<Value> then, List<Value> otherwise) {
    return IntStream.range(0, then.size())
        .mapToObj(i -> condition.select(then.get(i), otherwise.get(i)))
        .toList();
  }

  @Override
  protected void copy(Effect effect) {
    if (effect instanceof Effect.Transfer transfer) {
      RingEnd ring = requireNonNull(rings.get(transfer.port()));
      instead(transfer, () -> ring.move(this, transfer, ring.moved.getAndAdd(1)));
    } else {
      super.copy(effect);
    }
  }
}
