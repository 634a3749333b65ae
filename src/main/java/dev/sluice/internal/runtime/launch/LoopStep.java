package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A command in the body of a loop that is one task. Immutable. */
public sealed interface LoopStep {
  List<Access> accesses();

  /**
   * So many rounds, or fewer if one leaves the int at the start of a flag set. There is at least
   * one.
   */
  record Repeat(List<LoopStep> body, long rounds, @Nullable Region flag) implements LoopStep {
    @Override
    public List<Access> accesses() {
      return Stream.concat(
              body.stream().flatMap(step -> step.accesses().stream()),
              Stream.ofNullable(flag).map(region -> region.access(Access.Mode.READ)))
          .distinct()
          .toList();
    }
  }

  /** A step that goes to a queue as it is. */
  sealed interface Single extends LoopStep {
    String name();

    void enqueue(CommandQueue queue);

    /**
     * Returns what enqueues a form that does nothing once an int is set, if there is one. {@code
     * own} holds the kernels of loops.cl.
     */
    Optional<Consumer<CommandQueue>> gated(Memory stop, DeviceProgram own);
  }

  /** A launch that only the driver runs, and that tests its accesses. */
  record Checked(Launch launch) implements LoopStep {
    @Override
    public List<Access> accesses() {
      return launch.accesses();
    }
  }

  /** Gives up the content of a region, for which the device does nothing. */
  record Discard(Region region) implements Single {
    @Override
    public String name() {
      return "a discard";
    }

    @Override
    public List<Access> accesses() {
      return List.of(region.access(Access.Mode.OVERWRITE));
    }

    @Override
    public void enqueue(CommandQueue queue) {}

    @Override
    public Optional<Consumer<CommandQueue>> gated(Memory stop, DeviceProgram own) {
      return Optional.of(this::enqueue);
    }
  }

  /** A plain launch. */
  record Run(Launch launch) implements Single {
    private static final BiPredicate<Unit, Routine> LACKS_BARRIERS = Run::lacksBarriers;

    private static boolean lacksBarriers(Unit unit, Routine kernel) {
      return !unit.reaches(
          kernel, node -> node instanceof Expr.Call call && call.builtIn().isBarrier());
    }

    @Override
    public String name() {
      return launch.kernel().taskName;
    }

    @Override
    public List<Access> accesses() {
      return launch.accesses();
    }

    @Override
    public void enqueue(CommandQueue queue) {
      launch.enqueue(queue, Link.NONE);
    }

    @Override
    public Optional<Consumer<CommandQueue>> gated(Memory stop, DeviceProgram own) {
      Kernel kernel = launch.kernel();
      // PoCL miscompiles barriers that a condition guards.
      boolean sound =
          !kernel.context.device().isPocl() || launch.forms().gated.existsWith(LACKS_BARRIERS);
      KernelValue[] values =
          Stream.concat(launch.values(null).stream(), Stream.of(stop)).toArray(KernelValue[]::new);
      return (sound ? launch.forms().gated.compiled() : Optional.<DeviceKernel>empty())
          .filter(form -> launch.range().groupItems() <= form.maxGroupSize())
          .map(form -> queue -> queue.launch(form, values, launch.range(), Link.NONE));
    }
  }

  /** A fill of plain memory, of at least one byte. */
  record Fill(Region region, KernelValue.Bytes pattern) implements Single {
    private static final int PATTERN_BYTES = 128;

    @Override
    public String name() {
      return "a fill";
    }

    @Override
    public List<Access> accesses() {
      return List.of(region.access(Access.Mode.OVERWRITE));
    }

    @Override
    public void enqueue(CommandQueue queue) {
      queue.fill(region.memory(), region.offset(), region.bytes(), pattern.array(), Link.NONE);
    }

    @Override
    public Optional<Consumer<CommandQueue>> gated(Memory stop, DeviceProgram own) {
      ByteBuffer repeated = ByteBuffer.allocate(PATTERN_BYTES);
      while (repeated.hasRemaining()) {
        repeated.put(pattern.array());
      }
      return overBytes(own.kernel("fill"), region, stop, new KernelValue.Bytes(repeated.array()));
    }
  }

  /** A copy in plain memory, of at least one byte. */
  record Copy(Region from, Region to) implements Single {
    @Override
    public String name() {
      return "a copy";
    }

    @Override
    public List<Access> accesses() {
      return List.of(from.access(Access.Mode.READ), to.access(Access.Mode.OVERWRITE));
    }

    @Override
    public void enqueue(CommandQueue queue) {
      queue.copy(from.memory(), from.offset(), to.memory(), to.offset(), to.bytes(), Link.NONE);
    }

    @Override
    public Optional<Consumer<CommandQueue>> gated(Memory stop, DeviceProgram own) {
      return overBytes(
          own.kernel("copy"), to, stop, from.memory(), KernelValue.ofLong(from.offset()));
    }
  }

  private static Optional<Consumer<CommandQueue>> overBytes(
      DeviceKernel kernel, Region target, Memory stop, KernelValue... source) {
    List<KernelValue> values =
        Generated.concat(
            List.of(target.memory(), KernelValue.ofLong(target.offset())),
            List.of(source),
            List.of(KernelValue.ofLong(target.bytes()), stop));
    Range range = Range.linear(target.bytes(), Math.min(256, kernel.maxGroupSize()));
    return Optional.of(queue -> queue.launch(kernel, values, range, Link.NONE));
  }
}
