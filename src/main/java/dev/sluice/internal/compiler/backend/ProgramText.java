package dev.sluice.internal.compiler.backend;

import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Confirmations;
import dev.sluice.internal.compiler.rewrite.Contraction;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Writes generated kernels as a program of their own. */
public final class ProgramText {
  private ProgramText() {}

  /**
   * Returns what kernels need of the user's program: its pragmas, its types with assertions of
   * their layouts, and the constant tables that they use.
   */
  public static String header(Unit unit, List<Kernel> kernels) {
    List<Effect> effects = effects(kernels);
    Set<Variable> tables =
        Effects.storages(effects).stream()
            .filter(Storage.Table.class::isInstance)
            .map(table -> ((Storage.Table) table).variable())
            .collect(Collectors.toCollection(HashSet::new));
    List<Stmt.Declare> declared = new ArrayList<>(unit.all(Stmt.Declare.class));
    Collections.reverse(declared);
    declared.stream()
        .filter(table -> tables.contains(table.variable()))
        .forEach(table -> tables.addAll(table.variables()));
    Unit kept =
        Library.withoutChannels(unit, name -> true)
            .without(
                item ->
                    item instanceof Stmt.Declare table
                        && !tables.contains(table.variable())
                        && table.variable().constant().isEmpty());
    List<Type> contracted =
        Value.closure(Effects.uses(effects)).stream()
            .filter(
                value ->
                    value.op instanceof Op.Call call
                        && call.function().equals(Contraction.FUNCTION))
            .map(value -> value.type)
            .distinct()
            .toList();
    return Printer.unit(Contraction.withFunctions(kept, contracted))
        + Confirmations.of(kept, true)
        + (Effects.all(effects, Effect.Report.class).isEmpty() ? "" : BoundsChecks.noting())
        + "\n#line 1 \"<sluice>\"\n";
  }

  /**
   * Returns kernels, after assertions of the types of their calls and literals. A driver that sees
   * one differently refuses them.
   */
  public static String kernels(List<Kernel> kernels, DeviceModel device) {
    Set<String> facts = new LinkedHashSet<>();

    for (Value value : Value.closure(Effects.uses(effects(kernels)))) {
      if (value.op instanceof Op.Call call) {
        facts.add(
            hasType(
                call.operands().stream()
                    .map(argument -> "(" + Printer.type(argument.type) + ")0")
                    .collect(Collectors.joining(", ", call.function() + "(", ")")),
                value.type));
      } else if (value.op instanceof Op.Literal literal && !literal.text().startsWith("(")) {
        facts.add(hasType(literal.text(), value.type));
      }
    }
    return facts.stream()
            .map(fact -> "_Static_assert(" + fact + ", \"Sluice has guessed wrong\");\n")
            .collect(Collectors.joining())
        + "\n"
        + kernels.stream()
            .map(kernel -> KernelWriter.text(kernel, device))
            .collect(Collectors.joining());
  }

  private static List<Effect> effects(List<Kernel> kernels) {
    return kernels.stream().flatMap(kernel -> kernel.body().stream()).toList();
  }

  private static String hasType(String expression, Type type) {
    return "__builtin_types_compatible_p(__typeof__("
        + expression
        + "), "
        + Printer.type(type)
        + ")";
  }
}
