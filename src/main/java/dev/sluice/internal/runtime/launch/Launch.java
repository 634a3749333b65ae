package dev.sluice.internal.runtime.launch;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.derived.Forms;
import dev.sluice.internal.runtime.derived.MovableKernel;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A checked call of a kernel. It keeps what each submission would work out again. Thread-safe. */
public final class Launch implements Work.OnDevice {

  private final Kernel kernel;
  private final List<Argument> arguments;
  private final Range range;
  private final LaunchAccesses accesses;
  private final boolean hasPipes;
  private final boolean plain;

  /** Exists if it is checked, and its kernel could be analysed. */
  private final SafeLaunches.@Nullable Proof proof;

  /** The kernels that it runs. */
  private final Forms forms;

  /** Whether a slice cannot be a sub-buffer, so that it runs the form that takes offsets. */
  private final boolean shifts;

  /** Whether it has an unaligned slice, and no such form. */
  private final boolean needsCopies;

  private final MovableKernel.@Nullable Padding padding;

  /** The launch whose arguments differ only in copied values, or this one. */
  private final Launch model;

  /** Where it notes a bad access, if not where its kernel does. */
  private final @Nullable RecordSlot slot;

  /** The driver's values for a model. Its monitor guards them. */
  private KernelValue @Nullable [] enqueued;

  private boolean enqueuedPadded;

  /** What a safe model runs in its place, once its kernel has come often. */
  private volatile @Nullable Launch faster;

  private record Follower(WeakReference<Launch> next, Optional<JoinedRun> both) {}

  private volatile @Nullable Follower follower;

  Launch(Kernel kernel, List<Argument> arguments, Range range) {
    this(kernel, arguments, range, kernel.checkedForms.isFrequent());
  }

  private Launch(Kernel kernel, List<Argument> arguments, Range range, boolean isFrequent) {
    this.kernel = kernel;
    this.arguments = arguments;
    this.range = range;

    hasPipes = arguments.stream().anyMatch(Argument.Pipe.class::isInstance);
    List<Integer> unaligned =
        IntStream.range(0, arguments.size())
            .filter(
                i ->
                    arguments.get(i) instanceof Argument.Buffer buffer
                        && buffer.region().isUnaligned())
            .boxed()
            .toList();
    shifts =
        (!unaligned.isEmpty() || new ArgumentValues(this).writeWhatTwoViewsShare())
            && standsAlone()
            && kernel.pointers.containsAll(unaligned)
            && kernel.shifted.takes(range);
    needsCopies = !unaligned.isEmpty() && !shifts;
    accesses = new LaunchAccesses(kernel, arguments, shifts);
    new ArgumentValues(this).noteKeptPointers();
    boolean isLarge = CheckedForms.isLarge(range, new ArgumentValues(this).bytes());
    proof = isDriversAlone() && !shifts ? kernel.safeLaunches.of(this, isLarge) : null;
    boolean isSafe = proof != null && proof.holdsFor(this);
    boolean needsUntested = isSafe && kernel.program.mayFailSafeLaunches();
    forms =
        shifts
            ? kernel.shifted
            : isDriversAlone()
                ? checkedForms(isSafe, isLarge || isFrequent || needsUntested)
                : kernel.forms;
    plain = isDriversAlone() && (!kernel.makesChecks() || (needsUntested ? isUntested() : isSafe));
    padding = isDriversAlone() ? forms.movable.paddingFor(range) : null;
    model = this;
    slot = null;
  }

  private Launch(Launch model, List<Argument> arguments, @Nullable RecordSlot slot) {
    this.slot = slot;
    this.arguments = arguments;
    kernel = model.kernel;
    range = model.range;
    accesses = model.accesses;

    hasPipes = model.hasPipes;
    plain = model.plain;
    proof = model.proof;
    forms = model.forms;
    shifts = model.shifts;
    needsCopies = model.needsCopies;
    padding = model.padding;
    this.model = model;
  }

  /**
   * Returns this launch with arguments that differ only in copied values, and so need no new check
   * but for their proof.
   */
  public Launch withValues(List<Argument> changed) {
    List<Argument> given =
        changed.size() == arguments.size() ? changed : changed.subList(0, arguments.size());
    Launch copy = new Launch(this, given, slot);
    return proof == null
            || proof.isSameFor(this, copy)
            || (plain ? proof.holdsFor(copy) : forms == kernel.forms)
        ? copy
        : new Launch(kernel, given, range);
  }

  private Forms checkedForms(boolean isSafe, boolean isWorthABuild) {
    if (proof == null || !isWorthABuild) {
      return kernel.checkedForms.whole(range);
    }
    return isSafe
        ? kernel.checkedForms.untested(range)
        : kernel.checkedForms.testing(proof.sizesInDoubt(this), range);
  }

  /** Returns this launch in the form without tests however small it is, if it is safe. */
  Launch withoutTests() {
    return proof == null || !plain || isUntested()
        ? this
        : new Launch(kernel, arguments, range, true);
  }

  /**
   * Counts a launch that makes no tests. Those of a kernel that comes often then run the form that
   * has none.
   */
  public void count() {
    if (proof != null && model.faster == null && kernel.checkedForms.countSafe()) {
      model.faster = model.withoutTests();
    }
  }

  /** Returns this launch with a record of its own. */
  public Launch recordingIn(Memory records, int number) {
    return new Launch(model, arguments, new RecordSlot(records, number));
  }

  /** Enqueues a kernel that the host need not drive. */
  @Override
  public void enqueue(CommandQueue queue, Link link) {
    Launch untested = model.faster;
    (untested != null ? untested : this).enqueue(arguments, queue, link);
  }

  private void enqueue(List<Argument> copied, CommandQueue queue, Link link) {
    MovableKernel.Padding padded = padding != null && padding.use() ? padding : null;
    synchronized (model) {
      KernelValue[] values = model.enqueued;
      if (values == null || hasPipes || (padded != null) != model.enqueuedPadded) {
        model.enqueuedPadded = padded != null;
        values = (padded == null ? values(null) : movableValues()).toArray(KernelValue[]::new);
        model.enqueued = values;
      }
      // Launches of one model take turns with its array.
      for (int i = 0; i < arguments.size(); i++) {
        if (copied.get(i) instanceof Argument.Value given) {
          values[i] = given.value();
        }
      }
      if (slot != null && kernel.makesChecks()) {
        values[arguments.size() + hidden().indexOf(BoundsChecks.RECORDS)] = slot.records();
        values[arguments.size() + hidden().indexOf(BoundsChecks.SLOT)] =
            slot.argument(accesses.scope());
      }
      queue.launch(
          padded != null ? padded.kernel() : compiled(),
          values,
          padded == null ? range : padded.range(),
          link);
    }
  }

  private boolean standsAlone() {
    return !hasPipes && !kernel.usesChannels && !kernel.isHostDriven();
  }

  /** Returns whether it is one launch of the driver, on buffers and values. */
  public boolean isDriversAlone() {
    return !needsCopies && standsAlone() && range.items() > 0;
  }

  /** Returns a task for a launch that the host need not drive. */
  public Task task() {
    return (kernel.makesChecks() && !plain
            ? checks().records.task(this)
            : new Task(kernel.taskName, accesses(), this))
        .ofKernel(kernel)
        .sampledBy(kernel.sites);
  }

  public BadAccesses checks() {
    return requireNonNull(program().badAccesses);
  }

  /** Returns the names of the parameters that its form has after the user's. */
  List<String> hidden() {
    return isUntested() ? List.of() : kernel.hidden;
  }

  private boolean isUntested() {
    return forms.built.lowering() != program().built().lowering();
  }

  /** Returns whether it {@link #isDriversAlone}, and makes no tests. */
  public boolean isPlain() {
    return plain;
  }

  public DeviceKernel compiled() {
    return forms == kernel.forms ? kernel.compiled() : forms.direct.compiled().orElseThrow();
  }

  /** Returns this launch and the next as one, if they can be. It keeps the last answer. */
  Optional<JoinedRun> joinedWith(Launch next) {
    Follower known = follower;
    if (known == null || !next.equals(known.next.get())) {
      known = new Follower(new WeakReference<>(next), JoinedRun.of(this, next));
      follower = known;
    }
    return known.both;
  }

  public Forms forms() {
    return forms;
  }

  boolean needsCopies() {
    return needsCopies;
  }

  public Kernel kernel() {
    return kernel;
  }

  public List<Argument> arguments() {
    return arguments;
  }

  public Range range() {
    return range;
  }

  public boolean hasPipes() {
    return hasPipes;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Launch that
            && kernel == that.kernel
            && arguments.equals(that.arguments)
            && range.equals(that.range));
  }

  @Override
  public int hashCode() {
    return Objects.hash(kernel, arguments, range);
  }

  public ProgramOnDevice program() {
    return kernel.program;
  }

  public String name() {
    return kernel.name();
  }

  public Signature.Parameter parameter(int index) {
    return kernel.signature.parameters().get(index);
  }

  /** Returns the pipes that it writes, or those that it reads. */
  public List<Argument.Pipe> pipes(boolean written) {
    List<Argument.Pipe> found = new ArrayList<>(0);
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i) instanceof Argument.Pipe pipe
          && parameter(i).type().has("write_only") == written) {
        found.add(pipe);
      }
    }
    return found;
  }

  /** Returns the bits of an argument that is one integer. */
  public OptionalLong integer(int index) {
    return new ArgumentValues(this).integer(index);
  }

  /**
   * Returns its sizes and its numbers, by the names that they have in a normal form of its kernel.
   */
  public Inputs inputs(Routine lowered) {
    return new ArgumentValues(this).inputs(lowered);
  }

  public boolean retries() {
    return kernel.phased != null
        && kernel.phased.sites().stream().anyMatch(site -> site.reason() == Suspension.RETRY);
  }

  /** Refuses what has been closed since the check. */
  public void requireOpen() {
    program().requireOpen();
    for (int i = 0; i < arguments.size(); i++) {
      Argument argument = arguments.get(i);
      if (argument instanceof Argument.Buffer buffer
          ? buffer.region().allocation().resource().isClosed()
          : argument instanceof Argument.Pipe pipe && pipe.resource().isClosed()) {
        throw kernel.mistake(
            "the "
                + (argument instanceof Argument.Pipe ? "pipe" : "buffer")
                + " for '"
                + parameter(i).name()
                + "' is closed");
      }
    }
  }

  public List<Access> accesses() {
    return accesses.all();
  }

  /** Returns whether it may use buffers that are not among its arguments. */
  public boolean followsPointers() {
    return accesses.followsPointers();
  }

  /** Returns its use of an argument that is a buffer. */
  public Access accessOf(int index) {
    return accesses.of(index);
  }

  /**
   * Returns the driver's values for the user's parameters, and then for the hidden ones that every
   * form shares.
   */
  public List<KernelValue> values(@Nullable Memory children) {
    List<KernelValue> values = new ArrayList<>(arguments.size() + kernel.hidden.size());
    for (Argument argument : arguments) {
      values.add(
          argument instanceof Argument.Buffer buffer
              ? valueOf(values.size(), buffer.region())
              : argument instanceof Argument.Pipe pipe
                  ? pipe.value()
                  : ((Argument.Value) argument).value());
    }
    for (String name : hidden()) {
      OptionalLong size = new ArgumentValues(this).sizeFor(name);
      values.add(
          size.isPresent()
              ? KernelValue.ofLong(size.getAsLong())
              : slot != null && name.equals(BoundsChecks.SLOT)
                  ? slot.argument(accesses.scope())
                  : program()
                      .hiddenValue(name, name(), accesses.scope(), range.groupItems(), children));
    }
    for (int index : shifts ? kernel.pointers : List.<Integer>of()) {
      values.add(KernelValue.ofLong(((Argument.Buffer) arguments.get(index)).region().offset()));
    }
    return values;
  }

  private KernelValue valueOf(int index, Region region) {
    return shifts && kernel.pointers.contains(index)
        ? region.memory()
        : region.asKernelValue(region.isCopiedForKernels() && writes(region));
  }

  public List<KernelValue> movableValues() {
    List<KernelValue> values = values(null);
    values.add(MovableKernel.argument(range));
    return values;
  }

  /** Returns whether it writes any argument that is exactly this region. */
  boolean writes(Region region) {
    return new ArgumentValues(this).uses(region, Signature.Parameter::writes);
  }

  boolean reads(Region region) {
    return new ArgumentValues(this).uses(region, Signature.Parameter::reads);
  }

  /** Returns whether it fills a pipe that another launch reads. */
  public boolean feeds(Launch consumer) {
    return !equals(consumer) && !Collections.disjoint(pipes(true), consumer.pipes(false));
  }

  /**
   * Puts local memory into a group's frame after so many bytes, and offsets in its place. Returns
   * the frame's size.
   */
  public static long placeLocals(List<KernelValue> values, long groupBytes) {
    long end = Layout.roundUp(groupBytes, Layout.LARGEST_ALIGNMENT);
    for (int i = 0; i < values.size(); i++) {
      if (values.get(i) instanceof KernelValue.Local local) {
        values.set(i, KernelValue.ofLong(end));
        end += Layout.roundUp(local.bytes(), Layout.LARGEST_ALIGNMENT);
      }
    }
    return end;
  }
}
