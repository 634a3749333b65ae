package dev.sluice;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.CheckReturnValue;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.stage.Joins;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Overrides;
import dev.sluice.internal.runtime.Engine;
import dev.sluice.type.Fallback;
import java.nio.file.Path;
import java.util.function.Function;

/**
 * The source and settings of a program that has not been built yet. Immutable: each setter returns
 * a new builder.
 */
@CheckReturnValue
public final class ProgramBuilder {

  private final Options options;
  private final Function<Options, Program> build;

  private final Engine engine;

  ProgramBuilder(Engine engine, Options options, Function<Options, Program> build) {
    this.engine = engine;

    this.options = options;
    this.build = build;
  }

  private ProgramBuilder with(Options changed) {
    return new ProgramBuilder(engine, changed, build);
  }

  ProgramBuilder overriding(Overrides overrides) {
    return with(options.withOverrides(overrides));
  }

  /** Defines a macro as 1. */
  public ProgramBuilder define(String name) {
    return define(name, 1);
  }

  /**
   * Defines a macro. A long, a float or a double becomes a literal of that type, and a boolean
   * becomes 1 or 0. Any other number, a string or an enum constant becomes its text. Values of
   * other types are refused. The text cannot inject compiler options.
   */
  public ProgramBuilder define(String name, Object value) {
    if (!(value instanceof Number
        || value instanceof Boolean
        || value instanceof CharSequence
        || value instanceof Enum)) {
      throw new UsageException(
          "the macro "
              + name
              + " needs a number, a boolean or a string, and not a "
              + value.getClass().getSimpleName());
    }
    String text = value instanceof Boolean truth ? (truth ? "1" : "0") : value.toString();
    if ((value instanceof Float || value instanceof Double)
        && !Double.isFinite(((Number) value).doubleValue())) {
      text = text.replace("NaN", "NAN").replace("Infinity", "INFINITY");
    } else if (value.equals(Long.MIN_VALUE) || value.equals(Integer.MIN_VALUE)) {
      text = value instanceof Long ? "LONG_MIN" : "INT_MIN";
    } else {
      text += value instanceof Float ? "f" : value instanceof Long ? "L" : "";
    }
    return with(options.withDefine(name, text));
  }

  /** Adds a folder in which to search for included files. */
  public ProgramBuilder include(Path folder) {
    return with(options.withInclude(requireNonNull(folder, "the folder is null")));
  }

  /**
   * Adds options for the driver's compiler, such as {@code -cl-fast-relaxed-math}. Sluice adds
   * {@code -cl-std} itself when the program needs it.
   */
  public ProgramBuilder options(String flags) {
    return with(options.withFlags(flags));
  }

  /**
   * Connects an {@code io} channel that a kernel writes to one that a kernel reads, like a cable
   * between two ports of an FPGA board. Name each channel by its identifier or by its {@code io}
   * attribute. The two become one channel, with the name of the first and the sum of both depths.
   */
  public ProgramBuilder join(String written, String read) {
    return with(options.withJoin(new Joins.Join(requireNonNull(written), requireNonNull(read))));
  }

  /** Sets when this program uses fallbacks, overriding the setting of its {@link Sluice}. */
  public ProgramBuilder fallback(Fallback choice) {
    return with(options.withFallback(requireNonNull(choice)));
  }

  /**
   * Limits each channel to its declared depth, so that a design that would hang on an FPGA board
   * fails with a deadlock. By default, most channels can hold more.
   */
  public ProgramBuilder exactDepth() {
    return with(options.withExactDepth());
  }

  /**
   * Turns each barrier with {@code CLK_GLOBAL_MEM_FENCE} into a {@code grid_barrier()}, which
   * synchronises all work-groups of a launch.
   */
  public ProgramBuilder gridBarriers() {
    return with(options.withGridBarriers(true));
  }

  /**
   * Turns off the bounds checks for this program, as {@link Sluice.Builder#unchecked} does for all
   * programs. It has no effect in debug mode.
   */
  public ProgramBuilder unchecked() {
    return options.scrutiny() == Scrutiny.CHECKED
        ? with(options.withScrutiny(Scrutiny.NONE))
        : this;
  }

  /**
   * Reads the source, and builds a new program from it.
   *
   * @throws dev.sluice.error.BuildException if the source is wrong; the message names the line
   * @throws UsageException if the file or the resource cannot be read
   */
  @CanIgnoreReturnValue
  public Program build() {
    return build.apply(options);
  }

  /**
   * Builds a new program as a {@link Workbench}, which can record its channels, run one kernel
   * alone, find the depths that the channels need, and count clock cycles. A workbench never uses
   * the driver's own channels.
   *
   * @throws UsageException if the program is a binary, or if only OpenCL 2.0 pipes connect its
   *     kernels
   */
  public Workbench workbench() {
    return new Workbench(engine, build.apply(options.withWorkbench()));
  }
}
