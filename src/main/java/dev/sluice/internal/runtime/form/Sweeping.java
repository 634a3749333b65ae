package dev.sluice.internal.runtime.form;

import dev.sluice.internal.runtime.ring.Ring;
import java.util.Collection;
import java.util.List;

/** Runs sweeps for one launch of some stages. */
public interface Sweeping extends Runner {
  Wait waiting();

  void release();

  @Override
  default boolean isOutOfFuel() {
    return false;
  }

  @Override
  default Collection<Ring> streams() {
    return List.of();
  }
}
