package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Routine;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;

/**
 * A stage with its helpers inlined, its short loops unrolled and its small aggregates split into
 * values. An autorun kernel is an endless loop. Whoever makes more values in its graph holds the
 * graph's lock.
 */
public record NormalForm(Routine kernel, Shape shape, Graph graph, List<Effect> effects) {
  /** Returns the name by which generated code knows a kernel's parameter. */
  public static String parameterName(Routine kernel, int index) {
    return kernel.parameters().get(index).name() + "_p" + index;
  }

  /** Returns the position of the parameter that some storage is, or -1. */
  public int parameterOf(Storage storage) {
    return kernel.parameters().indexOf(storage.source());
  }

  public <T extends Effect> List<T> all(Class<T> kind) {
    return Effect.all(effects, kind);
  }

  public List<Port> ports() {
    return all(Effect.Transfer.class).stream().map(Effect.Transfer::port).distinct().toList();
  }

  /** Returns the storage that some effects use. */
  public static List<Storage> storages(List<Effect> effects) {
    return Effect.all(effects, Effect.class).stream()
        .map(effect -> effect instanceof Effect.Access access ? access.storage() : effect.changed())
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  /**
   * Returns the iterations of the innermost loops among some effects, if there are any and the
   * inputs tell them.
   */
  public OptionalLong iterations(List<Effect> some, Inputs inputs) {
    long sum = 0;
    for (Effect effect : some) {
      if (effect instanceof Effect.Loop loop && !new Bounds(inputs).of(loop.guard()).is(0)) {
        OptionalLong trips;
        synchronized (graph) {
          trips = Counter.trips(graph, loop, inputs);
        }
        OptionalLong inner =
            loop.all(Effect.Loop.class).isEmpty()
                ? OptionalLong.of(1)
                : iterations(loop.body(), inputs);
        if (trips.isEmpty() || inner.isEmpty()) {
          return OptionalLong.empty();
        }
        sum += (long) Math.min(1e15, (double) trips.getAsLong() * inner.getAsLong());
      }
    }
    return Effect.all(some, Effect.Loop.class).isEmpty()
        ? OptionalLong.empty()
        : OptionalLong.of(sum);
  }
}
