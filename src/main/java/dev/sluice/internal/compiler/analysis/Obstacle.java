package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;

/** Why a stage stays serial. */
public final class Obstacle extends RuntimeException {
  public Obstacle(Position at, String why) {
    super(why + " (" + at + ")", null, false, false);
  }

  public static Obstacle carrying(Variable variable, String how) {
    return new Obstacle(
        variable.at(),
        "'" + variable.name() + "' carries a value from one iteration to the next" + how);
  }
}
