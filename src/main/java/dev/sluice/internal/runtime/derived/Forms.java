package dev.sluice.internal.runtime.derived;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.derived.KernelForms;
import dev.sluice.internal.compiler.derived.LateNotes;
import dev.sluice.internal.driver.Device;
import dev.sluice.internal.driver.Range;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;

/**
 * A kernel, with its forms for a part of a range, for loops that end by a flag, and with a second
 * kernel. Each is built at its first use. Thread-safe.
 */
public final class Forms {
  private static final BiPredicate<Unit, Routine> PAYS_ON_CPU = LateNotes::payOnCpu;
  private static final BiPredicate<Unit, Routine> PAYS_ON_GPU = LateNotes::payOnGpu;

  /** The program that they come from. */
  public final BuiltProgram built;

  public final DerivedKernel base;

  /** What a launch of a whole range runs. */
  public final DerivedKernel direct;

  public final MovableKernel movable;
  public final DerivedKernel gated;

  /** The forms that also run a second kernel, by its name. */
  public final Map<String, DerivedKernel> joined = new ConcurrentHashMap<>();

  private final Device device;

  public Forms(BuiltProgram built, DerivedKernel base, Device device) {
    this(built, base, base, device);
  }

  private Forms(BuiltProgram built, DerivedKernel base, DerivedKernel direct, Device device) {
    this.built = built;
    this.direct = direct;
    this.base = base;
    this.device = device;
    movable = new MovableKernel(base, device);
    gated = base.then(KernelForms::gated);
  }

  /** Returns the forms of a changed kernel. */
  public Forms then(BiFunction<Unit, Routine, Unit> change) {
    return new Forms(built, base.then(change), device);
  }

  /** Returns forms whose direct one has {@link LateNotes}, where they pay. */
  public Forms withLateNotes() {
    boolean onCpu = device.isPocl();
    return (onCpu || device.isNvidia()) && base.existsWith(onCpu ? PAYS_ON_CPU : PAYS_ON_GPU)
        ? new Forms(
            built, base, base.then((unit, kernel) -> LateNotes.of(unit, kernel, onCpu)), device)
        : this;
  }

  /** Returns whether the kernel exists, and can run the groups of a range. This builds it. */
  public boolean takes(Range range) {
    return direct.compiled().filter(form -> range.groupItems() <= form.maxGroupSize()).isPresent();
  }
}
