package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.source.Position;

/** Why a stage stays serial. */
public final class Obstacle extends RuntimeException {
  public Obstacle(Position at, String why) {
    super(why + " (" + at + ")", null, false, false);
  }

  /** Says that a variable makes the iterations of a loop depend on each other. */
  public static Obstacle carrying(String name, Position at) {
    return new Obstacle(at, "'" + name + "' carries a value from one iteration to the next");
  }
}
