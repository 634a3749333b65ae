package dev.sluice.internal.compiler.facts.nest;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.ir.Effect;
import org.jspecify.annotations.Nullable;

/**
 * The body of one of a stage's counted loops, or the stage's own. Its <em>instances</em> are the
 * runs of that body in the whole launch, numbered from 0. Those that a guard leaves out have
 * numbers too.
 */
public final class Scope {
  /** Where the loop stands, or null for the stage's own body. */
  public final @Nullable Site entry;

  public final long trips;
  public final long total;

  /** The number of any instance. */
  public final Index instance;

  Scope(@Nullable Site entry, long trips) {
    this.entry = entry;
    this.trips = trips;
    total = entry == null ? 1 : entry.scope().total * trips;
    instance = Series.position(total).index();
  }

  public @Nullable Scope parent() {
    return entry == null ? null : entry.scope();
  }

  public Effect.Loop loop() {
    return (Effect.Loop) requireNonNull(entry).effect();
  }

  /** Returns whether it is another, or lies in that at any depth. */
  public boolean isWithin(Scope other) {
    return equals(other) || (entry != null && entry.scope().isWithin(other));
  }

  /** Returns the innermost scope that it and another are within. */
  public Scope around(Scope other) {
    return other.isWithin(this) ? this : requireNonNull(parent()).around(other);
  }

  /** Returns how many of its instances one of a scope around it has. */
  public long per(Scope outer) {
    return total / outer.total;
  }

  /** Returns an index of its instances as a series. */
  public Series series(Index index) {
    return new Series(total, index);
  }
}
