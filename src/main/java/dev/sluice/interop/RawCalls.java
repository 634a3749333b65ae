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
 * Your own OpenCL calls, which Sluice orders with its commands according to the buffers that you
 * declare. Immutable: each setter returns a new object.
 */
public final class RawCalls {
  /**
   * The handles that your function may use until it returns. Only Sluice implements this interface,
   * and later releases may add methods.
   */
  public interface Handles {
    /** Returns an empty in-order queue. */
    cl_command_queue queue();

    /**
     * Returns the {@code cl_mem} of a buffer or slice that you have declared. Offset 0 in it is the
     * first element of that buffer or slice.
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
   * Launches the calls as a command, and returns at once. When the earlier commands on the declared
   * buffers have ended, one of Sluice's threads runs {@code work}. The command ends when everything
   * that {@code work} has put on the queue has ended.
   *
   * <p>If {@code work} throws, the command fails with a {@link dev.sluice.error.SluiceException}
   * that has your exception as its cause. {@code work} must not wait for later commands on the
   * declared buffers.
   */
  public Event launch(Consumer<Handles> work) {
    return command(work).launch();
  }

  /**
   * Returns the calls as a command, for sequences and loops. Each launch of it runs {@code work} as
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
