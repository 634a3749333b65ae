package dev.sluice.internal.compiler.emit;

import dev.sluice.internal.compiler.ir.Effect;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Orders a body's effects so that loads come early and side by side, since a driver's compiler
 * cannot tell that they may.
 */
public final class Scheduling {
  private static final int MOST_DELAYED = 2048;

  private Scheduling() {}

  /**
   * Delays each store until something may need it. With {@code writesToo}, writes to channels wait
   * as well.
   */
  public static List<Effect> storesLast(List<Effect> effects, boolean writesToo) {
    List<Effect> result = new ArrayList<>();
    List<Effect> delayed = new ArrayList<>();
    for (Effect effect : effects) {
      if (delayed.size() < MOST_DELAYED
          && (effect.changed() != null
              || (writesToo
                  && effect instanceof Effect.Transfer transfer
                  && transfer.port().writes()))) {
        delayed.add(effect);
        continue;
      }
      Predicate<Effect> due = earlier -> true;
      if (effect instanceof Effect.Access load && !load.stores()) {
        boolean needed =
            delayed.stream()
                .anyMatch(
                    earlier ->
                        load.storage().equals(earlier.changed())
                            && !(earlier instanceof Effect.Access store
                                && store.isApartFrom(load)));
        due = earlier -> needed && load.storage().equals(earlier.changed());
      } else if (writesToo
          && effect instanceof Effect.Transfer transfer
          && !transfer.port().writes()) {
        due = earlier -> false;
      }
      delayed.stream().filter(due).forEach(result::add);
      delayed.removeIf(due);
      result.add(
          effect instanceof Effect.Loop loop
              ? loop.withBody(storesLast(loop.body(), writesToo))
              : effect);
    }
    result.addAll(delayed);
    return result;
  }
}
