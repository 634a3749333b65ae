package dev.sluice.internal.compiler.facts.proof;

import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.ir.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An interval that is known only at a launch, with the way to compute it. It is empty for a value
 * at a place that the launch never reaches. {@link Bounds} makes them.
 */
final class Bound {
  /** Computes an interval from up to three others. */
  interface Rule {
    Interval apply(Interval a, Interval b, Interval c);
  }

  /** Bounds are numbered in the order of their making, so operands come first. */
  final int number;

  final List<Bound> operands;
  final Rule rule;

  /** The value whose interval the launch gives, if this bound is one of those. */
  final @Nullable Value input;

  /** Its interval, if that is the same in every launch. */
  final @Nullable Interval fixed;

  Bound(
      int number,
      List<Bound> operands,
      Rule rule,
      @Nullable Value input,
      @Nullable Interval fixed) {
    this.number = number;
    this.operands = operands;
    this.rule = rule;
    this.input = input;
    this.fixed = fixed;
  }
}
