package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds the stages that only send a buffer's bytes as they lie. */
final class Verbatim {
  private Verbatim() {}

  static Optional<FlatLoop.Sent> of(FlatLoop loop) {
    Port port = loop.traffic.keySet().stream().findFirst().orElse(null);
    if (port == null || !port.writes() || loop.traffic.size() > 1 || !loop.onlySends()) {
      return Optional.empty();
    }
    List<Effect.Transfer> writes = loop.traffic.values().iterator().next().transfers();
    Map<Value, Effect.Load> loads = new HashMap<>();
    for (LoopNest.Step step : loop.nest.steps) {
      if (step.effect() instanceof Effect.Load load
          && load.guard().is(1)
          && step.stride() == 1
          && load.storage().space() == Space.GLOBAL) {
        loads.put(load.value(), load);
      }
    }
    Map<LoopIndex, Long> pace =
        Map.of(new LoopIndex(1, loop.nest.total), writes.size() * port.bytes());
    Set<FlatLoop.Sent> found = new HashSet<>();
    for (int i = 0; i < writes.size(); i++) {
      for (Effect.Piece piece : writes.get(i).pieces()) {
        long place = i * port.bytes() + piece.offset();
        for (Value part :
            piece.value().op instanceof Op.Vector
                ? piece.value().operands
                : List.of(piece.value())) {
          Effect.Load load = loads.get(part);
          Linear<LoopIndex> address =
              load == null ? null : loop.inIndexes(load.offset()).orElse(null);
          if (load == null
              || address == null
              || !address.factors().equals(pace)
              || !(load.storage() instanceof Storage.Argument buffer)) {
            return Optional.empty();
          }
          found.add(new FlatLoop.Sent(buffer.index(), address.constant() - place));
          place += Storage.bytes(part.type);
        }
      }
    }
    return found.stream()
        .findFirst()
        .filter(only -> found.size() == 1 && loop.moved(port) == loop.nest.total * writes.size());
  }
}
