package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import java.util.List;
import java.util.Optional;

/**
 * Finds the autorun kernels that hold no state between two iterations, and so can start anew there.
 */
public final class IdleUnits {
  private IdleUnits() {}

  /** Returns the port on which such a kernel waits between two iterations. */
  public static Optional<Port> waitingPort(NormalForm form) {
    if (!ChannelGraph.isAutorun(form.kernel())
        || form.effects().size() != 1
        || !(form.effects().get(0) instanceof Effect.Loop loop)) {
      return Optional.empty();
    }
    return firstRead(loop).filter(any -> !keepsState(loop));
  }

  /** Returns whether an iteration of a loop may see what the one before has left. */
  public static boolean keepsState(Effect.Loop loop) {
    return !loop.carried().isEmpty()
        || Effects.arrays(loop.body()).stream().anyMatch(array -> !startsFilled(loop, array));
  }

  /** Returns the port from which each iteration takes one element before any other call. */
  public static Optional<Port> firstRead(Effect.Loop loop) {
    List<Effect.Transfer> transfers = loop.all(Effect.Transfer.class);
    return transfers.stream()
        .findFirst()
        .filter(
            first ->
                loop.body().contains(first)
                    && first.guard().is(1)
                    && !first.port().writes()
                    && first.moved() == null
                    && transfers.stream().filter(other -> other.port().equals(first.port())).count()
                        == 1)
        .map(Effect.Transfer::port);
  }

  private static boolean startsFilled(Effect.Loop loop, Storage array) {
    return loop.body().stream()
        .filter(effect -> Effects.storages(List.of(effect)).contains(array))
        .findFirst()
        .filter(effect -> effect instanceof Effect.Fill fill && fill.isWhole())
        .isPresent();
  }
}
