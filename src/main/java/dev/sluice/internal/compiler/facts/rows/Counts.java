package dev.sluice.internal.compiler.facts.rows;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.facts.InductionVariable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Substitution;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;

/** Tells how many elements some effects move on a port. */
public final class Counts {
  private Counts() {}

  /** Returns that number, if the launch tells it. */
  public static OptionalLong fixed(List<Effect> effects, Port port, Inputs inputs) {
    long sum = 0;
    for (Effect effect : effects) {
      if (!calls(effect, port).isEmpty()) {
        OptionalLong trips =
            effect instanceof Effect.Loop loop
                ? InductionVariable.trips(loop, inputs)
                : OptionalLong.of(1);
        OptionalLong each =
            effect instanceof Effect.Loop ? fixed(effect.body(), port, inputs) : OptionalLong.of(1);
        if (!effect.guard().is(1) || trips.isEmpty() || each.isEmpty()) {
          return OptionalLong.empty();
        }
        sum = Math.addExact(sum, Math.multiplyExact(trips.getAsLong(), each.getAsLong()));
      }
    }
    return OptionalLong.of(sum);
  }

  public static List<Effect.Transfer> calls(Effect effect, Port port) {
    return Effects.all(List.of(effect), Effect.Transfer.class).stream()
        .filter(call -> call.port().equals(port))
        .toList();
  }

  /** So many elements as a value and a constant give together, or none if that is negative. */
  public record Length(Value base, long more) {
    static Length between(Value from, Value to, long more) {
      Value length = exact(to).minus(exact(from));
      return new Length(length.base(), length.addend() + more);
    }

    /** A signed sum that overflowed would be undefined in the source. */
    private static Value exact(Value value) {
      boolean isExact =
          value.op instanceof Op.Binary sum && (value.type == INT || new Ranges().isExact(sum));
      return value.isWithConstant(Operator.ADD) && isExact
          ? exact(value.base()).plus(value.addend())
          : value.as(LONG);
    }
  }

  /**
   * Returns how often a loop makes a call that stands in its body, if the call comes in each of the
   * loop's first iterations and in no later one.
   */
  public static Optional<Length> leading(Effect.Loop loop, Effect.Transfer call) {
    Set<Value> own = Effects.defined(List.of(loop));
    for (Effect.Carried counter : loop.carried()) {
      Optional<Value> end = limit(loop.again(), counter, counter.next(), own);
      Value enters =
          new Substitution(value -> value.equals(counter.next()) ? counter.first() : null)
              .apply(loop.again());
      if (end.isEmpty()
          || !loop.body().contains(call)
          || !(loop.guard().equals(enters)
              || (loop.guard().is(1) && new Ranges().of(enters).is(1)))) {
        continue;
      }
      boolean rises = counter.next().addend() == 1;
      Function<Value, Length> upTo =
          last ->
              rises
                  ? Length.between(counter.first(), last, 0)
                  : Length.between(last, counter.first(), 0);
      Length trips = upTo.apply(end.get());
      return call.guard().is(1)
          ? Optional.of(trips)
          : limit(call.guard(), counter, counter.variable(), own)
              // A test for zero holds again when the counter has passed that.
              .filter(any -> call.guard().operator() != Operator.NOT_EQUAL)
              .map(upTo)
              .filter(calls -> calls.base.equals(trips.base) && calls.more <= trips.more);
    }
    return Optional.empty();
  }

  /** Returns the first value of a counter that steps by one for which a test of it fails. */
  private static Optional<Value> limit(
      Value test, Effect.Carried counter, Value tested, Set<Value> inner) {
    boolean rises = counter.next().equals(counter.variable().plus(1));
    if (!(test.op instanceof Op.Binary comparison)
        || counter.variable().type.scalar().bytes() != 4
        || !(rises || counter.next().equals(counter.variable().plus(-1)))) {
      return Optional.empty();
    }
    boolean isLeft = comparison.left().equals(tested);
    Value other = isLeft ? comparison.right() : comparison.left();
    Operator strict = rises == isLeft ? Operator.LESS : Operator.GREATER;
    return Optional.of(other)
        .filter(
            any ->
                comparison.operands().contains(tested)
                    && Collections.disjoint(other.leaves(), inner))
        .filter(
            any ->
                comparison.operator() == strict
                    || (comparison.operator() == Operator.NOT_EQUAL
                        && !rises
                        && other.is(0)
                        && new Ranges().of(counter.first()).least() >= 0));
  }
}
