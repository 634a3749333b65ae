package dev.sluice.internal.compiler.ast;

import java.util.List;
import java.util.Set;

/**
 * Finds the type of an expression. An lvalue keeps its address space; what cannot be known is
 * UNKNOWN.
 */
public final class Types {

  private Types() {}

  public static Type of(Expr expr) {
    if (expr instanceof Expr.Ref ref) {
      return ref.variable().type();
    }
    if (expr instanceof Expr.Literal literal) {
      return Literals.type(literal.text());
    }
    if (expr instanceof Expr.Name name) {
      return Builtins.constant(name.text());
    }
    if (expr instanceof Expr.Unary unary) {
      return unary(unary.op(), of(unary.operand()));
    }
    if (expr instanceof Expr.Binary binary) {
      return binary(binary.op(), of(binary.left()), of(binary.right()));
    }
    if (expr instanceof Expr.Conditional choice) {
      return either(choice);
    }
    if (expr instanceof Expr.Cast cast) {
      return cast.type();
    }
    if (expr instanceof Expr.VectorOf vector) {
      return vector.type();
    }
    if (expr instanceof Expr.Call call) {
      return call.result().equals(Type.UNKNOWN) ? Builtins.result(call) : call.result();
    }
    if (expr instanceof Expr.Index index) {
      Type base = of(index.base());
      return base.lanes() > 1
          ? base.scalar().in(base.space())
          : isAddress(base) ? base.pointee() : of(index.index()).pointee();
    }
    if (expr instanceof Expr.Member member) {
      return member(of(member.base()), member.name());
    }
    if (expr instanceof Expr.TypeQuery || expr instanceof Expr.ValueQuery) {
      return Type.Scalar.SIZE_T;
    }
    if (expr instanceof Expr.Closure block) {
      return new Type.Closure(block.signature());
    }
    if (expr instanceof Expr.Invoke call) {
      return of(call.block()).bare() instanceof Type.Closure block
          ? block.signature().result()
          : Type.UNKNOWN;
    }
    if (expr instanceof Expr.Statements group) {
      List<Stmt> body = group.body().statements();
      return !body.isEmpty() && body.get(body.size() - 1) instanceof Stmt.Evaluate last
          ? value(of(last.expr()))
          : Type.Scalar.VOID;
    }
    return expr.written().map(target -> of(target).unqualified()).orElse(Type.UNKNOWN);
  }

  /**
   * Returns the type of the value that an object gives: unqualified, and a pointer for an array.
   */
  public static Type value(Type type) {
    return type.isArray() ? new Type.Pointer(type.pointee()) : type.unqualified();
  }

  public static boolean isAddress(Type type) {
    return type.isPointer() || type.isArray();
  }

  private static Type unary(Operator op, Type operand) {
    return switch (op) {
      case DEREFERENCE -> operand.pointee();
      case ADDRESS -> new Type.Pointer(operand);
      case NOT -> test(operand);
      default -> promoted(operand);
    };
  }

  private static Type binary(Operator op, Type left, Type right) {
    if (op == Operator.COMMA) {
      return value(right);
    }
    if (op.isComparison() || op.isLazy()) {
      return left.equals(Type.UNKNOWN) || right.equals(Type.UNKNOWN)
          ? Type.UNKNOWN
          : test(left.lanes() > 1 ? left : right);
    }
    if (isAddress(left) || isAddress(right)) {
      return isAddress(left) && isAddress(right)
          ? Type.Scalar.PTRDIFF_T
          : value(isAddress(left) ? left : right);
    }
    return op.isShift() ? promoted(left) : common(left, right);
  }

  private static Type either(Expr.Conditional choice) {
    Type then = value(of(choice.then()));
    Type otherwise = value(of(choice.otherwise()));
    if (then.isPointer() || otherwise.isPointer()) {
      return then.isPointer() && !(otherwise.isPointer() && Constants.isNull(choice.then()))
          ? then
          : otherwise;
    }
    if (then.scalar() == Type.Scalar.VOID) {
      return then;
    }
    Type common = common(then, otherwise);
    int lanes = of(choice.condition()).lanes();
    if (lanes == 1 || common.lanes() > 1 || common.equals(Type.UNKNOWN)) {
      return common;
    }
    // A vector of conditions widens two scalars, and does not promote them.
    Type.Scalar wider =
        then.scalar().compareTo(otherwise.scalar()) > 0 ? then.scalar() : otherwise.scalar();
    return Type.of(
        wider.isFloating() ? wider : Type.Scalar.integer(wider.bytes(), wider.isUnsigned()), lanes);
  }

  /** Returns the type of a comparison of such operands. */
  static Type test(Type operand) {
    if (operand.equals(Type.UNKNOWN)) {
      return operand;
    }
    return operand.lanes() > 1
        ? new Type.Vector(Type.Scalar.integer(operand.scalar().bytes(), false), operand.lanes())
        : Type.Scalar.INT;
  }

  private static Type member(Type base, String name) {
    if (base.bare() instanceof Type.Tagged struct) {
      return struct
          .field(name)
          .map(
              field ->
                  field
                      .type()
                      .qualified(base.space(), base.has("const") ? Set.of("const") : Set.of()))
          .orElse(Type.UNKNOWN);
    }
    if (base.lanes() == 1) {
      return Type.UNKNOWN;
    }
    int width =
        switch (name) {
          case "lo", "hi", "even", "odd" -> (base.lanes() + 1) / 2;
          default -> name.length() - (Character.toLowerCase(name.charAt(0)) == 's' ? 1 : 0);
        };
    return Type.of(base.scalar(), width).in(base.space());
  }

  public static Type promoted(Type type) {
    if (type.scalar() == Type.Scalar.VOID) {
      return Type.UNKNOWN;
    }
    return type.lanes() > 1
        ? type.bare()
        : type.scalar().compareTo(Type.Scalar.INT) < 0 ? Type.Scalar.INT : type.scalar();
  }

  /** Returns the type in which arithmetic on two operands is done. */
  public static Type common(Type left, Type right) {
    if (left.lanes() > 1 || right.lanes() > 1) {
      return (left.lanes() > 1 ? left : right).bare();
    }
    if (promoted(left) instanceof Type.Scalar a && promoted(right) instanceof Type.Scalar b) {
      return a.compareTo(b) >= 0 ? a : b;
    }
    return Type.UNKNOWN;
  }

  /** Returns whether two types are the same but for typedef names and qualifiers at the top. */
  public static boolean same(Type left, Type right) {
    Type a = left.bare();
    Type b = right.bare();
    if (isAddress(a) && a.getClass() == b.getClass()) {
      return same(a.pointee(), b.pointee()) && Layout.length(a).equals(Layout.length(b));
    }
    return a.equals(b);
  }

  /** Returns whether a value of this type holds a pointer, in itself or in a field or element. */
  public static boolean holdsPointer(Type type) {
    Type leaf = type.innermost();
    return leaf.isPointer()
        || (leaf.isStruct()
            && ((Type.Tagged) leaf.bare())
                .members().stream().anyMatch(field -> holdsPointer(field.type())));
  }
}
