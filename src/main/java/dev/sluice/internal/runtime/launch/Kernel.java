package dev.sluice.internal.runtime.launch;

import dev.sluice.error.UsageException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.Shadows;
import dev.sluice.internal.compiler.derived.KernelForms;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.opencl2.WorkGroupFunctions;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.memory.Allocator;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Resource;
import dev.sluice.internal.order.trace.LaunchSite;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.argument.BufferRules;
import dev.sluice.internal.runtime.derived.DerivedKernel;
import dev.sluice.internal.runtime.derived.Forms;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A kernel of a loaded program. It checks whole calls before the driver sees them. Thread-safe. */
public final class Kernel {
  /** A request for local memory, in elements of the parameter's type or in bytes. */
  public record LocalRequest(long count, boolean inBytes) {}

  private static final long USUAL_GROUP = 256;

  final ProgramOnDevice program;
  public final Order order;
  public final Context context;
  final Allocator allocator;

  final Forms forms;

  final CheckedForms checkedForms = new CheckedForms(this);

  private final ProgramCompiler compiler;

  final LaunchSite.Sampler sites = new LaunchSite.Sampler();

  final SafeLaunches safeLaunches = new SafeLaunches(this);

  /** The forms that take each buffer as a whole, with the offset of its slice. */
  final Forms shifted;

  /** The parameters that have such an offset. */
  public final List<Integer> pointers;

  public final Signature signature;

  /** The names of the parameters that the passes have added. */
  public final List<String> hidden;

  public final Phases.@Nullable Phased phased;

  public final boolean usesChannels;

  /**
   * Whether its pipes are streams, as channels are. Any other pipe orders the launches that use it.
   */
  public final boolean streamsPipes;

  public final String taskName;

  /**
   * Launches with channels read it, and a loop over them takes its turn on it. So none comes
   * between the rounds.
   */
  public final Resource turns;

  private final ArgumentCheck argumentCheck;
  private final Device device;
  private final boolean nonUniform;
  private volatile @Nullable DeviceKernel compiled;
  private volatile long maxGroupSize;

  public Kernel(
      ProgramOnDevice program,
      Signature signature,
      Context context,
      Order order,
      Allocator allocator,
      BufferRules rules,
      ProgramCompiler compiler) {
    this.program = program;
    this.signature = signature;
    this.context = context;
    this.order = order;
    this.allocator = allocator;
    hidden = program.built().hiddenOf(name());
    device = context.device();
    Lowering lowering = program.built().lowering();
    phased = lowering == null ? null : lowering.phased().get(name());
    nonUniform =
        lowering != null
            && lowering.choices().replaced().isEmpty()
            && lowering.phased().isEmpty()
            && lowering.flags().matches(".*-cl-std=CL[23].*")
            && !lowering.flags().contains("-cl-uniform-work-group-size")
            && device.hasNonUniformGroups();
    usesChannels = program.built().usesChannels(name());
    streamsPipes =
        usesChannels
            && (program.built().channels().hasFpgaPipes()
                || program.built().parsed().items().isEmpty());
    taskName = "kernel " + name();
    turns = new Resource(taskName);
    pointers =
        IntStream.range(0, signature.parameters().size())
            .filter(
                i ->
                    signature.parameters().get(i).type().isPointer()
                        && signature.parameters().get(i).type().pointee().space() == Space.GLOBAL)
            .boxed()
            .toList();
    this.compiler = compiler;
    forms = formsIn(program.built());
    shifted = forms.then((unit, kernel) -> KernelForms.shifted(unit, kernel, pointers));
    argumentCheck = new ArgumentCheck(this, rules);
  }

  Forms formsIn(BuiltProgram built) {
    return new Forms(
        built, new DerivedKernel(built, name(), compiler, (unit, kernel) -> unit), device);
  }

  public String name() {
    return signature.name();
  }

  public Signature signature() {
    return signature;
  }

  public ProgramOnDevice program() {
    return program;
  }

  public boolean isStage() {
    return usesChannels && program.built().replaces(Feature.CHANNELS);
  }

  public boolean isHostDriven() {
    return phased != null || hidden.contains(DeviceEnqueue.QUEUE) || hasShadow() || printsInTurn();
  }

  /** Returns whether it prints into its program's common buffer. */
  boolean printsInTurn() {
    return !usesChannels && program.printed != null && program.built().mayPrint(name());
  }

  /** Returns whether it has tests that may fail. */
  boolean makesChecks() {
    return hidden.contains(BoundsChecks.RECORDS);
  }

  /** Returns whether debug mode watches its local and global memory. */
  public boolean hasShadow() {
    return hidden.contains(Shadows.BUFFER);
  }

  public DeviceKernel compiled() {
    DeviceKernel kernel = compiled;
    if (kernel == null) {
      kernel = program.built().deviceKernel(name());
      compiled = kernel;
    }
    return kernel;
  }

  public UsageException mistake(String what) {
    return new UsageException(signature + ": " + what);
  }

  public int indexOf(String parameter) {
    for (int i = 0; i < signature.parameters().size(); i++) {
      if (signature.parameters().get(i).name().equals(parameter)) {
        return i;
      }
    }
    throw mistake("there is no parameter '" + parameter + "'");
  }

  /** Checks what the user gives for a parameter. */
  public Argument check(int index, @Nullable Object given) {
    return argumentCheck.check(index, given);
  }

  /**
   * Returns whether a call may have so many arguments. A binary may not say that its last two
   * parameters are those of printf.
   */
  public boolean takes(int count) {
    int all = signature.parameters().size();
    return count == all
        || (count == all - 2
            && program.built().parsed().items().isEmpty()
            && compiled().mayEndInPrintf());
  }

  /**
   * Returns the most work-items in a group. A channel stage that a fallback runs has the device's
   * limit.
   */
  public long largestGroup() {
    return isStage() ? device.maxGroupSize() : maxGroupSize();
  }

  /** Checks a whole call. */
  public Launch launch(List<@Nullable Argument> arguments, Range range) {
    program.requireOpen();
    List<Argument> given = new ArrayList<>(arguments.size());
    long local = signature.localBytes();
    int count = arguments.size();
    if (count >= 2
        && arguments.get(count - 2) == null
        && arguments.get(count - 1) == null
        && takes(count - 2)) {
      count -= 2;
    }
    for (int i = 0; i < count; i++) {
      Argument argument = arguments.get(i);
      if (argument == null) {
        throw mistake("no argument was given for '" + signature.parameters().get(i).name() + "'");
      }
      local +=
          argument instanceof Argument.Value value
                  && value.value() instanceof KernelValue.Local piece
              ? piece.bytes()
              : 0;
      given.add(argument);
    }
    if (!isStage()) {
      // A kernel that the driver lacks is refused here, before it can spoil a buffer.
      compiled();
    }
    Launch launch = new Launch(this, given, checked(orSingle(range)));
    // Sub-groups and work-group functions have one each, as they may be in use at the same time.
    local +=
        Collections.frequency(hidden, WorkGroupFunctions.SCRATCH)
            * WorkGroupFunctions.scratchBytes(launch.range().groupItems());
    if (device.isBoard()) {
      // Its compiler has built the local memory that the kernel needs, and the runtime's size is
      // nominal.
      CopiedSlices.requireApart(List.of(launch));
      return launch;
    }
    long most = isStage() || phased != null ? device.maxBufferBytes() : device.localMemoryBytes();
    if (local > 0 && local > most) {
      throw mistake(
          "it wants "
              + local
              + " bytes of local memory, but "
              + device.name()
              + " has "
              + most
              + " bytes");
    }
    return launch;
  }

  /** A call with no range is one work-item, unless its kernel was written for many. */
  private Range orSingle(Range given) {
    if (!given.global().isEmpty()) {
      return given;
    }
    if (signature.usesIds() && !signature.singleItem()) {
      throw mistake(
          "it uses the ids of its work-items, but has no range; give one with over(...), or write"
              + " over(1) if one work-item is meant (on the command line, @SIZE or @1)");
    }
    return new Range(Range.SINGLE.global(), given.group(), given.offset());
  }

  private Range checked(Range asked) {
    List<Long> required = signature.requiredGroup();
    int dimensions = asked.global().size();
    if ((!asked.group().isEmpty() && asked.group().size() != dimensions)
        || (!asked.offset().isEmpty() && asked.offset().size() != dimensions)) {
      throw mistake(
          "the range "
              + Range.format(asked.global())
              + " has "
              + dimensions
              + " dimension(s), and its group size and offset must have as many");
    }
    Range range =
        asked.group().isEmpty() && !required.isEmpty()
            ? asked.withGroup(required.subList(0, dimensions))
            : asked;
    if (!required.isEmpty()
        && !required.equals(List.of(range.groupSize(0), range.groupSize(1), range.groupSize(2)))) {
      throw mistake(
          "it requires the group size "
              + Range.format(required)
              + ", but got "
              + Range.format(range.group()));
    }
    if (signature.singleItem() && range.items() > 1) {
      throw mistake(
          "it has max_global_work_dim(0), so it runs as one work-item, but the range is "
              + Range.format(range.global()));
    }
    for (int d = 0; d < range.group().size(); d++) {
      if (range.size(d) % range.groupSize(d) != 0 && !nonUniform) {
        throw mistake(
            "the group size "
                + Range.format(range.group())
                + " does not divide the range "
                + Range.format(range.global())
                + "; round the range up, and let the extra work-items do nothing");
      }
      if (!isStage()
          && (range.groupSize(d) > device.maxItems(d) || range.groupItems() > maxGroupSize())) {
        throw mistake(
            "the group size "
                + Range.format(range.group())
                + " is too large: this kernel can have "
                + maxGroupSize()
                + " work-items in a group, and "
                + device.maxItems(d)
                + " in dimension "
                + d);
      }
    }
    return range.group().isEmpty() ? grouped(range) : range;
  }

  /**
   * Stages, phases and work-group functions lay out memory by the group, so the driver cannot be
   * left to choose.
   */
  private Range grouped(Range range) {
    if (isStage()) {
      return range.grouped(1);
    }
    return phased != null || hasShadow() || hidden.contains(WorkGroupFunctions.SCRATCH)
        ? range.grouped(Math.min(USUAL_GROUP, maxGroupSize()))
        : range;
  }

  private long maxGroupSize() {
    if (maxGroupSize == 0) {
      maxGroupSize = compiled().maxGroupSize();
    }
    return maxGroupSize;
  }
}
