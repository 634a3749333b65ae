package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.source.Position;

/** Why a stage stays serial. */
public final class Obstacle extends RuntimeException {
  private static final String CARRIES = "' carries a value from one iteration to the next";

  public Obstacle(Position at, String why) {
    super(why + " (" + at + ")", null, false, false);
  }

  /** Says that a variable makes the iterations of a loop depend on each other. */
  public static Obstacle carrying(String name, Position at) {
    return new Obstacle(at, "'" + name + CARRIES);
  }

  /** Returns whether a message is that of {@link #carrying}. */
  public static boolean isCarrying(String message) {
    return message.contains(CARRIES);
  }
}
