package dev.sluice.internal.runtime;

import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.runtime.launch.CopiedSlices;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All that a command uses, gathered from its parts. One thread owns it. */
public final class Footprint {
  /** The kernels that are launched together, for each call. */
  final Set<List<Launch>> calls = new LinkedHashSet<>();

  /** The buffers and images that commands other than kernels write. */
  final Set<Region> written = new LinkedHashSet<>();

  /** A copy may have its source in another order. */
  private final Map<Order, Set<Access>> accesses = new LinkedHashMap<>();

  /** Adds a command's use of a region. */
  public void add(Region region, Access access) {
    in(region.allocation().order()).add(access);
    if (access.mode().writes()) {
      written.add(region);
    }
  }

  public void add(Region region, Access.Mode mode) {
    add(region, region.access(mode));
  }

  /** Adds kernels that are launched together. */
  public void add(Order order, List<Launch> together) {
    if (calls.add(together)) {
      CopiedSlices.accesses(together).forEach(in(order)::add);
    }
  }

  Set<Access> in(Order order) {
    return accesses.computeIfAbsent(order, key -> new LinkedHashSet<>());
  }

  Set<Order> orders() {
    return accesses.keySet();
  }

  /** Returns each launch once, in their order. */
  public List<Launch> launches() {
    return calls.stream().flatMap(List::stream).distinct().toList();
  }
}
