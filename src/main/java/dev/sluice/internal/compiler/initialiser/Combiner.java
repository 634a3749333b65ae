package dev.sluice.internal.compiler.initialiser;

import dev.sluice.internal.compiler.ast.Expr;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** How a reduction or a scan over a group combines two values. */
public enum Combiner {
  ADD,
  MUL,
  MIN,
  MAX;

  /**
   * Returns the one that a call such as {@code work_group_reduce_add} names, if it is one of these.
   */
  public static Optional<Combiner> of(Expr.Call call) {
    return Stream.of(values()).filter(combiner -> call.name().endsWith("_" + combiner)).findFirst();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
