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

/** A program that has not been built yet. Immutable: each method returns a new builder. */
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
   * Defines a macro. A long, a float and a double become constants of their own type, a boolean 1
   * or 0, and any other number, a string or an enum constant its text, which cannot add build
   * options. Other values are refused.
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

  /** Adds a folder in which to look for includes. */
  public ProgramBuilder include(Path folder) {
    return with(options.withInclude(requireNonNull(folder, "the folder is null")));
  }

  /**
   * Adds options for the driver's compiler, such as {@code -cl-fast-relaxed-math}. Sluice chooses
   * {@code -cl-std} by itself where it must.
   */
  public ProgramBuilder options(String flags) {
    return with(options.withFlags(flags));
  }

  /**
   * Connects an {@code io} channel that kernels write to one that kernels read, as a cable between
   * two ports of a board would. Each name is a channel's own, or the one in its {@code io}
   * attribute. The two become one channel with the first one's name and the sum of their depths.
   */
  public ProgramBuilder join(String written, String read) {
    return with(options.withJoin(new Joins.Join(requireNonNull(written), requireNonNull(read))));
  }

  /** Says when this program uses fallbacks, in the place of its {@link Sluice}'s choice. */
  public ProgramBuilder fallback(Fallback choice) {
    return with(options.withFallback(requireNonNull(choice)));
  }

  /**
   * Makes channels hold only what they declare, so that a design that would hang on a board fails
   * with a deadlock.
   */
  public ProgramBuilder exactDepth() {
    return with(options.withExactDepth());
  }

  /**
   * Makes each barrier with {@code CLK_GLOBAL_MEM_FENCE} a {@code grid_barrier()}, which holds the
   * whole range.
   */
  public ProgramBuilder gridBarriers() {
    return with(options.withGridBarriers(true));
  }

  /**
   * Turns the checks of accesses off for this program, as {@link Sluice.Builder#unchecked} does for
   * all. Debug mode still checks it.
   */
  public ProgramBuilder unchecked() {
    return options.scrutiny() == Scrutiny.CHECKED
        ? with(options.withScrutiny(Scrutiny.NONE))
        : this;
  }

  /**
   * Reads the source, and builds a new program from it.
   *
   * @throws dev.sluice.error.BuildException with the line, if the source is wrong
   * @throws UsageException if the file or the resource cannot be read
   */
  @CanIgnoreReturnValue
  public Program build() {
    return build.apply(options);
  }

  /**
   * Builds a new program as {@link #build} does, but with the means to look into its channels, to
   * run its stages alone, and to find its depths and its cycles. Its channels are never native.
   *
   * @throws UsageException if it is a binary, or if its kernels are connected only by OpenCL 2.0
   *     pipes
   */
  public Workbench workbench() {
    return new Workbench(engine, build.apply(options.withWorkbench()));
  }
}
