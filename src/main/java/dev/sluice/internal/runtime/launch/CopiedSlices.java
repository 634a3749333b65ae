package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import java.util.ArrayList;
import java.util.List;

/**
 * On a board, a kernel gets a copy of a slice. That shows where another argument has the same
 * bytes, so this refuses it.
 */
public final class CopiedSlices {
  private record Use(Launch launch, int index, Region region) {
    @SuppressWarnings("ReferenceEquality") // Equal launches have copies of their own.
    boolean disturbs(Use other) {
      boolean sameCopy = launch == other.launch && region.equals(other.region);
      return region.isCopiedForKernels()
          && !sameCopy
          && region.access(Access.Mode.READ).overlaps(other.region.access(Access.Mode.READ))
          && (launch.writes(region) || other.launch.writes(other.region));
    }

    @Override
    public String toString() {
      return "'" + launch.parameter(index).name() + "' of " + launch.name();
    }
  }

  private CopiedSlices() {}

  /** Checks launches that run at the same time. */
  public static void requireApart(List<Launch> together) {
    List<Use> uses = new ArrayList<>();
    for (Launch launch : together) {
      for (int i = 0; i < launch.arguments().size(); i++) {
        if (launch.arguments().get(i) instanceof Argument.Buffer buffer) {
          uses.add(new Use(launch, i, buffer.region()));
        }
      }
    }
    for (Use slice : uses) {
      for (Use other : uses) {
        if (slice.disturbs(other)) {
          throw slice
              .launch
              .kernel()
              .mistake(
                  "on a board a kernel gets a copy of a slice, so the slice for "
                      + slice
                      + " must not overlap "
                      + other
                      + " while one is written; pass the whole buffer and an index");
        }
      }
    }
  }
}
