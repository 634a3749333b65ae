package dev.sluice.interop;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.Command;
import dev.sluice.DeviceBuffer;
import dev.sluice.Event;
import dev.sluice.error.UsageException;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.Bridge;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.argument.BufferRules;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  private final Launcher launcher;
  private final BufferRules rules;
  private final String name;
  private final List<Use> uses;

  RawCalls(Context context, Launcher launcher, BufferRules rules, String name, List<Use> uses) {
    this.context = context;
    this.launcher = launcher;
    this.rules = rules;
    this.name = name;
    this.uses = uses;
  }

  /** Declares buffers that the calls only read. */
  @CheckReturnValue
  public RawCalls reads(DeviceBuffer<?>... buffers) {
    return with(buffers, Access.Mode.READ);
  }

  /** Declares buffers that the calls write, and may read. */
  @CheckReturnValue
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
    return new RawCalls(context, launcher, rules, name, all);
  }

  /**
   * Returns at once. In the command's turn, a thread of Sluice's own runs the work, and the command
   * ends when all that the work has put on the queue has ended. If the work throws, the command
   * fails with a {@link dev.sluice.error.SluiceException} that has the cause. The work must not
   * wait for later commands on the declared buffers.
   */
  public Event launch(Consumer<Handles> work) {
    return command(work).launch();
  }

  /**
   * Returns the calls as a command, for sequences and loops. Each launch of it runs the work as
   * {@link #launch} does.
   */
  @CheckReturnValue
  public Command command(Consumer<Handles> work) {
    requireNonNull(work, "the work is null");
    Map<Access, Region> declared = new LinkedHashMap<>();
    uses.forEach(use -> declared.put(use.access, use.region));
    return (Command)
        Bridge.get()
            .command(
                launcher,
                name,
                declared,
                own ->
                    context.withQueue(queue -> queue.lend(id -> work.accept(new Lent(id, uses)))));
  }
}
