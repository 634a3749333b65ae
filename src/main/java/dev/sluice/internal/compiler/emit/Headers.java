package dev.sluice.internal.compiler.emit;

import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Graph;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Contraction;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Gives generated kernels what they need of the user's program: its pragmas, its types and the
 * constant tables that they use.
 */
public final class Headers {
  private final Unit unit;

  public Headers(Unit unit) {
    this.unit = unit;
  }

  public String before(List<Effect> effects) {
    Set<Variable> tables =
        NormalForm.storages(effects).stream()
            .filter(Storage::isTable)
            .map(Storage::source)
            .collect(Collectors.toCollection(HashSet::new));
    List<Stmt.Declare> declared = new ArrayList<>(unit.all(Stmt.Declare.class));
    Collections.reverse(declared);
    declared.stream()
        .filter(table -> tables.contains(table.variable()))
        .forEach(table -> tables.addAll(table.variables()));
    return Printer.unit(
            Library.withoutChannels(unit, name -> !name.equals(Contraction.FUNCTION))
                .without(
                    item ->
                        item instanceof Stmt.Declare table
                            && !tables.contains(table.variable())
                            && table.variable().constant().isEmpty()))
        + (NormalForm.storages(effects).stream().anyMatch(Storage::isRecord)
            ? BoundsChecks.noting()
            : "")
        + "\n#line 1 \"<sluice>\"\n";
  }

  /**
   * Returns the declaration of a kernel's parameter in a generated kernel, or nothing if the normal
   * form cannot use it.
   */
  public static Optional<String> parameter(Variable parameter, String name) {
    Type type = Types.value(parameter.type());
    return type.isPointer()
        ? Optional.of(
            type.pointee().space().keyword()
                + (type.pointee().space() == Space.LOCAL ? " char *" : " char *restrict ")
                + name)
        : type.isStruct()
            ? Optional.of(Printer.variable(Variable.parameter(name, type)))
            : type.scalar() == Type.Scalar.VOID
                ? Optional.empty()
                : Optional.of(Code.type(Graph.plain(type)) + " " + name);
  }

  /** Returns the numbers of the kernel's parameters that some effects use. */
  public static List<Integer> usedParameters(Routine kernel, List<Effect> effects) {
    Set<String> names =
        Stream.concat(
                Value.leaves(Effect.uses(effects)).stream()
                    .filter(leaf -> leaf.kind == Value.Kind.INPUT)
                    .map(leaf -> leaf.text),
                NormalForm.storages(effects).stream().map(Storage::name))
            .collect(Collectors.toSet());
    return IntStream.range(0, kernel.parameters().size())
        .filter(i -> names.contains(NormalForm.parameterName(kernel, i)))
        .boxed()
        .toList();
  }

  public static String declaration(Routine kernel, int index) {
    return parameter(kernel.parameters().get(index), NormalForm.parameterName(kernel, index))
        .orElseThrow();
  }
}
