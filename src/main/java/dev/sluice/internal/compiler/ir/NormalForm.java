package dev.sluice.internal.compiler.ir;

import dev.sluice.internal.compiler.ast.Routine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stage with its helpers inlined, its short loops unrolled and its small aggregates split into
 * values. An autorun kernel is an endless loop. It equals only itself.
 *
 * @param isRelaxed whether a driver may round its floating-point arithmetic in another way in each
 *     kernel
 */
public record NormalForm(Routine kernel, Shape shape, List<Effect> effects, boolean isRelaxed) {
  public NormalForm(Routine kernel, Shape shape, List<Effect> effects) {
    this(kernel, shape, effects, false);
  }

  public NormalForm relaxed(boolean is) {
    return new NormalForm(kernel, shape, effects, is);
  }

  public NormalForm withEffects(List<Effect> others) {
    return new NormalForm(kernel, shape, others, isRelaxed);
  }

  public <T extends Effect> List<T> all(Class<T> kind) {
    return Effects.all(effects, kind);
  }

  public List<Port> ports() {
    return all(Effect.Transfer.class).stream().map(Effect.Transfer::port).distinct().toList();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }
}
