package dev.sluice.internal.dataflow;

import dev.sluice.error.UsageException;
import dev.sluice.internal.analysis.Features;
import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.driver.CommandQueue;
import dev.sluice.internal.driver.KernelValue;
import dev.sluice.internal.driver.Memory;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.lang.Builtins;
import dev.sluice.internal.lang.Feature;
import dev.sluice.internal.lang.Layout;
import dev.sluice.internal.lang.Printer;
import dev.sluice.internal.lang.Routine;
import dev.sluice.internal.lang.Type;
import dev.sluice.internal.lang.Variable;
import dev.sluice.internal.lower.ProgramVariables;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Resource;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.order.Work;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A program's writable program-scope variables, native or in the fallback's hidden buffer.
 * Thread-safe.
 */
public final class ProgramState {
  final Resource resource;
  final boolean exists;

  /** The fallback's buffer. */
  final @Nullable Memory memory;

  private final LoadedProgram program;
  private final Engine engine;
  private final BuiltProgram built;

  ProgramState(LoadedProgram program) {
    this.program = program;
    engine = program.engine;
    built = program.built;
    resource = new Resource("the variables of " + built.name());
    exists = Features.of(built.parsed(), built.channels()).contains(Feature.PROGRAM_VARIABLES);
    memory =
        Optional.ofNullable(built.lowering())
            .flatMap(lowering -> lowering.unit().routine(ProgramVariables.INITIALISE))
            .map(this::initialised)
            .orElse(null);
  }

  private Memory initialised(Routine initialiser) {
    Memory made =
        engine.pool.take(
            Layout.required(initialiser.parameters().get(0).type().pointee(), initialiser.at())
                .size());
    engine
        .order()
        .submit(
            new Task(
                "the initialisers of a program",
                List.of(
                    Access.whole(resource, Access.Mode.OVERWRITE),
                    Access.whole(program.resource, Access.Mode.HOLD)),
                (Work.OnHost)
                    task ->
                        engine.withScratch(
                            scratch -> {
                              scratch.queue().zero(made, 0, made.bytes(), CommandQueue.Link.NONE);
                              scratch.launch(
                                  program.deviceKernel(initialiser.name()),
                                  List.of(made),
                                  Range.linear(1, 1));
                            })));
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
            List.of(region.memory(), KernelValue.ofInt(which), KernelValue.ofInt(stores ? 1 : 0)));
    Optional.ofNullable(memory).ifPresent(values::add);
    boolean all = ProgramVariables.named(built.parsed()).size() == 1;
    List<Access> accesses =
        List.of(
            region.access(stores ? Access.Mode.READ : Access.Mode.OVERWRITE),
            Access.whole(program.resource, Access.Mode.HOLD),
            Access.whole(
                resource,
                !stores ? Access.Mode.READ : all ? Access.Mode.OVERWRITE : Access.Mode.WRITE));
    engine
        .order()
        .submit(
            new Task(
                "a copy of the variable " + name,
                accesses,
                (Work.OnDevice)
                    (queue, link) ->
                        queue.launch(
                            program.deviceKernel(ProgramVariables.ACCESS),
                            values,
                            new Range(List.of(region.bytes()), List.of(), List.of()),
                            link)));
  }
}
