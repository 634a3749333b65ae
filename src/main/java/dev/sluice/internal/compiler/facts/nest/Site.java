package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Value;
import org.jspecify.annotations.Nullable;

/**
 * An effect in a scope.
 *
 * @param order counts the effects of the whole stage, each loop before its body
 * @param guard with those of the loops around it
 */
public record Site(Effect effect, Scope scope, int order, Value guard) {
  /** Returns how many of its instances come before an instance of another site. */
  public Index before(Site other, Index instance) {
    Scope common = scope.around(other.scope);
    return instance
        .quotient(other.scope.per(common))
        .plus(order < other.order ? 1 : 0)
        .times(scope.per(common));
  }

  /**
   * Returns how many of its instances belong to so many of a scope. What precedes that scope's loop
   * belongs to its first iteration, and what follows the loop to its last.
   */
  public Index within(Scope other, Index count) {
    Scope common = scope.around(other);
    long each = other.per(common);
    return count.plus(follows(other) ? 0 : each - 1).quotient(each).times(scope.per(common));
  }

  /** Returns the instances of its own scope, or of one within that, to which it belongs. */
  public Index standsIn(Scope inner) {
    long each = inner.per(scope);
    return inner.instance.remainder(each).equalTo(follows(inner) ? each - 1 : 0);
  }

  /** Returns it, or the loop of the stage's own body that it lies in. */
  public Site outermost() {
    return scope.entry == null ? this : scope.entry.outermost();
  }

  /** Returns whether it stands after the start of a scope's loop. */
  public boolean follows(Scope other) {
    return other.entry == null || order > other.entry.order;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Site that && order == that.order && scope.equals(that.scope);
  }

  @Override
  public int hashCode() {
    return order;
  }
}
