package dev.sluice.internal.runtime.form;

import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.source.Position;

/** What a stage has stopped for. The ring is known for EMPTY, FULL and BAD_INDEX. */
public record Wait(Suspension reason, int ring, Position at, String kernel) {
  public static Wait of(Suspension reason, String kernel) {
    return new Wait(reason, 0, Position.GENERATED, kernel);
  }
}
