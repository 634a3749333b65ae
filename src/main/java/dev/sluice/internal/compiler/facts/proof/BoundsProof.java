package dev.sluice.internal.compiler.facts.proof;

import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Ranges;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells for any launch which of a kernel's effects may fail. For {@code if (i < n) y[i] = 0}, with
 * {@code i} the global id, a launch compares {@code 4 * (min(size, n) - 1)} with the bytes of
 * {@code y}. Immutable.
 */
public final class BoundsProof {
  private final Shape shape;

  /** The effects that are not good in every launch, by their places among {@link Effects#all}. */
  private final int[] places;

  /** Gives for each of them the values of the condition under which it is bad. */
  private final Computation failures;

  private final BitSet parameters = new BitSet();

  /**
   * For the place of each check against an argument's size, the position of the parameter with that
   * size.
   */
  private final Map<Integer, Integer> sizes = new HashMap<>();

  /**
   * Analyses a kernel.
   *
   * @param failure gives the condition under which an effect is bad
   */
  public BoundsProof(NormalForm form, Function<Effect, Value> failure) {
    shape = form.shape();
    List<Effect> all = Effects.all(form.effects());
    IdentityHashMap<Effect, Bound> found = new Walk(all, failure).through(form.effects());
    BitSet open = new BitSet();
    List<Bound> wanted = new ArrayList<>();
    for (int i = 0; i < all.size(); i++) {
      Bound fails = found.get(all.get(i));
      if (fails != null && (fails.fixed == null || mayHold(fails.fixed))) {
        open.set(i);
        wanted.add(fails);
        if (all.get(i) instanceof Effect.Check check) {
          for (Value leaf : check.length().leaves()) {
            if (leaf.input() instanceof Input.Argument size) {
              sizes.put(i, size.index());
            }
          }
        }
      }
    }
    places = open.stream().toArray();
    failures = new Computation(wanted);
    for (Value leaf : Value.leaves(failures.inputs())) {
      if (leaf.input() instanceof Input.Argument argument) {
        parameters.set(argument.index());
      }
    }
  }

  private static boolean mayHold(Interval condition) {
    return !condition.isEmpty() && !condition.is(0);
  }

  /** Returns the steps that each answer takes. */
  public int length() {
    return failures.length();
  }

  /** Returns whether the answer may depend on the argument at a position. */
  public boolean dependsOn(int parameter) {
    return parameters.get(parameter);
  }

  /** Returns the effects that a launch may fail, by their places among {@link Effects#all}. */
  public BitSet unproved(Inputs inputs) {
    Ranges known = new Ranges(inputs.forMembers(shape, new Interval(0, shape.groupItems() - 1)));
    Interval[] conditions = failures.run(known::of);
    BitSet unproved = new BitSet();
    for (int i = 0; i < places.length; i++) {
      if (mayHold(conditions[i])) {
        unproved.set(places[i]);
      }
    }
    return unproved;
  }

  /**
   * Returns the positions of the parameters with the sizes that some effects are checked against.
   */
  public Set<Integer> sizesOf(BitSet effects) {
    return effects.stream()
        .mapToObj(sizes::get)
        .filter(Objects::nonNull)
        .collect(Collectors.toSet());
  }

  /** One pass over the effects, with the facts that hold at each. */
  private static final class Walk {
    private static final int DEEPEST_INPUT = 8;

    private final Bounds bounds = new Bounds();
    private final IdentityHashMap<Effect, Value> conditions = new IdentityHashMap<>();
    private final IdentityHashMap<Effect, Bound> found = new IdentityHashMap<>();

    /** The values from which the conditions and the guards are computed, through loops too. */
    private final Set<Value> relevant = new HashSet<>();

    Walk(List<Effect> all, Function<Effect, Value> failure) {
      Map<Value, List<Value>> sources = new HashMap<>();
      Deque<Value> open = new ArrayDeque<>();
      for (Effect effect : all) {
        Value fails = failure.apply(effect);
        if (effect instanceof Effect.Loop loop) {
          open.addAll(List.of(loop.guard(), loop.again()));
          loop.carried()
              .forEach(
                  state -> sources.put(state.variable(), List.of(state.first(), state.next())));
          loop.results().forEach(result -> sources.put(result.variable(), List.of(result.last())));
        } else if (!fails.is(0)) {
          conditions.put(effect, fails);
          open.addAll(List.of(effect.guard(), fails));
        }
      }
      while (!open.isEmpty()) {
        Value value = open.pop();
        if (value.isInteger() && relevant.add(value)) {
          open.addAll(sources.getOrDefault(value, value.operands));
        }
      }
    }

    IdentityHashMap<Effect, Bound> through(List<Effect> effects) {
      follow(effects, new PathFacts(bounds, this::given), true);
      return found;
    }

    /**
     * A launch works out for itself what comes from its numbers in another way than by integer
     * arithmetic.
     */
    private @Nullable Bound given(Value value) {
      return value.isInteger()
              && !value.isConstant()
              && !Ranges.followsFromOperands(value)
              && isShortFormula(value, DEEPEST_INPUT)
          ? bounds.input(value)
          : null;
    }

    private static boolean mayDivideByZero(Value value) {
      return value.isInteger()
          && value.op instanceof Op.Binary binary
          && binary.operator().divides()
          && !binary.right().isNonZeroConstant();
    }

    private static boolean isShortFormula(Value value, int depth) {
      return depth > 0
          && !value.isVariable()
          && !mayDivideByZero(value)
          && value.operands.stream().allMatch(operand -> isShortFormula(operand, depth - 1));
    }

    /**
     * Returns the facts after some effects. A pass that does not judge only looks for the results
     * of loops.
     */
    private PathFacts follow(List<Effect> effects, PathFacts before, boolean judges) {
      PathFacts facts = before;
      for (Effect effect : effects) {
        Value fails = conditions.get(effect);
        if (effect instanceof Effect.Loop loop && (judges || !resultsOf(loop).isEmpty())) {
          facts = facts.with(results(loop, facts.where(loop.guard(), true), judges));
        } else if (judges && fails != null) {
          found.put(effect, facts.where(effect.guard(), true).reached(fails));
        }
      }
      return facts;
    }

    private static boolean needsInnerLoops(Effect.Loop loop, List<Effect.Carried> states) {
      Set<Value> used =
          Value.leaves(
              Stream.concat(Stream.of(loop.again()), states.stream().map(Effect.Carried::next))
                  .toList());
      return loop.body().stream()
          .anyMatch(
              inner -> inner instanceof Effect.Loop && !Collections.disjoint(inner.gives(), used));
    }

    private List<Effect.Result> resultsOf(Effect.Loop loop) {
      return loop.results().stream()
          .filter(result -> relevant.contains(result.variable()))
          .toList();
    }

    private Map<Value, Bound> results(Effect.Loop loop, PathFacts entered, boolean judges) {
      List<Effect.Carried> states =
          loop.carried().stream().filter(state -> relevant.contains(state.variable())).toList();
      Map<Value, Bound> during =
          states.isEmpty() || bounds.areTooMany()
              ? Map.of()
              : LoopStates.of(
                  loop,
                  states,
                  needsInnerLoops(loop, states) ? follow(loop.body(), entered, false) : entered);
      PathFacts end = follow(loop.body(), entered.with(during), judges);
      Map<Value, Bound> results = new HashMap<>();
      for (Effect.Result result : resultsOf(loop)) {
        // A loop that is passed by gives zeros.
        results.put(
            result.variable(),
            bounds.hull(end.reached(result.last()), bounds.fixed(Interval.of(0))));
      }
      return results;
    }
  }
}
