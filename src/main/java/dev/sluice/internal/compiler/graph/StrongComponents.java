package dev.sluice.internal.compiler.graph;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Finds the cycles of a graph as its nodes are asked for, by Tarjan's method. Not thread-safe. */
public final class StrongComponents<T> {
  private final Function<T, List<T>> successors;
  private final Map<T, Set<T>> closed = new HashMap<>();
  private final Map<T, Integer> depths = new HashMap<>();
  private final List<T> open = new ArrayList<>();

  public StrongComponents(Function<T, List<T>> successors) {
    this.successors = successors;
  }

  /** Returns the nodes that share a cycle with one. It is the same set for all of them. */
  public Set<T> cycleOf(T node) {
    try {
      visit(node);
    } finally {
      open.forEach(depths::remove);
      open.clear();
    }
    return requireNonNull(closed.get(node));
  }

  /** Returns the least depth among the open nodes that one leads to. */
  private int visit(T node) {
    if (closed.containsKey(node) || depths.containsKey(node)) {
      return closed.containsKey(node) ? Integer.MAX_VALUE : depths.getOrDefault(node, 0);
    }
    int depth = open.size();
    depths.put(node, depth);
    open.add(node);
    int least = Integer.MAX_VALUE;
    for (T next : successors.apply(node)) {
      least = Math.min(least, visit(next));
    }
    if (least >= depth) {
      List<T> own = open.subList(depth, open.size());
      Set<T> cycle = least == depth ? new LinkedHashSet<>(own) : Set.of();
      own.forEach(member -> closed.put(member, cycle));
      own.clear();
      return Integer.MAX_VALUE;
    }
    return least;
  }
}
