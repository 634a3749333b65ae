package dev.sluice.internal.compiler.loop;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A variable that a loop only accumulates into, by an operation whose order does not matter.
 *
 * @param op one of {@code + * & | ^}, {@code min} or {@code max}
 */
public record Reduction(Variable variable, String op) {
  private static final Set<String> OPERATORS = Set.of("+", "-", "*", "&", "|", "^");

  /** {@code reorders} says whether the user lets floating-point operations change their order. */
  static Optional<Reduction> of(Variable variable, Stmt.Block body, boolean reorders) {
    Type type = variable.type();
    if (type.scalar() == Type.Scalar.VOID
        || type.scalar() == Type.Scalar.BOOL
        || (type.scalar().isFloating() && !reorders)) {
      return Optional.empty();
    }
    if (body.contains(
        node -> node instanceof Expr.Statements && node.variables().contains(variable))) {
      return Optional.empty();
    }
    Set<String> operations = new HashSet<>();
    body.descend(
        node -> {
          String op =
              node instanceof Stmt stmt && stmt.variables().contains(variable)
                  ? operation(stmt, variable)
                  : "";
          if (!op.isEmpty() || (node instanceof Expr expr && expr.refersTo(variable))) {
            operations.add(op.equals("-") ? "+" : op);
          }
          return op.isEmpty();
        });
    return operations.size() == 1 && !operations.contains("")
        ? Optional.of(new Reduction(variable, operations.iterator().next()))
        : Optional.empty();
  }

  /**
   * Returns the operation of a statement that accumulates and has no other use of the variable, or
   * no text.
   */
  private static String operation(Stmt stmt, Variable variable) {
    if (stmt instanceof Stmt.If branch
        && branch.otherwise().statements().isEmpty()
        && branch.then().statements().size() == 1) {
      Expr value = Uses.assigned(branch.then().statements().get(0), variable);
      return value == null ? "" : extreme(branch.condition(), value, variable.ref(), variable);
    }
    if (!(stmt instanceof Stmt.Evaluate evaluate)
        || evaluate.expr().written().filter(target -> target.refersTo(variable)).isEmpty()) {
      return "";
    }
    if (!(evaluate.expr() instanceof Expr.Assign assign)) {
      return "+";
    }
    if (!assign.spelling().equals("=")) {
      String op = assign.spelling().replace("=", "");
      return OPERATORS.contains(op) && isTerm(assign.value(), variable) ? op : "";
    }
    if (assign.value() instanceof Expr.Binary binary && OPERATORS.contains(binary.spelling())) {
      return holdsOnce(binary, binary.spelling().replace('-', '+'), variable)
          ? binary.spelling()
          : "";
    }
    if (assign.value() instanceof Expr.Call call
        && call.arguments().size() == 2
        && call.result().equals(Type.UNKNOWN)
        && Set.of("min", "max").contains(call.name())) {
      int own = call.argument(0).refersTo(variable) ? 0 : 1;
      return call.argument(own).refersTo(variable) && fits(call.argument(1 - own), variable)
          ? call.name()
          : "";
    }
    return assign.value() instanceof Expr.Conditional choice
        ? extreme(choice.condition(), choice.then(), choice.otherwise(), variable)
        : "";
  }

  /** Returns whether an expression is the variable, combined with terms by one operation. */
  private static boolean holdsOnce(Expr expr, String op, Variable variable) {
    return expr.refersTo(variable)
        || (expr instanceof Expr.Binary binary
            && binary.spelling().replace('-', '+').equals(op)
            && (isTerm(binary.right(), variable)
                ? holdsOnce(binary.left(), op, variable)
                : !binary.spelling().equals("-")
                    && isTerm(binary.left(), variable)
                    && holdsOnce(binary.right(), op, variable)));
  }

  /**
   * Returns whether {@code test ? then : otherwise} is the min or the max of the variable and
   * something else.
   */
  private static String extreme(Expr test, Expr then, Expr otherwise, Variable variable) {
    Expr other = then.refersTo(variable) ? otherwise : then;
    if (!(test instanceof Expr.Binary order)
        || !Set.of("<", "<=", ">", ">=").contains(order.spelling())
        || !(then.refersTo(variable) || otherwise.refersTo(variable))
        || !fits(other, variable)
        || other.contains(
            node ->
                !(node instanceof Expr part)
                    || part.written().isPresent()
                    || (part instanceof Expr.Call && !Uses.isArithmetic(part)))) {
      return "";
    }
    boolean greater = order.spelling().startsWith(">");
    return isSame(order.left(), then) && isSame(order.right(), otherwise)
        ? (greater ? "max" : "min")
        : isSame(order.left(), otherwise) && isSame(order.right(), then)
            ? (greater ? "min" : "max")
            : "";
  }

  static boolean isSame(Expr a, Expr b) {
    return Printer.expr(a).equals(Printer.expr(b))
        && List.copyOf(a.variables()).equals(List.copyOf(b.variables()));
  }

  /** An integer that takes floating-point terms is rounded at each step. */
  private static boolean isTerm(Expr term, Variable variable) {
    return !term.variables().contains(variable)
        && (Types.of(term).isIntegral() || variable.type().scalar().isFloating());
  }

  /** Returns whether an integer variable holds every value of an expression's type. */
  private static boolean fits(Expr value, Variable variable) {
    Type.Scalar own = variable.type().scalar();
    Type.Scalar other = Types.of(value).scalar();
    return !own.isFloating()
        && isTerm(value, variable)
        && (own.isUnsigned() == other.isUnsigned()
            ? other.bytes() <= own.bytes()
            : other.isUnsigned() && other.bytes() < own.bytes());
  }

  /** Returns the value that changes no other. */
  public Expr identity() {
    Type.Scalar scalar = variable.type().scalar();
    long largest = scalar.isUnsigned() ? -1 : Long.MAX_VALUE >> (64 - 8 * scalar.bytes());
    long bits =
        switch (op) {
          case "*" -> 1;
          case "&" -> -1;
          case "min" -> largest;
          case "max" -> ~largest;
          default -> 0;
        };
    return new Expr.Cast(scalar, Expr.number(bits), variable.at());
  }

  public Expr combine(Expr a, Expr b) {
    return Quote.expr(
        variable.at(), OPERATORS.contains(op) ? "$0 " + op + " $1" : op + "($0, $1)", a, b);
  }
}
