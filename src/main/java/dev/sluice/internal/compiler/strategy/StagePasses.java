package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.backend.ProgramText;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Parameter;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.verifier.Verifier;
import dev.sluice.internal.compiler.normal.Normaliser;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.transform.AccessJoining;
import dev.sluice.internal.compiler.transform.BoundsTests;
import dev.sluice.internal.compiler.transform.LanePacking;
import dev.sluice.internal.compiler.transform.RotatingSums;
import dev.sluice.internal.compiler.transform.ShiftRecognition;
import dev.sluice.internal.compiler.transform.StoreSinking;
import dev.sluice.internal.compiler.transform.Window;
import dev.sluice.internal.compiler.transform.WindowSliding;
import dev.sluice.internal.compiler.transform.chunk.ArrayPlacement;
import dev.sluice.internal.compiler.transform.chunk.ChunkLayout;
import dev.sluice.internal.compiler.transform.chunk.ChunkRun;
import dev.sluice.internal.compiler.transform.chunk.Planner;
import dev.sluice.internal.compiler.transform.chunk.Scan;
import dev.sluice.internal.compiler.transform.chunk.Seams;
import dev.sluice.internal.compiler.transform.chunk.StageLayout;
import dev.sluice.internal.compiler.transform.chunk.Stepper;
import dev.sluice.internal.compiler.transform.fusion.Fusion;
import dev.sluice.internal.compiler.transform.sweep.Rows;
import dev.sluice.internal.compiler.transform.sweep.Spreading;
import dev.sluice.internal.compiler.transform.sweep.StepLoop;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import dev.sluice.internal.compiler.transform.sweep.WorkGroups;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The passes from a stage's source to its generated kernels, in their order. Each result is
 * verified, and shown to an observer. Needs {@link DeepStack}. Thread-safe if the observer is.
 */
public final class StagePasses {
  /** The passes. A kernel gets those of its form. */
  public enum Name {
    NORMAL_FORM,
    BOUNDS_TESTS,
    SHIFT_RECOGNITION,
    ROTATING_SUMS,
    FUSION,
    ROWS,
    SPREADING,
    WORK_GROUPS,
    CHUNKS,
    STORE_SINKING,
    WINDOW_SLIDING,
    ARRAY_PLACEMENT,
    ACCESS_JOINING,
    LANE_PACKING;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** Sees code after each pass. */
  public interface Observer {
    Observer NONE = (pass, title, code) -> {};

    void after(Name pass, String title, List<Effect> code);
  }

  /**
   * Generated kernels that are built together.
   *
   * @param parameters of each kernel, by its name
   * @param text lacks the {@link ProgramText#header}
   */
  public record Program(
      List<Kernel> kernels, Map<String, List<Parameter>> parameters, String text) {}

  public final DeviceModel device;
  private final Observer observer;

  public StagePasses(DeviceModel device, Observer observer) {
    this.device = device;
    this.observer = observer;
  }

  private List<Effect> after(Name pass, String title, List<Effect> code) {
    try {
      Verifier.verify(code);
    } catch (IllegalStateException e) {
      throw new IllegalStateException(
          "the pass " + pass + " broke '" + title + "': " + e.getMessage(), e);
    }
    observer.after(pass, title, code);
    return code;
  }

  private NormalForm after(Name pass, NormalForm form) {
    return form.withEffects(after(pass, form.kernel().name(), form.effects()));
  }

  private Kernel after(Name pass, Kernel kernel) {
    return kernel.withBody(after(pass, kernel.name(), kernel.body()));
  }

  private Kernel apply(Name pass, UnaryOperator<List<Effect>> change, Kernel kernel) {
    return after(pass, kernel.withBody(change.apply(kernel.body())));
  }

  public NormalForm normalForm(Normaliser normaliser, Routine kernel, Shape shape) {
    return after(Name.NORMAL_FORM, normaliser.of(kernel, shape));
  }

  /** Returns the form from which all others start, with some bounds tests. */
  public NormalForm prepared(NormalForm normal, BitSet tests, @Nullable CheckTable table) {
    NormalForm tested =
        table == null
            ? normal
            : after(Name.BOUNDS_TESTS, new BoundsTests(normal).with(tests, table));
    return after(
        Name.SHIFT_RECOGNITION, tested.withEffects(ShiftRecognition.apply(tested.effects())));
  }

  public NormalForm withPlainSums(NormalForm form, boolean reorders) {
    return after(
        Name.ROTATING_SUMS, form.withEffects(RotatingSums.apply(form.effects(), reorders)));
  }

  /** Returns a stage with windows for its shift registers, for the serial form. */
  public NormalForm serial(NormalForm form) {
    return after(Name.WINDOW_SLIDING, form.withEffects(WindowSliding.apply(form.effects())));
  }

  public Fusion fused(Fusion.Plan plan) {
    Fusion loop = new Fusion(plan, device);
    after(Name.FUSION, plan.driver().loop().form.kernel().name(), loop.loop.effects());
    return loop;
  }

  public StepLoop rows(Rows.Launched driver, List<Rows.Feeder> feeders) {
    StepLoop loop = Rows.of(driver, feeders);
    after(Name.ROWS, driver.form().kernel().name(), loop.effects());
    return loop;
  }

  /**
   * A thread's single accesses stay apart, since its driver makes vectors of those of several
   * iterations.
   */
  public Sweep spread(StepLoop loop) {
    Sweep sweep = Spreading.apply(loop, device);
    return sweep.withKernels(
        sweep.kernels().stream()
            .map(kernel -> after(Name.SPREADING, kernel))
            .map(
                kernel ->
                    Window.allOf(kernel.body()).isEmpty()
                        ? kernel
                        : apply(Name.WINDOW_SLIDING, WindowSliding::apply, kernel))
            .map(
                kernel ->
                    device.runsInLockStep()
                        ? joined(kernel, 0)
                        : apply(Name.LANE_PACKING, LanePacking::apply, kernel))
            .toList());
  }

  public Sweep workGroups(int stage, NormalForm form, Inputs inputs) {
    Sweep sweep = WorkGroups.apply(stage, form, inputs, device);
    Kernel kernel = after(Name.WORK_GROUPS, sweep.kernels().get(0));
    kernel = apply(Name.STORE_SINKING, body -> StoreSinking.apply(body, false), kernel);
    kernel = apply(Name.WINDOW_SLIDING, WindowSliding::apply, kernel);
    return sweep.withKernels(List.of(joined(kernel, 0)));
  }

  public StageLayout layout(NormalForm form) {
    return new StageLayout(
        after(Name.STORE_SINKING, form.withEffects(StoreSinking.apply(form.effects(), false))));
  }

  public Program stepper(StageLayout stage, List<ChunkLayout> loops) {
    return program(List.of(resumable(stage, Stepper.of(stage, loops))), stage.form);
  }

  public Program planner(Planner.Result planner, StageLayout stage) {
    return program(List.of(apply(Name.CHUNKS, Slice::visible, planner.kernel())), stage.form);
  }

  /** Returns all kernels of a loop but its planner. */
  public Program chunks(ChunkLayout loop) {
    List<Kernel> kernels = new ArrayList<>();
    Stream.of(true, false)
        .filter(isReal -> isReal || !loop.facts.isDirect())
        .forEach(isReal -> kernels.add(resumable(loop.stage, ChunkRun.of(loop, isReal, device))));
    kernels.add(after(Name.CHUNKS, Seams.of(loop, device)));
    if (loop.facts.scans()) {
      kernels.add(after(Name.CHUNKS, Scan.of(loop, device)));
    }
    return program(kernels, loop.stage.form);
  }

  /** No driver makes vectors of such loops, and packets of bytes would move one by one. */
  private Kernel resumable(StageLayout stage, ArrayPlacement.Unplaced unplaced) {
    Kernel kernel = after(Name.CHUNKS, unplaced.kernel());
    kernel = apply(Name.WINDOW_SLIDING, body -> WindowSliding.apply(body, stage.windows), kernel);
    kernel =
        apply(
            Name.ARRAY_PLACEMENT, body -> Slice.visible(unplaced.placement().apply(body)), kernel);
    return joined(kernel, Short.BYTES);
  }

  private Kernel joined(Kernel kernel, int bytesOnThreads) {
    return apply(
        Name.ACCESS_JOINING,
        body -> AccessJoining.apply(body, device.runsInLockStep() ? Long.BYTES : bytesOnThreads),
        kernel);
  }

  /** Writes the kernels of a stage. Throws an {@link Obstacle} if one has too many parameters. */
  public Program program(List<Kernel> kernels, NormalForm stage) {
    if (kernels.stream().anyMatch(kernel -> kernel.parameterBytes() > device.parameterBytes())) {
      throw new Obstacle(stage.kernel().at(), "its parallel form has too many parameters");
    }
    return new Program(
        kernels,
        kernels.stream().collect(Collectors.toMap(Kernel::name, Kernel::parameters)),
        ProgramText.kernels(kernels, device));
  }
}
