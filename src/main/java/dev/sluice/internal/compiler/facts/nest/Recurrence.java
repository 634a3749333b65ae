package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Value;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Values of a scope that depend on themselves, so many instances earlier. Control starts them anew
 * here and there, which cuts the instances into <em>runs</em> that do not depend on each other.
 *
 * @param values all that lie on its cycles
 * @param carried those of them through which every cycle passes
 * @param steps for each instance, how many of its run come before it
 * @param onlyKeeps whether each step but the first gives what the one before gave
 * @param loads whether what it carries steers a load or an inner loop
 */
public record Recurrence(
    Scope scope,
    Set<Value> values,
    List<Value> carried,
    long distance,
    Series steps,
    boolean onlyKeeps,
    boolean loads) {
  /** Says that some values on a cycle make a loop's iterations depend on each other. */
  public static Obstacle obstacle(Set<Value> cycle) {
    Op.Variable named =
        cycle.stream().filter(Value::isVariable).findFirst().orElseThrow().declaration();
    return Obstacle.carrying(named.name(), named.at());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return carried.hashCode();
  }
}
