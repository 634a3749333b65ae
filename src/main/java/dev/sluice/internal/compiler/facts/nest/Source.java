package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.ir.Value;
import java.util.function.UnaryOperator;

/**
 * Where a variable may get its value: from a value in an instance of a scope. Of a list of sources,
 * the first whose condition holds is the true one.
 */
public record Source(Index when, Scope scope, Index instance, Value value) {
  /** Returns it with its two indexes changed alike. */
  public Source map(UnaryOperator<Index> change) {
    return new Source(change.apply(when), scope, change.apply(instance), value);
  }

  /** Returns it for where another condition holds too. */
  Source where(Index condition) {
    return new Source(condition.and(when), scope, instance, value);
  }
}
