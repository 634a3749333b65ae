package dev.sluice.internal.compiler.syntax;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.language.Operator;
import java.util.List;

/** Prints expressions for a {@link Printer}, with the parentheses that they need. */
final class ExpressionPrinter {
  // How tightly an expression binds. Operators have the levels between these.
  static final int COMMA = -2;
  static final int ASSIGNMENT = -1;
  static final int CONDITIONAL = 0;
  private static final int PREFIX = 11;
  private static final int POSTFIX = 12;

  private final Printer printer;

  ExpressionPrinter(Printer printer) {
    this.printer = printer;
  }

  private static int binding(Expr expr) {
    if (expr instanceof Expr.Binary binary) {
      return binary.op() == Operator.COMMA ? COMMA : binary.op().precedence();
    }
    if (expr instanceof Expr.Assign) {
      return ASSIGNMENT;
    }
    if (expr instanceof Expr.Conditional) {
      return CONDITIONAL;
    }
    boolean prefixed =
        expr instanceof Expr.Unary
            || expr instanceof Expr.Cast
            || expr instanceof Expr.VectorOf
            || expr instanceof Expr.TypeQuery
            || expr instanceof Expr.ValueQuery
            || expr instanceof Expr.Closure;
    return prefixed || (expr instanceof Expr.Step step && step.prefix()) ? PREFIX : POSTFIX;
  }

  String print(Expr expr, int least) {
    return binding(expr) < least ? "(" + operation(expr) + ")" : operation(expr);
  }

  private String operation(Expr expr) {
    if (expr instanceof Expr.Binary binary) {
      int own = binding(binary);
      // Compilers warn of arithmetic inside shifts and of mixed logic without parentheses.
      boolean bracketed = (own >= 1 && own <= 5) || own == 8;
      boolean chain = binary.left() instanceof Expr.Binary left && left.op() == binary.op();
      int operands = !bracketed ? own + 1 : own <= 2 ? 6 : PREFIX;
      // Newer versions of clang refuse a chain of comparisons.
      return print(
              binary.left(), (chain || !bracketed) && !binary.op().isComparison() ? own : operands)
          + (own == COMMA ? "" : " ")
          + binary.op()
          + " "
          + print(binary.right(), operands);
    }
    if (expr instanceof Expr.Assign assign) {
      return print(assign.target(), PREFIX)
          + " "
          + (assign.op() == Operator.ASSIGN ? "" : assign.op())
          + "= "
          + print(assign.value(), ASSIGNMENT);
    }
    if (expr instanceof Expr.Conditional choice) {
      return print(choice.condition(), 1)
          + " ? "
          + print(choice.then(), ASSIGNMENT)
          + " : "
          + print(choice.otherwise(), CONDITIONAL);
    }
    if (expr instanceof Expr.Unary unary) {
      return unary.op()
          + print(unary.operand(), unary.operand() instanceof Expr.Cast ? PREFIX : POSTFIX);
    }
    if (expr instanceof Expr.Step step) {
      String sign = step.op().toString().repeat(2);
      return step.prefix()
          ? sign + print(step.target(), POSTFIX)
          : print(step.target(), POSTFIX) + sign;
    }
    if (expr instanceof Expr.Cast cast) {
      return "(" + printer.declaration(cast.type(), "") + ")" + operandOf(cast);
    }
    if (expr instanceof Expr.VectorOf vector) {
      return "(" + printer.declaration(vector.type(), "") + ")" + arguments(vector.parts());
    }
    if (expr instanceof Expr.Call call) {
      return call.arguments().stream()
          .map(argument -> argument(call, argument))
          .collect(joining(", ", call.name() + "(", ")"));
    }
    if (expr instanceof Expr.Invoke call) {
      // Clang crashes on a call of a block literal that stands in parentheses.
      return print(call.block(), call.block() instanceof Expr.Closure ? COMMA : POSTFIX)
          + arguments(call.arguments());
    }
    if (expr instanceof Expr.Index index) {
      return print(index.base(), POSTFIX) + "[" + print(index.index(), COMMA) + "]";
    }
    if (expr instanceof Expr.Member member) {
      return (member.base() instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE
              ? print(star.operand(), POSTFIX) + "->"
              : print(member.base(), POSTFIX) + ".")
          + member.name();
    }
    return operand(expr);
  }

  /**
   * Parentheses after a vector type make a vector literal. There, commas would separate components,
   * and a true bool would give 1, where a cast gives -1.
   */
  private String operandOf(Expr.Cast cast) {
    String operand = print(cast.operand(), PREFIX);
    if (cast.type().lanes() == 1 || !operand.startsWith("(")) {
      return operand;
    }
    return Types.of(cast.operand()).bare() == Type.Scalar.BOOL
        ? (operand.startsWith("(bool)") ? "" : "(bool)") + operand
        : "(" + operand + ")";
  }

  private String operand(Expr expr) {
    if (expr instanceof Expr.Ref ref) {
      return printer.nameOf(ref.variable());
    }
    if (expr instanceof Expr.Literal literal) {
      return literal.text();
    }
    if (expr instanceof Expr.TypeQuery query) {
      return query.op() + "(" + printer.declaration(query.type(), "") + ")";
    }
    if (expr instanceof Expr.ValueQuery query) {
      return query.op() + "(" + print(query.operand(), COMMA) + ")";
    }
    if (expr instanceof Expr.Braces braces) {
      return braces.items().stream()
          .map(item -> print(item, ASSIGNMENT))
          .collect(joining(", ", "{", "}"));
    }
    if (expr instanceof Expr.Designated item) {
      return item.path().stream()
              .map(
                  step ->
                      step instanceof Expr.Name field
                          ? "." + field.text()
                          : "[" + print(step, CONDITIONAL) + "]")
              .collect(joining())
          + " = "
          + print(item.value(), ASSIGNMENT);
    }
    if (expr instanceof Expr.Statements group) {
      return "(" + printer.inner(() -> "", group.body()) + ")";
    }
    if (expr instanceof Expr.Closure block) {
      Type.Signature signature = block.signature();
      String result =
          signature.result().equals(Type.UNKNOWN) || signature.result().isVoid()
              ? ""
              : printer.declaration(signature.result(), "");
      return printer.inner(
          () -> "^" + result + printer.parameters(signature.parameters(), false, true),
          block.body());
    }
    return ((Expr.Name) expr).text();
  }

  private String argument(Expr.Call call, Expr argument) {
    String text = print(argument, ASSIGNMENT);
    // A built-in function may be a macro, whose arguments end at a comma in braces.
    if (text.contains("{") && !(argument instanceof Expr.Closure)) {
      text = "(" + text + ")";
    }
    // Unlike a type's name, this keeps the address space that the driver sees.
    return printer.constFields.hidesConst(call, argument)
        ? "(const __typeof__(*(" + text + ")) *)(" + text + ")"
        : text;
  }

  String arguments(List<Expr> arguments) {
    return arguments.stream()
        .map(argument -> print(argument, ASSIGNMENT))
        .collect(joining(", ", "(", ")"));
  }
}
