package dev.sluice.internal.runtime.launch;

import dev.sluice.error.UsageException;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.compiler.analysis.Features;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.opencl2.ProgramVariables;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.driver.call.Link;
import dev.sluice.internal.memory.HostWork;
import dev.sluice.internal.memory.Pool;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Order;
import dev.sluice.internal.order.Resource;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.internal.runtime.argument.Numbers;
import dev.sluice.internal.runtime.argument.Structs;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A program's writable program-scope variables, native or in the fallback's hidden buffer.
 * Thread-safe.
 */
public final class ProgramState {
  /**
   * Each variable with a name is one place in it, so that a write from the host makes that one
   * usable again.
   */
  private final Resource resource;

  private final int places;
  final boolean exists;

  /** The fallback's buffer. */
  final @Nullable Memory memory;

  private final Resource program;
  private final Order order;
  private final BuiltProgram built;

  ProgramState(BuiltProgram built, Resource program, Order order, Pool pool, HostWork hostWork) {
    this.built = built;
    this.program = program;
    this.order = order;
    resource = new Resource("the variables of " + built.name());
    exists = Features.of(built.parsed(), built.channels()).contains(Feature.PROGRAM_VARIABLES);
    places = exists ? Math.max(1, ProgramVariables.named(built.parsed()).size()) : 1;
    memory =
        Optional.ofNullable(built.lowering())
            .flatMap(lowering -> lowering.unit().routine(ProgramVariables.INITIALISE))
            .map(initialiser -> initialised(initialiser, pool, hostWork))
            .orElse(null);
  }

  /** Returns a kernel's use of all variables. */
  Access access(Access.Mode mode) {
    return new Access(resource, 0, places, mode);
  }

  private Memory initialised(Routine initialiser, Pool pool, HostWork hostWork) {
    Memory made =
        pool.take(
            Layout.required(initialiser.parameters().get(0).type().pointee(), initialiser.at())
                .size());
    hostWork.submit(
        "the initialisers of a program",
        List.of(access(Access.Mode.OVERWRITE), Access.whole(program, Access.Mode.HOLD)),
        (scratch, task) -> {
          scratch.queue().zero(made, 0, made.bytes(), Link.NONE);
          scratch.launch(built.deviceKernel(initialiser.name()), List.of(made), Range.linear(1, 1));
        });
    return made;
  }

  /** Returns the size of a program-scope variable, which must be made of this type. */
  public long bytes(String name, ElementType<?> type) {
    Variable variable = variable(name);
    long bytes = Layout.required(variable.type(), variable.at()).size();
    Type leaf = variable.type().innermost();
    Structs.requireMatch(leaf, type, "the variable '" + name + "'");
    if (!Numbers.elementType(Builtins.atomicValue(leaf).orElse(leaf))
        .map(wanted -> Numbers.alike(wanted, type))
        .orElse(bytes % type.bytes() == 0)) {
      throw new UsageException(
          "the variable '" + Printer.variable(variable) + "' does not hold " + type);
    }
    return bytes;
  }

  /** Returns the size of each writable variable, by its name. */
  public Map<String, Long> sizes() {
    return ProgramVariables.named(built.parsed()).stream()
        .collect(
            Collectors.toMap(
                Variable::name,
                variable -> Layout.required(variable.type(), variable.at()).size(),
                (a, b) -> a));
  }

  private Variable variable(String name) {
    List<Variable> named =
        built.lowering() == null ? List.of() : ProgramVariables.named(built.parsed());
    return named.stream()
        .filter(variable -> variable.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new UsageException(
                    built.name()
                        + " has no writable program-scope variable '"
                        + name
                        + "'; it has: "
                        + named));
  }

  /** Copies a variable into a region of its size, or the other way. */
  public void copy(String name, Region region, boolean stores) {
    int which = ProgramVariables.named(built.parsed()).indexOf(variable(name));
    List<KernelValue> values =
        new ArrayList<>(
            ProgramVariables.<KernelValue>accessArguments(
                region.memory(), KernelValue.ofInt(which), KernelValue.ofInt(stores ? 1 : 0)));
    Optional.ofNullable(memory).ifPresent(values::add);

    List<Access> accesses =
        List.of(
            region.access(stores ? Access.Mode.READ : Access.Mode.OVERWRITE),
            Access.whole(program, Access.Mode.HOLD),
            new Access(
                resource, which, which + 1, stores ? Access.Mode.OVERWRITE : Access.Mode.READ));
    order.submit(
        new Task(
            "a copy of the variable " + name,
            accesses,
            (Work.OnDevice)
                (queue, link) ->
                    queue.launch(
                        built.deviceKernel(ProgramVariables.ACCESS),
                        values,
                        new Range(List.of(region.bytes()), List.of(), List.of()),
                        link)));
  }
}
