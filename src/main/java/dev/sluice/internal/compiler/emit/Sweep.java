package dev.sluice.internal.compiler.emit;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Interval;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A kernel that runs any range of a stage's steps side by side, where the host can tell what each
 * step moves. A step is an iteration of a fused loop, or a work-group. It is made for one set of
 * integer arguments, but its text holds few of them. Immutable.
 */
public interface Sweep {
  String KERNEL = "sluice_sweep";

  /** The kernel that runs what follows a loop, in one work-group, with the same arguments. */
  String FINISH = "sluice_finish";

  /** What the host passes for a parameter. */
  sealed interface Argument {}

  /** A number that is known when the sweep is made. */
  record Known(Type type, long value) implements Argument {}

  /** An argument of one of the stages' launches. */
  record Given(int stage, int index) implements Argument {}

  /** A fact about the ring at one of the running stage's ports. */
  record OfRing(Port port, RingPart part) implements Argument {}

  /**
   * The arena, the ring's place in it, its slots less one, and the slot of the stage's first
   * element, in the lap of the steady steps.
   */
  enum RingPart {
    ARENA,
    BASE,
    MASK,
    ORIGIN
  }

  /**
   * The steps of one launch, those of them that are steady, and the scratch memory for reductions.
   */
  enum OfLaunch implements Argument {
    FROM,
    TO,
    STEADY_FROM,
    STEADY_TO,
    PARTIALS,
    PARTIAL_COUNT
  }

  /**
   * The bytes of a buffer from one on. The buffer is known by its position among the kernel's
   * parameters.
   */
  record Sent(int parameter, long offset) {}

  /** Returns the kernels, without the {@link Headers} that their effects need. */
  String text();

  List<Effect> effects();

  List<Argument> arguments();

  long steps();

  /** Returns whether {@link #FINISH} follows, as one more step. */
  boolean finishes();

  /** Returns the work-items of a step if that is a work-group, and else 0. */
  long groupItems();

  /** Returns the values that a step computes, roughly. */
  long cost();

  /** Returns the bytes of scratch memory that each work-group needs. */
  long partialBytes();

  /** Returns the steps for which no test for the loop's edges is needed. */
  Interval steady();

  /** Returns the ports that have rings, each with the place of its first use. */
  Map<Port, Position> ports();

  /** Returns the elements that a port has moved after so many steps. */
  long moved(Port port, long steps);

  /** Returns the most elements that one step moves on a port. */
  long mostMoved(Port port);

  /** Returns how many elements must stay in a ring after they are read. */
  long history(Port port);

  /** Returns the bytes that it sends, if it does nothing else and they lie in a buffer. */
  default Optional<Sent> verbatim() {
    return Optional.empty();
  }
}
