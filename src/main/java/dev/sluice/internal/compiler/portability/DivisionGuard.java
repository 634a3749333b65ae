package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Updates;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Keeps integer division from trapping on a CPU, where it would end the JVM. OpenCL leaves such a
 * quotient open. A division of a known type calls a function of division.cl, and any other gets the
 * same test with types that the driver deduces.
 */
public final class DivisionGuard extends Rewriter {
  private static final String DIVIDEND = "sluice_dividend";
  private static final Pattern NOT_A_NAME = Pattern.compile("\\W+");

  /** With $0 for the type of the quotient. It suits any number or vector, and spares reals. */
  private static final String DIVISOR =
      """
      (($0)1 / ($0)2 == ($0)0)
          & (($2 * ($0)1 == ($0)0)
             | ((($0)-1 < ($0)0) & ($2 * ($0)1 == ($0)-1)
                & ($1 * ($0)1 == ($0)(1ULL << (8 * sizeof($0) / vec_step($0) - 1)))))
        ? ($0)1 : $2 * ($0)1
      """;

  private final Set<Type> guarded = new LinkedHashSet<>();

  /** The variables whose initialisers must stay constant expressions. */
  private final Set<Variable> constants = new HashSet<>();

  /** The words in the hints of the routine's loops, which may name such variables too. */
  private final Set<String> hinted = new HashSet<>();

  /** Where the compiler needs a constant, it refuses a bad division itself. */
  private boolean needsConstant;

  private int deduced;

  private DivisionGuard() {}

  /** Returns the same unit if it has no division that can trap, as after this pass. */
  public static Unit apply(Unit unit) {
    DivisionGuard pass = new DivisionGuard();
    List<Unit.Item> items = new ArrayList<>();
    for (Unit.Item item : unit.items()) {
      items.add(
          item instanceof Routine routine
              ? pass.routine(routine)
              : item instanceof Stmt.Declare global ? (Unit.Item) pass.stmt(global) : item);
    }
    if (pass.guarded.isEmpty() && pass.deduced == 0) {
      return unit;
    }
    return Library.addFirst(
        new Unit(items),
        pass.guarded.stream().flatMap(type -> functions(type).items().stream()).toList());
  }

  private static Unit functions(Type type) {
    boolean unsigned = type.scalar().isUnsigned();
    long most = Long.MAX_VALUE >> (64 - 8 * type.scalar().bytes());
    return Library.shipped(
        "division.cl",
        Map.of(
            "T", Printer.type(type),
            "LEAST", unsigned ? "0" : "(-" + most + " - 1)",
            "SIGNED", unsigned ? "0" : "1"));
  }

  @Override
  public Routine routine(Routine routine) {
    if (routine.name().matches("sluice_(divide|remainder)_.*")) {
      return routine;
    }
    hinted.clear();
    List<Node> nodes = routine.body().all(Node.class);
    for (int i = nodes.size() - 1; i >= 0; i--) {
      noteConstants(nodes.get(i));
    }
    return super.routine(routine);
  }

  /** Uses follow declarations, so one walk from the end finds them all. */
  private void noteConstants(Node node) {
    if (node instanceof Stmt.Declare declare) {
      for (Type type = declare.variable().type(); Types.isAddress(type); type = type.pointee()) {
        if (type.bare() instanceof Type.Array array && array.length() != null) {
          constants.addAll(array.length().variables());
        }
      }
    }
    if (node instanceof Expr.Designated item) {
      item.path().forEach(step -> constants.addAll(step.variables()));
    }
    if (node instanceof Stmt.Loop loop) {
      loop.hints().forEach(hint -> hinted.addAll(List.of(NOT_A_NAME.split(hint))));
    }
    if (needsConstant(node)) {
      constants.addAll(node.variables());
    }
  }

  private boolean needsConstant(Node node) {
    return node instanceof Stmt.Case
        || (node instanceof Stmt.Evaluate check
            && Uses.calls(check.expr(), "_Static_assert"::equals))
        || (node instanceof Stmt.Declare declare
            && (!declare.variable().isPerCall()
                || (declare.variable().type().has("const")
                    && (constants.contains(declare.variable())
                        || hinted.contains(declare.variable().name()))
                    && declare.variables().stream().allMatch(DivisionGuard::mayBeConstant))));
  }

  private static boolean mayBeConstant(Variable variable) {
    return !variable.isPerCall()
        || (variable.kind() == Variable.Kind.AUTOMATIC && variable.type().has("const"));
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    boolean outer = needsConstant;
    needsConstant = needsConstant(stmt);
    Stmt result = stmt.map(this);
    needsConstant = outer;
    return result;
  }

  @Override
  public Expr expr(Expr original) {
    if (original instanceof Expr.ValueQuery || isGuard(original)) {
      return original;
    }
    if (original instanceof Expr.Designated item) {
      return new Expr.Designated(item.path(), expr(item.value()), item.at());
    }
    Expr expr = original.map(this);
    if (expr instanceof Expr.Binary pair && mayTrap(pair.op(), pair.left(), pair.right())) {
      return guard(pair.op(), pair.left(), pair.right(), pair.at());
    }
    if (expr instanceof Expr.Assign set && mayTrap(set.op(), set.target(), set.value())) {
      return Updates.spelledOut(
          set.target(),
          set.value(),
          (target, value) ->
              new Expr.Assign(
                  Operator.ASSIGN, target, guard(set.op(), target, value, set.at()), set.at()));
    }
    return expr;
  }

  private static boolean isGuard(Expr expr) {
    return expr instanceof Expr.Statements group
        && !group.body().statements().isEmpty()
        && group.body().statements().get(0) instanceof Stmt.Declare first
        && first.variable().name().startsWith(DIVIDEND);
  }

  private boolean mayTrap(Operator op, Expr left, Expr right) {
    if (!op.divides() || needsConstant) {
      return false;
    }
    long divisor = Constants.value(right).orElse(0);
    OptionalLong dividend = Constants.value(left);
    boolean mayBeLeast =
        dividend.isEmpty()
            || dividend.getAsLong() == Integer.MIN_VALUE
            || dividend.getAsLong() == Long.MIN_VALUE;
    return (divisor == 0 || (divisor == -1 && mayBeLeast))
        && !Types.of(right).scalar().isFloating()
        && !Types.of(left).scalar().isFloating();
  }

  private Expr guard(Operator op, Expr left, Expr right, Position at) {
    Type first = Types.of(left);
    Type second = Types.of(right);
    if (!first.isIntegral() || !second.isIntegral()) {
      return withDeducedTypes(op, left, right, at);
    }
    Type common = Types.common(first, second);
    Type type = Type.of(common.scalar().standard(), common.lanes());
    guarded.add(type);
    return new Expr.Call(
        (op == Operator.DIVIDE ? "sluice_divide_" : "sluice_remainder_") + Printer.type(type),
        type.lanes() == 1
            ? List.of(left, right)
            : List.of(Generated.converted(left, type), Generated.converted(right, type)),
        type,
        at);
  }

  /** The type names the variables, so theirs are numbered and the printer need not change them. */
  private Expr withDeducedTypes(Operator op, Expr left, Expr right, Position at) {
    Variable dividend = Variable.automatic(DIVIDEND + ++deduced, Type.DEDUCED);
    Variable divisor = Variable.automatic("sluice_divisor" + deduced, Type.DEDUCED);
    Type type = new Type.Opaque("__typeof__(" + dividend + " / " + divisor + ")");
    Expr safe = Quote.expr(at, DIVISOR, type, dividend, divisor);
    return new Expr.Statements(
        Stmt.of(
                List.of(
                    new Stmt.Declare(dividend, left, at),
                    new Stmt.Declare(divisor, right, at),
                    new Stmt.Evaluate(new Expr.Binary(op, dividend.ref(), safe, at))))
            .asBlock(),
        at);
  }
}
