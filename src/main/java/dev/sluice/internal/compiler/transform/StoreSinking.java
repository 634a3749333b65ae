package dev.sluice.internal.compiler.transform;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Delays each store until something may need it, so that loads come early and side by side. A
 * driver's compiler cannot tell that they may. No two arguments of the stage may overlap.
 *
 * <pre>
 * %a = load @x[0]          %a = load @x[0]
 * store @y[0] = %a    =>   %b = load @x[4]
 * %b = load @x[4]          store @y[0] = %a
 * </pre>
 */
public final class StoreSinking {
  private static final int MOST_DELAYED = 2048;

  private StoreSinking() {}

  /**
   * With {@code writesToo}, writes to channels wait as well, which suits code whose reads never
   * block.
   */
  public static List<Effect> apply(List<Effect> effects, boolean writesToo) {
    List<Effect> result = new ArrayList<>();
    List<Effect> delayed = new ArrayList<>();
    for (Effect effect : effects) {
      boolean reads = effect instanceof Effect.Transfer transfer && !transfer.port().writes();
      boolean waits =
          effect instanceof Effect.Transfer ? writesToo && !reads : effect.changed() != null;
      if (waits && effect.gives().isEmpty() && delayed.size() < MOST_DELAYED) {
        delayed.add(effect);
        continue;
      }
      Predicate<Effect> due = earlier -> !(writesToo && reads);
      if (effect instanceof MemoryAccess.Load load) {
        boolean needed =
            delayed.stream()
                .anyMatch(
                    earlier ->
                        load.storage().equals(earlier.changed())
                            && !(earlier instanceof MemoryAccess.Store store
                                && store.isApartFrom(load)));
        due = earlier -> needed && load.storage().equals(earlier.changed());
      }
      delayed.stream().filter(due).forEach(result::add);
      delayed.removeIf(due);
      result.add(Effects.withBody(effect, body -> apply(body, writesToo)));
    }
    result.addAll(delayed);
    return result;
  }
}
