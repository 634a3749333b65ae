package dev.sluice.internal.compiler.fuse;

import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.emit.Sweep;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Linear;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.loop.Digit;
import dev.sluice.internal.compiler.loop.FlatLoop;
import dev.sluice.internal.compiler.loop.Nest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the stages that only send a buffer's bytes as they lie, as in {@code write_channel_intel(c,
 * x[i])}.
 */
final class Verbatim {
  private Verbatim() {}

  static Optional<Sweep.Sent> of(FlatLoop loop) {
    Port port = loop.traffic.keySet().stream().findFirst().orElse(null);
    if (port == null || !port.writes() || loop.traffic.size() > 1 || !loop.onlySends()) {
      return Optional.empty();
    }
    List<Effect.Transfer> writes = loop.traffic.values().iterator().next().transfers();
    Map<Value, Effect.Access> loads = new HashMap<>();
    for (Nest.Step step : loop.nest.steps) {
      if (step.effect() instanceof Effect.Access load
          && !load.stores()
          && load.guard().is(1)
          && step.stride() == 1
          && load.storage().space() == Space.GLOBAL) {
        loads.put(load.value(), load);
      }
    }
    Map<Digit, Long> pace = Map.of(new Digit(1, loop.nest.total), writes.size() * port.bytes());
    Set<Sweep.Sent> found = new HashSet<>();
    for (int i = 0; i < writes.size(); i++) {
      for (Effect.Piece piece : writes.get(i).pieces()) {
        long place = i * port.bytes() + piece.offset();
        for (Value part :
            piece.value().kind == Value.Kind.VECTOR
                ? piece.value().operands
                : List.of(piece.value())) {
          Effect.Access load = loads.get(part);
          Linear<Digit> address = load == null ? null : loop.inDigits(load.offset()).orElse(null);
          if (load == null || address == null || !address.factors().equals(pace)) {
            return Optional.empty();
          }
          found.add(
              new Sweep.Sent(loop.form.parameterOf(load.storage()), address.constant() - place));
          place += Storage.bytes(part.type);
        }
      }
    }
    return found.stream()
        .findFirst()
        .filter(
            only ->
                found.size() == 1
                    && only.parameter() >= 0
                    && loop.moved(port) == loop.nest.total * writes.size());
  }
}
