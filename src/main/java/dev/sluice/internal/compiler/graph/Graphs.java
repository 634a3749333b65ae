package dev.sluice.internal.compiler.graph;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Function;

/** Searches of graphs that are given by each node's successors. */
public final class Graphs {
  private Graphs() {}

  /** Returns the roots and all that they lead to, nearest first. */
  public static <T> Set<T> reachable(
      Collection<? extends T> roots, Function<T, ? extends Collection<? extends T>> successors) {
    Set<T> found = new LinkedHashSet<>(roots);
    Deque<T> work = new ArrayDeque<>(found);
    while (!work.isEmpty()) {
      for (T next : successors.apply(work.remove())) {
        if (found.add(next)) {
          work.add(next);
        }
      }
    }
    return found;
  }
}
