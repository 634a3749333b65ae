package dev.sluice.internal.compiler.transform.fusion;

import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.ir.Value;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Remembers what the loaded variables of a step stand for. Not thread-safe. */
final class Origins {
  /** What a loaded variable stands for. */
  sealed interface Origin {}

  /** A load or an inner loop of a stage, with the load's offset if that is control. */
  record Fetch(Member member, Site site, Index instance, Index when, Optional<Index> place)
      implements Origin {}

  /** An element of a ring. */
  record Receipt(Member.End end, Index position, Index when) implements Origin {}

  private final Map<Value, Set<Origin>> known = new HashMap<>();

  List<Origin> of(Collection<Value> values) {
    return values.stream().flatMap(value -> known.getOrDefault(value, Set.of()).stream()).toList();
  }

  Value noted(Value loaded, Origin origin) {
    known.computeIfAbsent(loaded, key -> new LinkedHashSet<>()).add(origin);
    return loaded;
  }

  /** Lets one load stand for all that others have. */
  void replaced(Value loaded, Collection<Value> others) {
    of(others).forEach(origin -> noted(loaded, origin));
  }
}
