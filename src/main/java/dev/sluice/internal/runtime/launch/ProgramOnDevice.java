package dev.sluice.internal.runtime.launch;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.bounds.Prints;
import dev.sluice.internal.compiler.opencl2.ProgramVariables;
import dev.sluice.internal.compiler.opencl2.WorkGroupFunctions;
import dev.sluice.internal.compiler.portability.ConstantTables;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Scratch;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Resource;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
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
  private final @Nullable Memory tables;
  public final @Nullable BadAccesses badAccesses;
  final @Nullable Printed printed;

  public ProgramOnDevice(
      BuiltProgram built, Order order, Pool pool, HostWork hostWork, Records records) {
    this.built = built;
    this.order = order;
    this.pool = pool;
    resource = new Resource("the program " + built.name());
    state = new ProgramState(built, resource, order, pool, hostWork);
    ByteBuffer content =
        built.lowering() == null ? ByteBuffer.allocate(0) : built.lowered().tables();
    tables = content.hasRemaining() ? uploaded(content, hostWork) : null;
    StageForms checked = built.lowering() == null ? null : built.lowered().checkedKernels();
    CheckTable checks = checked == null ? null : checked.checks;
    badAccesses =
        checks == null
            ? null
            : new BadAccesses(
                checks,
                built.kernels().keySet().stream().filter(built::ownsRecord).toList(),
                records,
                order,
                hostWork);
    Consumer<String> printer = built.options().printer();
    List<String> printing = built.kernels().keySet().stream().filter(built::mayPrint).toList();
    printed =
        checks == null || printer == null || printing.isEmpty()
            ? null
            : new Printed(
                checks,
                printer,
                printing.stream().filter(built::usesChannels).toList(),
                () -> uploaded(ByteBuffer.allocate(Long.BYTES), Prints.BYTES, hostWork));
  }

  private Memory uploaded(ByteBuffer content, HostWork hostWork) {
    return uploaded(content, content.remaining(), hostWork);
  }

  /** Waits for the upload, so that launches need not order themselves after it. */
  private Memory uploaded(ByteBuffer content, long bytes, HostWork hostWork) {
    Memory memory = pool.take(bytes);
    return hostWork.ask(
        "a hidden buffer of a program",
        List.of(Access.whole(resource, Access.Mode.HOLD)),
        order.deadline(),
        scratch -> {
          scratch.queue().store(memory, 0, Scratch.bytes(content.remaining()).put(content).flip());
          scratch.queue().finish();
          return memory;
        });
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

  /** Returns whether its checks may fail even in a launch that is proved safe. */
  public boolean mayFailSafeLaunches() {
    return badAccesses != null && badAccesses.table.looksUpPointers;
  }

  /** Returns whether checks were asked for, and cannot be made. */
  public boolean isLeftUnchecked() {
    return built.options().checked() && !isChecked();
  }

  public boolean isChecked() {
    return badAccesses != null;
  }

  /** Returns the value of a parameter that a pass has added to a kernel that nobody launches. */
  public KernelValue hiddenValue(
      String name, String kernel, long groupItems, @Nullable Memory children) {
    return hiddenValue(name, kernel, RecordSlot.Scope.OTHER_MEMORY, groupItems, children);
  }

  KernelValue hiddenValue(
      String name,
      String kernel,
      RecordSlot.Scope scope,
      long groupItems,
      @Nullable Memory children) {
    return requireNonNull(
        switch (name) {
          case WorkGroupFunctions.SCRATCH ->
              new KernelValue.Local(WorkGroupFunctions.scratchBytes(groupItems));
          case ProgramVariables.BUFFER -> state.memory;
          case ConstantTables.BUFFER -> tables;
          case BoundsChecks.RECORDS -> requireNonNull(badAccesses).memory(kernel);
          case BoundsChecks.SLOT ->
              new RecordSlot(requireNonNull(badAccesses).memory(kernel), Records.SPARE)
                  .argument(scope);
          case Prints.BUFFER -> requireNonNull(printed).memory(kernel);
          default -> children;
        });
  }

  public void requireOpen() {
    order.requireOpen();
    resource.requireOpen();
  }

  /** Frees it. No command may use it any more. */
  public void release() {
    Optional.ofNullable(state.memory).ifPresent(pool::give);
    Optional.ofNullable(tables).ifPresent(pool::give);
    Optional.ofNullable(badAccesses).ifPresent(records -> records.release(pool));
    Optional.ofNullable(printed).ifPresent(buffers -> buffers.release(pool));
    built.device().close();
  }

  /** Hands over what a kernel has printed, if it prints. */
  void drainPrints(String kernel, CommandQueue queue) {
    if (printed != null && built.mayPrint(kernel)) {
      printed.drain(kernel, queue);
    }
  }

  /** Returns the message of a bad access that a channel stage has noted, and clears its record. */
  public Optional<String> takeBadAccess(String stage, @Nullable Memory copy, CommandQueue queue) {
    drainPrints(stage, queue);
    return requireNonNull(badAccesses).takeOwn(stage, copy, queue);
  }
}
