package dev.sluice.interop;

import static java.util.Objects.requireNonNull;

import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.Bridge;
import dev.sluice.internal.runtime.launch.BufferRules;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jocl.cl_command_queue;
import org.jocl.cl_mem;

/**
 * Raw OpenCL calls that take their turn among Sluice's commands, by the buffers that they declare.
 * Immutable: each method returns new ones.
 */
public final class RawCalls {
  /**
   * What the calls may use, until their work returns. Only Sluice implements it, and may add
   * methods.
   */
  public interface Handles {
    /** Returns an empty in-order queue. */
    cl_command_queue queue();

    /**
     * Returns the memory of a buffer or slice that the command has declared. It starts at the first
     * element.
     */
    cl_mem memory(DeviceBuffer<?> buffer);
  }

  /** A declared buffer. */
  record Use(Region region, Memory memory, Access access) {}

  private record Lent(cl_command_queue queue, List<Use> uses) implements Handles {
    @Override
    public cl_mem memory(DeviceBuffer<?> buffer) {
      Region region = Bridge.get().region(buffer);
      return uses.stream()
          .filter(use -> use.region.equals(region))
          .findFirst()
          .orElseThrow(
              () ->
                  new UsageException(
                      buffer + " was not declared; name it in reads(...) or writes(...)"))
          .memory
          .id();
    }
  }

  private final Context context;
  private final Order order;
  private final BufferRules rules;
  private final String name;
  private final List<Use> uses;

  RawCalls(Context context, Order order, BufferRules rules, String name, List<Use> uses) {
    this.context = context;
    this.order = order;
    this.rules = rules;
    this.name = name;
    this.uses = uses;
  }

  /** Declares buffers that the calls only read. */
  public RawCalls reads(DeviceBuffer<?>... buffers) {
    return with(buffers, Access.Mode.READ);
  }

  /** Declares buffers that the calls write, and may read. */
  public RawCalls writes(DeviceBuffer<?>... buffers) {
    return with(buffers, Access.Mode.READ_WRITE);
  }

  private RawCalls with(DeviceBuffer<?>[] buffers, Access.Mode mode) {
    List<Use> all = new ArrayList<>(uses);
    for (DeviceBuffer<?> buffer : buffers) {
      Region region = Bridge.get().region(buffer);
      rules.requireOwn(region, buffer + " for " + name);
      rules
          .unfitForKernels(region)
          .ifPresent(
              why -> {
                throw new UsageException(name + " " + why);
              });
      if (region.isCopiedForKernels()) {
        throw new UsageException(
            name
                + " gets a slice, which has no handle of its own on a board; declare the whole"
                + " buffer");
      }
      all.add(new Use(region, region.asArgument(), region.argumentAccess(mode)));
    }
    return new RawCalls(context, order, rules, name, all);
  }

  /**
   * Returns at once. In the command's turn, a thread of Sluice's own runs the work, and the command
   * ends when all that the work has put on the queue has ended. If the work throws, the command
   * fails with a {@link dev.sluice.error.SluiceException} that has the cause. The work must not
   * wait for later commands on the declared buffers.
   */
  public Event launch(Consumer<Handles> work) {
    requireNonNull(work, "the work is null");
    Task task =
        new Task(
            name,
            uses.stream().map(Use::access).toList(),
            (Work.OnHost)
                own ->
                    context.withQueue(queue -> queue.lend(id -> work.accept(new Lent(id, uses)))));
    return (Event) Bridge.get().event(order, order.submit(task));
  }
}
