package dev.sluice.internal.compiler.transform.fusion;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.ULONG;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Term;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes values of indexes, in 32 bits where those are enough. Sizes that may change from launch to
 * launch become inputs, so that one kernel serves them all. Not thread-safe.
 */
final class IndexValues {
  /** A loop this long is worth a kernel of its own for its divisors. */
  private static final long LONG_LOOP = 1 << 22;

  private static final long SMALL = 16;
  private static final long NEAR = 1 << 16;
  private static final int MOST_INPUTS = 32;
  private static final long WORD = 1L << 32;

  private final Map<Term.Root, Value> roots = new LinkedHashMap<>();
  private final Map<List<Object>, Value> made = new HashMap<>();
  private final Map<Index, Index> multiples = new HashMap<>();
  private final Set<Value> inputs = new HashSet<>();
  private final Term.Root step;
  private final boolean isLong;

  /**
   * Takes the root of the step's number, with its value.
   *
   * @param work the values that the whole launch computes, roughly
   */
  IndexValues(Term.Root step, Value number, double work) {
    this.step = step;
    roots.put(step, number);
    isLong = work >= LONG_LOOP * SMALL;
  }

  /** Returns a new root for a value that lies from 0 to before a count. */
  Term.Root root(Value value, long count) {
    Term.Root root = new Term.Root(roots.size() + 1, count);
    roots.put(root, value);
    return root;
  }

  Value valueOf(Term.Root root) {
    return requireNonNull(roots.get(root));
  }

  private Value input(Type type, long number) {
    Value known = Sweep.known(type, number);
    return inputs.contains(known) || (inputs.size() < MOST_INPUTS && inputs.add(known))
        ? known
        : Value.of(type, number);
  }

  /**
   * A size that is multiplied or divided by is spelled out where that pays, or is unlikely to
   * change.
   */
  private Value size(Type type, long number) {
    return isLong || Math.abs(number) <= SMALL || Long.bitCount(Math.abs(number)) == 1
        ? Value.of(type, number)
        : input(type, number);
  }

  /** Returns a choice among constants as a multiple of a digit, if it is one. */
  Index simplest(Index choice) {
    return multiples.computeIfAbsent(choice, Search::asMultiple);
  }

  /** Returns the number of steps of a loop. */
  Value length(Index steps) {
    Type type = steps.range().fits(INT) ? INT : LONG;
    return steps.isConstant() ? size(type, steps.constant()) : of(steps, type);
  }

  /** Returns an index, wrapped into an integer type or as a truth value. */
  Value of(Index index, Type type) {
    if (type == BOOL) {
      return isNatural(index.plus(-1));
    }
    Type wide = type.scalar().bytes() == 8 ? LONG : type == INT ? INT : UINT;
    // What counts down starts at a size, and so does all of the finish.
    long start =
        !index.isConstant()
            ? falling(index)
            : step.count() <= 1 && index.constant() > SMALL ? index.constant() : 0;
    long unit = Math.min(Long.lowestOneBit(start | SMALL), SMALL);
    Value sum = variablePart(index, wide);
    return (start == 0 ? sum : sum.plus(input(wide, start / unit).times(unit)))
        .plus(index.constant() - start)
        .as(type);
  }

  private boolean grows(Term term) {
    return term.equals(step)
        || (term instanceof Term.Digit digit
            && digit.count() == 0
            && digit.of().factors().containsKey(step));
  }

  private long falling(Index index) {
    return index.factors().entrySet().stream()
        .filter(part -> part.getValue() < 0 && grows(part.getKey()))
        .mapToLong(part -> -part.getValue() * part.getKey().range().most())
        .sum();
  }

  /** What changes least is added first, so that loops can share it. */
  private Value variablePart(Index index, Type type) {
    Value sum = Value.of(type, 0);
    for (Term term :
        index.factors().keySet().stream()
            .sorted(Comparator.comparingInt(IndexValues::latestRoot))
            .toList()) {
      sum = sum.plus(term(term, type).times(size(type, requireNonNull(index.factors().get(term)))));
    }
    return sum;
  }

  private static int latestRoot(Term term) {
    return term instanceof Term.Root root
        ? root.id()
        : term.parts().stream()
            .flatMap(part -> part.allTerms().stream())
            .mapToInt(inner -> inner instanceof Term.Root root ? root.id() : 0)
            .max()
            .orElse(0);
  }

  private Value term(Term term, Type type) {
    List<Object> key = List.of(term, type);
    Value result = made.get(key);
    if (result == null) {
      result =
          term instanceof Term.Choice choice
              ? isNatural(choice.test())
                  .select(of(choice.then(), type), of(choice.otherwise(), type))
              : term instanceof Term.Digit digit
                  ? digit(digit).as(type)
                  : requireNonNull(roots.get(term)).as(type);
      made.put(key, result);
    }
    return result;
  }

  private Value digit(Term.Digit digit) {
    long period = digit.stride() * digit.count();
    Type type = digit.of().range().fits(UINT) || (period > 0 && WORD % period == 0) ? UINT : ULONG;
    Value quotient = of(digit.of(), type).apply(Operator.DIVIDE, size(type, digit.stride()));
    return digit.count() == 0 || (type == UINT && period == WORD)
        ? quotient
        : quotient.apply(Operator.REMAINDER, size(type, digit.count()));
  }

  private Value isNatural(Index test) {
    if (test.least() >= 0 || test.most() < 0) {
      return Value.of(test.least() >= 0);
    }
    if (test.onlyTerm() instanceof Term.Choice choice && test.most() - test.least() == 1) {
      long factor = requireNonNull(test.factors().get(choice));
      return isNatural(choice.test())
          .select(
              isNatural(choice.then().times(factor).plus(test.constant())),
              isNatural(choice.otherwise().times(factor).plus(test.constant())));
    }
    Index sum = test.plus(-test.constant());
    long limit = -test.constant();
    Type type = sum.range().fits(INT) ? INT : sum.range().fits(UINT) ? UINT : LONG;
    boolean isNearStart = limit - sum.least() <= Math.min(NEAR, sum.most() - limit);
    Value bound =
        isNearStart
            ? Value.of(type, limit)
            : test.factors().keySet().stream().noneMatch(this::grows)
                ? size(type, sum.most() + 1).plus(limit - sum.most() - 1)
                : sum.most() - limit <= NEAR
                    ? input(type, sum.most()).plus(limit - sum.most())
                    : input(type, limit);
    return variablePart(sum, type).apply(Operator.GREATER_EQUAL, bound);
  }
}
