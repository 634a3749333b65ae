package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Simple questions about how a piece of code uses variables. */
public final class Uses {
  private Uses() {}

  /** Returns the variable of which an lvalue is a part, unless it is reached through a pointer. */
  public static Optional<Variable> root(Expr lvalue) {
    if (lvalue instanceof Expr.Member member) {
      return root(member.base());
    }
    if (lvalue instanceof Expr.Index index) {
      return Types.of(index.base()).isPointer() ? Optional.empty() : root(index.base());
    }
    if (lvalue instanceof Expr.Unary star
        && star.op() == Operator.DEREFERENCE
        && Types.of(star.operand()).isArray()) {
      return root(star.operand());
    }
    return lvalue instanceof Expr.Ref ref ? Optional.of(ref.variable()) : Optional.empty();
  }

  /** Returns the variables whose address is taken, also by an array that becomes a pointer. */
  public static Set<Variable> escaping(Node code) {
    Set<Variable> found = new LinkedHashSet<>();
    Set<Expr> indexed = Collections.newSetFromMap(new IdentityHashMap<>());
    code.walk(
        node -> {
          if (node instanceof Expr.Index index) {
            indexed.add(index.base());
          }
          if (node instanceof Expr.Unary unary && unary.op() == Operator.ADDRESS) {
            root(unary.operand()).ifPresent(found::add);
          } else if (node instanceof Expr expr
              && isObject(expr)
              && !indexed.contains(expr)
              && Types.of(expr).isArray()) {
            root(expr).ifPresent(found::add);
          }
        });
    return found;
  }

  /** Returns whether an expression stands for memory. */
  public static boolean isObject(Expr expr) {
    return expr instanceof Expr.Ref
        || expr instanceof Expr.Index
        || expr instanceof Expr.Member
        || (expr instanceof Expr.Unary unary && unary.op() == Operator.DEREFERENCE);
  }

  /**
   * Returns the operand of {@code &}, or the node itself if it is a literal or a field that is an
   * array, and so stands for its own address.
   */
  public static @Nullable Expr addressedPart(Node node) {
    if (node instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
      return address.operand();
    }
    return (node instanceof Expr.Cast || node instanceof Expr.Member)
            && Types.of((Expr) node).isArray()
        ? (Expr) node
        : null;
  }

  /** Changes the {@link #addressedPart} of an expression, if it has one. */
  public static Expr withAddressedPart(Expr expr, UnaryOperator<Expr> change) {
    Expr part = addressedPart(expr);
    if (part == null) {
      return expr;
    }
    return expr instanceof Expr.Unary address
        ? new Expr.Unary(address.op(), change.apply(part), address.at())
        : change.apply(part);
  }

  /** Returns the variables that the code may change after their declaration. */
  public static Set<Variable> modified(Node code) {
    Set<Variable> found = escaping(code);
    found.removeIf(
        variable -> variable.type().has("const") || variable.type().space() == Space.CONSTANT);
    code.all(Expr.class).forEach(expr -> expr.written().flatMap(Uses::root).ifPresent(found::add));
    return found;
  }

  /** Returns the value that a statement gives a variable, if that is all it does. */
  public static @Nullable Expr assigned(@Nullable Stmt stmt, Variable variable) {
    return stmt instanceof Stmt.Declare declare && declare.variable() == variable
        ? declare.initial()
        : stmt instanceof Stmt.Evaluate set
                && set.expr() instanceof Expr.Assign assign
                && assign.op() == Operator.ASSIGN
                && assign.target().refersTo(variable)
            ? assign.value()
            : null;
  }

  public static List<Variable> declared(Node code) {
    return code.all(Stmt.Declare.class).stream().map(Stmt.Declare::variable).toList();
  }

  /**
   * Returns whether an expression's value depends on nothing but its variables and the work-item's
   * place.
   */
  public static boolean isArithmetic(Expr expr) {
    return !expr.contains(
        node ->
            !(node instanceof Expr part)
                || part.written().isPresent()
                || part instanceof Expr.Invoke
                || part instanceof Expr.Index
                || (part instanceof Expr.Unary unary
                    && (unary.op() == Operator.DEREFERENCE || unary.op() == Operator.ADDRESS))
                || (part instanceof Expr.Ref ref
                    && (ref.variable().type().has("volatile")
                        || ref.variable().type().space() == Space.LOCAL
                        || ref.variable().type().space() == Space.GLOBAL))
                || (part instanceof Expr.Call call
                    && !(call.result().equals(Type.UNKNOWN)
                        && (Builtins.isPure(call) || call.is(BuiltIn.Family.WORK_ITEM)))));
  }

  /** Returns whether an expression has a call or a variable, so that no compiler need fold it. */
  public static boolean varies(Expr expr) {
    return expr.contains(
        node ->
            node instanceof Expr.Call
                || (node instanceof Expr.Ref ref && ref.variable().constant().isEmpty()));
  }

  /** Returns whether evaluating an expression may change anything. */
  public static boolean acts(Expr expr) {
    return acts(expr, call -> false);
  }

  /** Returns whether an expression {@link #acts(Expr) acts}, apart from some calls themselves. */
  public static boolean acts(Expr expr, Predicate<Expr.Call> isHarmless) {
    return expr.contains(
        node ->
            node instanceof Expr part
                && (part.written().isPresent()
                    || part instanceof Expr.Invoke
                    || (part instanceof Expr.Call call
                        && !isHarmless.test(call)
                        && !isArithmetic(call))));
  }

  /**
   * Returns what stands for a call, after the effects of its arguments from one on, whose values it
   * does not need.
   */
  public static Expr afterArguments(Expr.Call call, int from, Expr value) {
    Expr result = value;
    for (int i = call.arguments().size() - 1; i >= from; i--) {
      if (acts(call.argument(i))) {
        Expr unused = new Expr.Cast(Type.Scalar.VOID, call.argument(i), call.at());
        result = new Expr.Binary(Operator.COMMA, unused, result, call.at());
      }
    }
    return result;
  }

  /**
   * Returns whether a node calls a routine of the program, or one that Sluice has added, with such
   * a name.
   */
  public static boolean calls(Node node, Predicate<String> names) {
    return node instanceof Expr.Call call
        && call.builtIn() == BuiltIn.NONE
        && names.test(call.name());
  }

  /** Returns whether a variable is writable and outlives launches. */
  public static boolean isProgramVariable(Variable variable) {
    Type leaf = variable.type().innermost().bare();
    boolean lasting =
        variable.kind() == Variable.Kind.PROGRAM
            || variable.kind() == Variable.Kind.STATIC
            || variable.kind() == Variable.Kind.EXTERN;
    boolean special =
        leaf instanceof Type.Channel
            || leaf instanceof Type.Pipe
            || leaf instanceof Type.Closure
            || leaf.isSampler();
    return lasting
        && !special
        && (variable.type().space() == Space.NONE || variable.type().space() == Space.GLOBAL);
  }
}
