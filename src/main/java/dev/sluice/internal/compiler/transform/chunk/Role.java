package dev.sluice.internal.compiler.transform.chunk;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;

/** What the host supplies to the kernels of a stage that runs in chunks. */
public enum Role {
  /** The {@link Job}. */
  JOB,
  /** The memory that holds the stage's true state, and the state's place in it. */
  FRAME,
  FRAME_START,
  /**
   * The memory that holds the rings, and for each of {@link StageLayout#borrowers} that which holds
   * its elements.
   */
  ARENA,
  ELEMENTS,
  /** The bytes of a buffer, by its position among the stage's parameters. */
  BYTES,
  /** The table of a plan; the bits that mark stored places, and how many each buffer has. */
  PLAN,
  MARKS,
  PLACES,
  /** The chunks' states, and the place in them of those that a kernel works on. */
  STATES,
  STATES_START,
  /** The attempt at a batch. After the first, only the chunks that failed in it run. */
  ROUND,
  /** Whether the chunks run their warm-ups. */
  WARMING,
  /** The {@link Seams.Step}. */
  STEP;

  Storage storage() {
    return storage(0);
  }

  Storage storage(int number) {
    return new Storage.Supplied(this, number);
  }

  Value value() {
    return value(0);
  }

  Value value(int number) {
    return new Input.Supplied(this, number, LONG).value();
  }
}
