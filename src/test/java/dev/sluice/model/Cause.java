package dev.sluice.model;

import dev.sluice.error.CancelledException;
import dev.sluice.error.DeadlockException;
import dev.sluice.error.KernelException;
import dev.sluice.error.SluiceException;
import org.jspecify.annotations.Nullable;

/** Why a command fails for a reason of its own. */
enum Cause {
  RAW_CALLS(SluiceException.class),
  BAD_ACCESS(KernelException.class),
  DEADLOCK(DeadlockException.class),
  CANCEL(CancelledException.class);

  private final Class<?> type;

  Cause(Class<?> type) {
    this.type = type;
  }

  boolean explains(@Nullable Throwable thrown) {
    return thrown != null && thrown.getClass() == type;
  }
}
