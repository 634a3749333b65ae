package dev.sluice.internal.analysis;

import dev.sluice.internal.lang.Position;
import dev.sluice.internal.lang.Variable;

/** Why a stage stays serial. */
public final class Obstacle extends RuntimeException {
  public Obstacle(Position at, String why) {
    super(why + " (" + at + ")", null, false, false);
  }

  static Obstacle carrying(Variable variable, String how) {
    return new Obstacle(
        variable.at(),
        "'" + variable.name() + "' carries a value from one iteration to the next" + how);
  }
}
