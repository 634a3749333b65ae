package dev.sluice.internal.runtime.derived;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.ProgramCompiler;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.concurrent.Mutex;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.lowering.Lowering;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Another form of a kernel, in a program of its own that is built at its first use. Thread-safe.
 */
public final class DerivedKernel {
  private final BuiltProgram built;
  private final String name;
  private final ProgramCompiler compiler;
  private final BiFunction<Unit, Routine, Unit> form;

  private final Map<BiPredicate<Unit, Routine>, Boolean> answers = new ConcurrentHashMap<>();

  private final Mutex building = new Mutex();

  private @Nullable DeviceKernel compiled;

  public DerivedKernel(
      BuiltProgram built,
      String name,
      ProgramCompiler compiler,
      BiFunction<Unit, Routine, Unit> form) {
    this.built = built;
    this.name = name;
    this.compiler = compiler;
    this.form = form;
  }

  /** Returns a form of this form. */
  public DerivedKernel then(BiFunction<Unit, Routine, Unit> next) {
    return new DerivedKernel(
        built,
        name,
        compiler,
        (unit, kernel) -> {
          Unit first = form.apply(unit, kernel);
          return next.apply(first, first.routine(kernel.name()).orElseThrow());
        });
  }

  /** Returns the lowered kernel, unless a second program could not stand in for the first. */
  private Optional<Routine> source() {
    Lowering lowering = built.lowering();
    return lowering == null
            || lowering.choices().natives().contains(Feature.PROGRAM_VARIABLES)
            || lowering.choices().natives().contains(Feature.DEVICE_ENQUEUE)
        ? Optional.empty()
        : lowering.unit().routine(lowering.driverName(name));
  }

  /** Returns whether the form exists, and the kernel has a property, which is a constant. */
  public boolean existsWith(BiPredicate<Unit, Routine> property) {
    Boolean known = answers.get(property);
    if (known == null) {
      known =
          source()
              .filter(kernel -> DeepStack.call(() -> property.test(built.lowered().unit(), kernel)))
              .isPresent();
      answers.put(property, known);
    }
    return known;
  }

  public Optional<DeviceKernel> compiled() {
    return building.holding(this::compiledOnce);
  }

  private Optional<DeviceKernel> compiledOnce() {
    Optional<Routine> kernel = compiled == null ? source() : Optional.empty();
    if (kernel.isPresent()) {
      DeviceProgram program =
          compiler.compile(
              DeepStack.call(() -> Printer.unit(form.apply(built.lowered().unit(), kernel.get()))),
              built.lowered().flags());
      built.device().own(program);
      compiled = program.kernel(kernel.get().name());
    }
    return Optional.ofNullable(compiled);
  }
}
