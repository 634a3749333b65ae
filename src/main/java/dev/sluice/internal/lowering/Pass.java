package dev.sluice.internal.lowering;

import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Feature;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** A named step from tree to tree, and the condition under which a program needs it. */
record Pass(String name, Predicate<Draft> isNeeded, Function<Draft, Unit> rewrite) {
  /** Returns a pass that needs nothing but the tree. */
  static Pass of(String name, Predicate<Draft> isNeeded, UnaryOperator<Unit> rewrite) {
    return new Pass(name, isNeeded, draft -> rewrite.apply(draft.unit));
  }

  /** Returns the fallback of a feature. */
  static Pass replacing(String name, Feature feature, Function<Draft, Unit> rewrite) {
    return new Pass(name, draft -> draft.choices.replaces(feature), rewrite);
  }
}
