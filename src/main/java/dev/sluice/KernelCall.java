package dev.sluice;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.lock.Deadline;
import dev.sluice.internal.runtime.Footprint;
import dev.sluice.internal.runtime.Launcher;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.internal.runtime.launch.Kernel;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.launch.LoopStep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A kernel with its arguments and its range, which OpenCL calls the global work size. A call is
 * immutable, so each setter returns a new call.
 *
 * <p>An argument is a {@link DeviceBuffer}, a {@link DeviceImage}, a {@link
 * dev.sluice.type.Sampler}, a {@link Pipe}, {@link LocalMemory} or a number. Pass a vector as an
 * array of its components, and a struct as a record or as its bytes. Each argument is checked
 * against the kernel's signature when you set it.
 *
 * <p>A number is converted to the parameter's type only if its value stays the same. There are two
 * exceptions: a double is rounded to a float, and a negative integer supplies the bits of the
 * unsigned type of the same width. A boolean becomes 1 or 0, and a character becomes its code.
 */
@CheckReturnValue
public final class KernelCall extends Command {

  private final Kernel kernel;
  private final List<@Nullable Argument> arguments;
  private final Range range;

  /** A call that differs only in copied values, so that its check holds for this one. */
  private final @Nullable KernelCall model;

  /** Threads may each make their own, which its final fields publish safely. */
  private @Nullable Launch checked;

  KernelCall(Launcher launcher, Kernel kernel) {
    this(
        launcher,
        kernel,
        Collections.nCopies(kernel.signature().parameters().size(), null),
        Range.NONE);
  }

  private KernelCall(
      Launcher launcher, Kernel kernel, List<@Nullable Argument> arguments, Range range) {
    this(launcher, kernel, arguments, range, null);
  }

  private KernelCall(
      Launcher launcher,
      Kernel kernel,
      List<@Nullable Argument> arguments,
      Range range,
      @Nullable KernelCall model) {
    super(launcher);
    this.model = model;
    this.kernel = kernel;
    this.arguments = arguments;
    this.range = range;
  }

  /** Sets all arguments, in the order of the parameters. */
  public KernelCall args(Object... values) {
    if (!kernel.takes(values.length)) {
      throw kernel.mistake(
          "it takes "
              + arguments.size()
              + " argument(s), but got "
              + values.length
              + (values.length < arguments.size()
                  ? ", so '"
                      + kernel.signature().parameters().get(values.length).name()
                      + "' is missing"
                  : ""));
    }
    List<@Nullable Argument> all = new ArrayList<>(values.length);
    for (int i = 0; i < values.length; i++) {
      all.add(argument(i, values[i]));
    }
    while (all.size() < arguments.size()) {
      all.add(null);
    }
    return new KernelCall(launcher, kernel, all, range);
  }

  /** Sets the argument of the parameter with this name. */
  public KernelCall arg(String name, Object value) {
    return arg(kernel.indexOf(name), value);
  }

  /** Sets the argument at a position, counted from 0. */
  public KernelCall arg(int position, Object value) {
    Argument argument = argument(position, value);
    List<@Nullable Argument> all = new ArrayList<>(arguments);
    Argument old = all.set(position, argument);
    return new KernelCall(
        launcher,
        kernel,
        all,
        range,
        old != null && old.isCopied() && argument.isCopied()
            ? Objects.requireNonNullElse(model, this)
            : null);
  }

  private Argument argument(int position, Object value) {
    return kernel.check(
        position,
        value instanceof DeviceBuffer<?> buffer
            ? new Argument.Buffer(buffer.region(), buffer.type())
            : value instanceof DeviceImage<?> image
                ? image.image()
                : value instanceof Pipe<?> pipe
                    ? pipe.state()
                    : value instanceof LocalMemory local ? local.request() : value);
  }

  /**
   * Sets the range: the number of work-items in each of 1 to 3 dimensions. A launch with an empty
   * range does nothing. A call without a range runs one work-item, but is refused if the kernel
   * uses its work-item ids.
   */
  public KernelCall over(long... sizes) {
    return with(new Range(extents("range", sizes, 0), range.group(), range.offset()));
  }

  /**
   * Sets the size of a work-group, which must divide the range. By default, the size is the one
   * that the kernel requires, or is chosen for you.
   */
  public KernelCall groupSize(long... sizes) {
    return with(range.withGroup(extents("group size", sizes, 1)));
  }

  /**
   * Returns the largest number of work-items in a group for this kernel. It can be less than the
   * device's {@code maxGroupSize()}.
   */
  public long maxGroupSize() {
    return kernel.largestGroup();
  }

  /** Sets the first global id in each dimension. */
  public KernelCall offset(long... starts) {
    return with(new Range(range.global(), range.group(), extents("offset", starts, 0)));
  }

  /**
   * Returns this call as a command that {@link Event#cancel} can stop within milliseconds. Other
   * commands can use the device while it runs.
   */
  public Stoppable stoppable() {
    return stoppable(Deadline.NEVER);
  }

  /**
   * Like {@link #stoppable()}, but the command is also cancelled if it has not ended within {@code
   * limit} of its launch.
   */
  public Stoppable stoppable(Duration limit) {
    if (limit.isNegative() || limit.isZero()) {
      throw kernel.mistake("the limit must be positive, and not " + limit);
    }
    return new Stoppable(launcher, checked(), limit);
  }

  private KernelCall with(Range changed) {
    return new KernelCall(launcher, kernel, arguments, changed);
  }

  private List<Long> extents(String what, long[] sizes, long least) {
    List<Long> list = new ArrayList<>(sizes.length);
    double product = 1;
    for (long size : sizes) {
      list.add(size);
      product *= size < least ? Double.NaN : least == 0 && what.equals("offset") ? 1 : size;
    }
    if (sizes.length < 1 || sizes.length > 3 || Double.isNaN(product) || product > 1e18) {
      throw kernel.mistake(
          "the "
              + what
              + " "
              + Range.format(list)
              + " must have 1 to 3 dimensions, each at least "
              + least
              + ", and at most 10^18 work-items");
    }
    return list;
  }

  Launch checked() {
    Launch launch = checked;
    if (launch == null) {
      launch =
          model == null ? kernel.launch(arguments, range) : model.checked().withValues(arguments);
      checked = launch;
    }
    return launch;
  }

  @Override
  void check() {
    checked().requireOpen();
  }

  @Override
  void addTo(Footprint footprint) {
    footprint.add(launcher.order(), List.of(checked()));
  }

  @Override
  Optional<List<LoopStep>> steps() {
    Launch launch = checked();
    return launch.isDriversAlone()
        ? Optional.of(
            List.of(launch.isPlain() ? new LoopStep.Run(launch) : new LoopStep.Checked(launch)))
        : launch.range().items() == 0 ? Optional.of(List.of()) : Optional.empty();
  }

  @Override
  List<Launch> launches() {
    return List.of(checked());
  }

  @Override
  List<Task> submit() {
    return launcher.submit(checked());
  }

  /** Returns the kernel's signature. */
  @Override
  public String toString() {
    return kernel.signature().toString();
  }
}
