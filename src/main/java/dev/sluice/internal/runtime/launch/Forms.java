package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.LateNotes;
import dev.sluice.internal.compiler.rewrite.KernelForms;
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
final class Forms {
  private static final BiPredicate<Unit, Routine> PAYS = LateNotes::pay;

  /** The program that they come from. */
  final BuiltProgram built;

  final DerivedKernel base;

  /** What a launch of a whole range runs. */
  final DerivedKernel direct;

  final MovableKernel movable;
  final DerivedKernel gated;

  /** The forms that also run a second kernel, by its name. */
  final Map<String, DerivedKernel> joined = new ConcurrentHashMap<>();

  private final Device device;

  Forms(BuiltProgram built, DerivedKernel base, Device device) {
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
  Forms then(BiFunction<Unit, Routine, Unit> change) {
    return new Forms(built, base.then(change), device);
  }

  /** Returns forms whose direct one has {@link LateNotes}, where they pay. */
  Forms withLateNotes() {
    return device.isPocl() && base.existsWith(PAYS)
        ? new Forms(built, base, base.then(LateNotes::of), device)
        : this;
  }

  /** Returns whether the kernel exists, and can run the groups of a range. This builds it. */
  boolean takes(Range range) {
    return direct.compiled().filter(form -> range.groupItems() <= form.maxGroupSize()).isPresent();
  }
}
