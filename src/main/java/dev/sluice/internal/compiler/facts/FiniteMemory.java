package dev.sluice.internal.compiler.facts;

import dev.sluice.internal.compiler.graph.StrongComponents;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Finds the loops in which each iteration sends the same function of the latest elements, as a map
 * or a filter with constant taps does. No value may lead back to itself, so there is no counter and
 * no sum. No buffer may be used, since the host may change it while the loop keeps older values.
 */
public final class FiniteMemory {
  /** For each variable and each array, those from which it gets its content. */
  private final Map<Object, List<Object>> sources = new HashMap<>();

  private final Set<Storage> shifted = new HashSet<>();

  private FiniteMemory() {}

  /** Returns a number of iterations after which nothing is left of a loop's first state. */
  public static OptionalLong of(Effect.Loop loop) {
    FiniteMemory memory = new FiniteMemory();
    loop.carried().forEach(state -> memory.note(state.variable(), List.of(state.next())));
    if (!loop.body().stream().allMatch(memory::understands)
        || loop.all(Effect.Transfer.class).stream().allMatch(call -> call.port().writes())) {
      return OptionalLong.empty();
    }
    StrongComponents<Object> cycles =
        new StrongComponents<>(part -> memory.sources.getOrDefault(part, List.of()));
    return memory.sources.keySet().stream().anyMatch(part -> !cycles.cycleOf(part).isEmpty())
        ? OptionalLong.empty()
        : OptionalLong.of(
            loop.carried().size()
                + Effects.arrays(loop.body()).stream().mapToLong(array -> array.size() + 1).sum());
  }

  private List<Object> note(Object part, List<Value> values) {
    List<Object> own = sources.computeIfAbsent(part, key -> new ArrayList<>());
    own.addAll(Value.leaves(values));
    return own;
  }

  private boolean understands(Effect effect) {
    if (effect instanceof MemoryAccess.Load load) {
      note(load.value(), load.uses()).add(load.storage());
      return load.storage().isOwn() || load.storage() instanceof Storage.Table;
    }
    if (effect instanceof MemoryAccess.Store store) {
      note(store.storage(), store.uses());
      return store.guard().is(1) && store.storage().isOwn() && store.offset().isConstant();
    }
    if (effect instanceof Effect.Fill fill) {
      note(fill.array(), fill.uses());
      return fill.guard().is(1);
    }
    // Two shifts could pass a cell back and forth.
    return effect.guard().is(1)
        && (effect instanceof Effect.Move move
            ? shifted.add(move.array())
            : effect instanceof Effect.Transfer call && call.moved() == null);
  }
}
