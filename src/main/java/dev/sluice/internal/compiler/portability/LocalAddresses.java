package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps the addresses of local variables out of constant expressions, in kernels that make numbers
 * of them, as bounds checks do. The difference of two such numbers crashes the compiler of Intel's
 * emulator.
 *
 * <pre>
 * local int t[2];          local int t[2];
 * f(t);              =>    local int (*volatile at)[2] = &amp;t;
 *                          f(*at);
 * </pre>
 */
public final class LocalAddresses {
  private LocalAddresses() {}

  /** Returns the same unit if no kernel is at risk. */
  public static Unit hidden(Unit unit) {
    Set<String> computing = unit.reaching(LocalAddresses::makesNumber);
    return unit.kernels().stream().allMatch(kernel -> atRisk(kernel, computing).isEmpty())
        ? unit
        : unit.mapRoutines(routine -> hidden(routine, atRisk(routine, computing)));
  }

  private static boolean makesNumber(Node node) {
    return node instanceof Expr.Cast cast
        && cast.type().isIntegral()
        && Types.isAddress(Types.of(cast.operand()))
        && Types.of(cast.operand()).pointee().space() != Space.GLOBAL;
  }

  private static List<Variable> atRisk(Routine routine, Set<String> computing) {
    return routine.isKernel() && computing.contains(routine.name())
        ? Uses.escaping(routine.body()).stream()
            .filter(variable -> variable.type().space() == Space.LOCAL)
            .toList()
        : List.of();
  }

  private static Routine hidden(Routine kernel, List<Variable> variables) {
    if (variables.isEmpty()) {
      return kernel;
    }
    List<Stmt> pointers = new ArrayList<>();
    Map<Variable, Expr> places = new HashMap<>();
    for (Variable variable : variables) {
      Variable pointer =
          Variable.automatic(
              "sluice_" + variable.name() + "_at",
              new Type.Pointer(variable.type()).qualified(Space.NONE, Set.of("volatile")));
      pointers.add(new Stmt.Declare(pointer, Quote.expr(variable.at(), "&$0", variable)));
      places.put(variable, Quote.expr(variable.at(), "*$0", pointer));
    }
    Stmt body = Rewriter.substituting(places).block(kernel.body());
    return Portability.withLocalsOutermost(
        kernel.withBody(Stmt.of(Generated.concat(pointers, body.asBlock().statements()))));
  }
}
