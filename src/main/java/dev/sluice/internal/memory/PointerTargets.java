package dev.sluice.internal.memory;

import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Resource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The buffers that a stored pointer may lead to. Thread-safe. */
public final class PointerTargets {
  /** It holds the allocation, since a stored pointer may be all that leads to it. */
  private record Target(Access use, @Nullable Allocation held) {}

  private final Map<Resource, Target> targets = new LinkedHashMap<>();
  private volatile @Nullable List<Access> accesses;

  /** Adds shared virtual memory, or a buffer whose address a kernel stores. */
  public void add(Allocation allocation) {
    add(new Target(Access.whole(allocation.resource(), Access.Mode.REACH), allocation));
  }

  /**
   * Adds a buffer of a kernel whose code is unknown. On a mere suspicion, no failure spreads to it.
   */
  public void suspect(Allocation allocation) {
    add(new Target(Access.whole(allocation.resource(), Access.Mode.TURN), null));
  }

  private synchronized void add(Target target) {
    Resource resource = target.use.resource();
    Target known = targets.get(resource);
    if (!resource.isClosed() && (known == null || (known.held == null && target.held != null))) {
      targets.put(resource, target);
      accesses = null;
    }
  }

  /**
   * Forgets them all. The cleaner of each allocation leads here, so none could be collected
   * otherwise.
   */
  public synchronized void clear() {
    targets.clear();
    accesses = null;
  }

  /** Forgets a resource that has been closed. */
  synchronized void remove(Resource resource) {
    if (targets.remove(resource) != null) {
      accesses = null;
    }
  }

  /**
   * Returns what a kernel that follows stored pointers may do. It is the same list until that
   * changes.
   */
  public List<Access> accesses() {
    List<Access> known = accesses;
    return known != null ? known : listed();
  }

  /** Returns the buffers that such a kernel may write. */
  public synchronized List<Region> regions() {
    return targets.values().stream()
        .map(Target::held)
        .filter(Objects::nonNull)
        .map(Allocation::whole)
        .toList();
  }

  /** Returns those of the {@link #regions} that a task with these accesses may reach. */
  public List<Region> regionsAmong(List<Access> uses) {
    Set<Resource> reached =
        uses.stream()
            .filter(use -> use.mode() == Access.Mode.REACH)
            .map(Access::resource)
            .collect(Collectors.toSet());
    return regions().stream()
        .filter(region -> reached.contains(region.allocation().resource()))
        .toList();
  }

  private synchronized List<Access> listed() {
    List<Access> all = targets.values().stream().map(Target::use).toList();
    accesses = all;
    return all;
  }
}
