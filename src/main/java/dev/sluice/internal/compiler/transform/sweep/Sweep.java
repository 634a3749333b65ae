package dev.sluice.internal.compiler.transform.sweep;

import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;

import dev.sluice.internal.compiler.analysis.Integers;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.nest.FlatLoop;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;

/**
 * Kernels that run any range of a stage's steps side by side, where the host can tell what each
 * step moves. A step is an iteration of a fused loop, or a work-group. It is made for one set of
 * integer arguments, but its kernels hold few of them. Immutable.
 *
 * @param kernels {@link #KERNEL}, and then {@link #FINISH} if something follows the steps
 * @param stages the numbers of the stages whose arguments it takes, in the order in which {@link
 *     Input.Argument} counts them
 * @param rings the ports that have rings, in the order in which {@link Role} counts them
 * @param phase no launch may go past a multiple of so many steps
 * @param steady the steps for which no test for the loop's edges is needed
 * @param cost the values that a step computes, roughly
 * @param partialBytes the scratch memory that each work-group needs
 * @param verbatim the bytes that it sends, if it does nothing else and they lie in a buffer
 */
public record Sweep(
    List<Kernel> kernels,
    List<Integer> stages,
    List<Ring> rings,
    long steps,
    long phase,
    Interval steady,
    long cost,
    long partialBytes,
    Optional<FlatLoop.Sent> verbatim) {
  public static final String KERNEL = "sluice_sweep";

  /** The kernel that runs what follows a loop, in one work-group, as one more step. */
  public static final String FINISH = "sluice_finish";

  /** What the host supplies. */
  public enum Role {
    /**
     * The steps of one launch, and those of them that are steady: each from one to before another.
     */
    FROM,
    TO,
    STEADY_FROM,
    STEADY_TO,
    /** The scratch memory of all work-groups, and their number. */
    PARTIALS,
    PARTIAL_COUNT,
    /**
     * For each ring: the memory that holds it, its place there, its slots less one, and the slot of
     * the stage's first element, in the lap of the steady steps.
     */
    RING,
    BASE,
    MASK,
    ORIGIN;

    Value value() {
      return value(0);
    }

    Value value(int ring) {
      return new Input.Supplied(this, ring, LONG).value();
    }

    Storage storage(int ring) {
      return new Storage.Supplied(this, ring);
    }
  }

  /**
   * How the steps use a port.
   *
   * @param stage whose port it is
   * @param at the place of its first use
   * @param afterSteps gives the elements that it has moved after so many steps
   * @param mostMoved the most elements that one step moves
   * @param history how many elements must stay in the ring after they are read
   * @param movesAlong is false if any step may use any element. The first then takes all, or the
   *     last gives all
   */
  public record Ring(
      int stage,
      Port port,
      Position at,
      LongUnaryOperator afterSteps,
      long mostMoved,
      long history,
      boolean movesAlong) {
    public long moved(long steps) {
      return afterSteps.applyAsLong(steps);
    }

    /** Returns the most steps, from some to some more, that move no more than so many elements. */
    public long lastWithin(long elements, long least, long most) {
      return new Interval(least, most).last(steps -> moved(steps) <= elements);
    }
  }

  public Sweep withKernels(List<Kernel> others) {
    return new Sweep(others, stages, rings, steps, phase, steady, cost, partialBytes, verbatim);
  }

  /** Returns the steps, with what follows the loop as one more. */
  public long end() {
    return steps + kernels.size() - 1;
  }

  /** Returns whether it is just so many steps, of which the middle half all run the same code. */
  public boolean isUniform(long count) {
    return steps == count
        && end() == steps
        && phase >= steps
        && partialBytes == 0
        && steady.least() <= steps / 4
        && steady.most() >= steps - steps / 4
        && rings.stream()
            .allMatch(ring -> ring.movesAlong && ring.history <= ring.moved(steps / 4));
  }

  /** Returns the step before which a launch from some step on must end. */
  public long endOfPhase(long step) {
    return step >= steps || step / phase == (steps - 1) / phase
        ? end()
        : (step / phase + 1) * phase;
  }

  /** Returns the work-items of a step if that is a work-group, and else 0. */
  public long groupItems() {
    return kernels.get(0).groupItems();
  }

  /** Returns a number as an input, so that a kernel's text does not change with it. */
  public static Value known(Type type, long number) {
    return number == 0 || number == 1
        ? Value.of(type, number)
        : new Input.Known(type, Integers.wrap(type.scalar(), number)).value();
  }

  /** Returns the place of an element in a ring. Its position counts from the stage's first. */
  public static MemoryAccess.Place element(int ring, Port port, Value position) {
    Value slot = Role.ORIGIN.value(ring).plus(position.asIndex()).and(Role.MASK.value(ring));
    return new MemoryAccess.Place(
        Role.RING.storage(ring),
        Role.BASE.value(ring).plus(slot.times(port.bytes())),
        (int) Long.lowestOneBit(port.bytes() | Layout.LARGEST_ALIGNMENT));
  }
}
