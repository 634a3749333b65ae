package dev.sluice.internal.runtime.launch;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.opencl2.ProgramVariables;
import dev.sluice.internal.compiler.opencl2.WorkGroupFunctions;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Resource;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What all launches of a built program share: its variables, and its place in the order.
 * Thread-safe.
 */
public final class ProgramOnDevice {
  private final BuiltProgram built;
  private final Order order;
  private final Pool pool;
  private final Resource resource;
  private final ProgramState state;

  public ProgramOnDevice(BuiltProgram built, Order order, Pool pool, HostWork hostWork) {
    this.built = built;
    this.order = order;
    this.pool = pool;
    resource = new Resource("the program " + built.name());
    state = new ProgramState(built, resource, order, pool, hostWork);
  }

  public BuiltProgram built() {
    return built;
  }

  public Resource resource() {
    return resource;
  }

  public ProgramState state() {
    return state;
  }

  /** Returns the value of a parameter that a pass has added. */
  public KernelValue hiddenValue(String name, long groupItems, @Nullable Memory children) {
    return name.equals(WorkGroupFunctions.SCRATCH)
        ? new KernelValue.Local(WorkGroupFunctions.scratchBytes(groupItems))
        : requireNonNull(name.equals(ProgramVariables.BUFFER) ? state.memory : children);
  }

  public void requireOpen() {
    order.requireOpen();
    resource.requireOpen();
  }

  /** Frees it. No command may use it any more. */
  public void release() {
    Optional.ofNullable(state.memory).ifPresent(pool::give);
    built.device().close();
  }
}
