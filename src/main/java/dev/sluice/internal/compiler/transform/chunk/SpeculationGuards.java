package dev.sluice.internal.compiler.transform.chunk;

import dev.sluice.internal.compiler.facts.chunk.ControlSlice;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Keeps a warm-up within its memory. It computes with values that the program never has, so a load
 * or an array's store whose place or guard depends on data happens only if it lies in its storage.
 *
 * <pre>
 * %v = load @table[%state]   =>   if (%state >= 0 & %state <= $bytes - 4): %v = load @table[%state]
 * </pre>
 */
final class SpeculationGuards {
  private SpeculationGuards() {}

  /** Returns a loop's body with those guards. */
  static List<Effect> apply(Effect.Loop loop, boolean isRelaxed) {
    ControlSlice control = new ControlSlice(loop, isRelaxed);
    Set<Effect> risky = Collections.newSetFromMap(new IdentityHashMap<>());
    loop.all(MemoryAccess.class).stream()
        .filter(
            access ->
                !access.isVisibleStore()
                    && (control.isData(access.offset())
                        || !control.isPlanned(access)
                        || control.isData(loop.again())))
        .forEach(risky::add);
    return Effects.rewrite(
        loop.body(),
        effect ->
            List.of(
                effect instanceof MemoryAccess access && risky.contains(access)
                    ? access.withGuard(access.guard().and(isSafe(access)))
                    : effect));
  }

  /** A guess may also lead to an address that lacks the alignment which all true ones have. */
  private static Value isSafe(MemoryAccess access) {
    Value offset = access.offset();
    Value size =
        access.storage().size() > 0
            ? Value.of(access.storage().size())
            : Role.BYTES.value(((Storage.Argument) access.storage()).index());
    int alignment = access.storage().isOwn() ? 1 : access.place().alignment();
    Value aligned =
        1L << Math.min(30, offset.trailingZeros) >= alignment
            ? Value.TRUE
            : offset.apply(Operator.AND, alignment - 1).equalTo(0);
    return offset
        .apply(Operator.GREATER_EQUAL, 0)
        .and(offset.apply(Operator.LESS_EQUAL, size.plus(-access.extent())))
        .and(aligned);
  }
}
