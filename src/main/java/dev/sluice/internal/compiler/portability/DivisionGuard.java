package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps integer division from trapping on a CPU, where it would end the JVM. OpenCL leaves such a
 * quotient open.
 */
public final class DivisionGuard extends Rewriter {
  private final Set<Type> guarded = new LinkedHashSet<>();

  private DivisionGuard() {}

  /** Returns the same unit if it has no division that can trap, as after this pass. */
  public static Unit apply(Unit unit) {
    DivisionGuard pass = new DivisionGuard();
    Unit result =
        unit.mapRoutines(
            routine ->
                routine.name().matches("sluice_(divide|remainder)_.*")
                    ? routine
                    : pass.routine(routine));
    List<Unit.Item> library = new ArrayList<>();
    for (Type type : pass.guarded) {
      String least =
          type.scalar().isUnsigned()
              ? "0"
              : "(-" + (Long.MAX_VALUE >> (64 - 8 * type.scalar().bytes())) + " - 1)";
      library.addAll(
          Library.shipped(
                  "division.cl",
                  Map.of(
                      "T",
                      Printer.type(type),
                      "LEAST",
                      least,
                      "SIGNED",
                      type.scalar().isUnsigned() ? "0" : "1"))
              .items());
    }
    return library.isEmpty() ? unit : Library.addFirst(result, library);
  }

  @Override
  public Expr expr(Expr original) {
    Expr expr = original.map(this);
    if (expr instanceof Expr.Binary binary && binary.op().divides()) {
      return guard(binary.op(), binary.left(), binary.right(), binary.at()).orElse(expr);
    }
    if (expr instanceof Expr.Assign assign && assign.op().divides()) {
      Optional<Expr> quotient = guard(assign.op(), assign.target(), assign.value(), assign.at());
      if (quotient.isPresent()
          && assign
              .target()
              .contains(
                  node ->
                      node instanceof Expr part
                          && (part.written().isPresent()
                              || (part instanceof Expr.Call && !Uses.isArithmetic(part))))) {
        // The target must be evaluated once.
        Variable place =
            Variable.automatic("sluice_place", new Type.Pointer(Types.of(assign.target())));
        Expr target = new Expr.Unary(Operator.DEREFERENCE, place.ref(), assign.at());
        return new Expr.Statements(
            Quote.stmt(
                    assign.at(),
                    "$0 $1 = $2;",
                    new Stmt.Declare(
                        place, new Expr.Unary(Operator.ADDRESS, assign.target(), assign.at())),
                    target,
                    guard(assign.op(), target, assign.value(), assign.at()).orElseThrow())
                .asBlock(),
            assign.at());
      }
      return quotient
          .<Expr>map(value -> new Expr.Assign(Operator.ASSIGN, assign.target(), value, assign.at()))
          .orElse(expr);
    }
    return expr;
  }

  private Optional<Expr> guard(Operator op, Expr left, Expr right, Position at) {
    long divisor = Constants.value(right).orElse(0);
    Type divisorType = divisor == 0 || divisor == -1 ? Types.of(right) : Type.UNKNOWN;
    if (!divisorType.isIntegral()
        || (divisor == -1 && Constants.value(left).isPresent())
        || right instanceof Expr.ValueQuery) {
      return Optional.empty();
    }
    Type common = Types.common(Types.of(left), divisorType);
    if (!common.isIntegral()) {
      return Optional.empty();
    }
    Type type =
        Type.of(
            Type.Scalar.integer(common.scalar().bytes(), common.scalar().isUnsigned()),
            common.lanes());
    guarded.add(type);
    return Optional.of(
        new Expr.Call(
            (op == Operator.DIVIDE ? "sluice_divide_" : "sluice_remainder_") + Printer.type(type),
            List.of(left, right),
            type,
            at));
  }
}
