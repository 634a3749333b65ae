package dev.sluice.internal.compiler.ast;

import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the type of an expression. An lvalue keeps its address space; what cannot be known is
 * UNKNOWN.
 */
public final class Types {

  private Types() {}

  public static Type of(Expr expr) {
    if (expr instanceof Expr.Ref ref) {
      return ref.variable().type().equals(Type.DEDUCED) ? Type.UNKNOWN : ref.variable().type();
    }
    if (expr instanceof Expr.Literal literal) {
      return Literals.type(literal.text());
    }
    if (expr instanceof Expr.Name name) {
      return Builtins.constant(name.text());
    }
    if (expr instanceof Expr.Unary unary) {
      return unary(
          unary.op(),
          unary.op() == Operator.ADDRESS ? whole(unary.operand()) : of(unary.operand()));
    }
    if (expr instanceof Expr.Binary binary) {
      return binary(binary.op(), of(binary.left()), of(binary.right()));
    }
    if (expr instanceof Expr.Conditional choice) {
      return either(choice, value(of(choice.then())), value(of(choice.otherwise())));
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
      return last(group, Types::of);
    }
    return expr.written().map(target -> of(target).unqualified()).orElse(Type.UNKNOWN);
  }

  /**
   * Returns the type of an expression in the user's source, where a {@link Narrow} operand is not
   * promoted. {@link #of} answers as a driver does, to which such an operand is an ordinary one.
   */
  public static Type asWritten(Expr expr) {
    if (expr instanceof Expr.Unary unary && unary.op() != Operator.ADDRESS) {
      Type operand = asWritten(unary.operand());
      return unary.op() != Operator.NOT && Narrow.of(operand).isPresent()
          ? operand.unqualified()
          : unary(unary.op(), operand);
    }
    if (expr instanceof Expr.Binary pair) {
      Operator op = pair.op();
      Type left = asWritten(pair.left());
      Type right = asWritten(pair.right());
      if (op.isShift() && Narrow.of(left).isPresent()) {
        return left.unqualified();
      }
      return op.isShift() || op.isComparison() || op.isLazy() || op == Operator.COMMA
          ? binary(op, left, right)
          : narrowCommon(left, right).orElseGet(() -> binary(op, left, right));
    }
    if (expr instanceof Expr.Conditional choice) {
      Type then = value(asWritten(choice.then()));
      Type otherwise = value(asWritten(choice.otherwise()));
      return narrowCommon(then, otherwise)
          .filter(type -> of(choice.condition()).lanes() == 1)
          .orElseGet(() -> either(choice, then, otherwise));
    }
    if (expr instanceof Expr.Call call
        && call.is(BuiltIn.FPGA_REG)
        && call.arguments().size() == 1) {
      return value(asWritten(call.argument(0)));
    }
    return expr instanceof Expr.Statements group ? last(group, Types::asWritten) : of(expr);
  }

  private static Optional<Type> narrowCommon(Type left, Type right) {
    return Narrow.common(left, right)
        .map(
            common ->
                Stream.of(left, right)
                    .filter(side -> Narrow.of(side).equals(Optional.of(common)))
                    .findFirst()
                    .map(Type::unqualified)
                    .orElseGet(common::container));
  }

  private static Type last(Expr.Statements group, Function<Expr, Type> typing) {
    List<Stmt> body = group.body().statements();
    return !body.isEmpty() && body.get(body.size() - 1) instanceof Stmt.Evaluate last
        ? value(typing.apply(last.expr()))
        : Type.Scalar.VOID;
  }

  /**
   * Returns the type of the value that an object gives: unqualified, and a pointer for an array.
   */
  public static Type value(Type type) {
    return type.isArray() ? new Type.Pointer(type.pointee()) : type.unqualified();
  }

  /** Returns the type that {@code sizeof} and {@code &} see. To them a string is an array. */
  public static Type whole(Expr expr) {
    Type type = of(expr);
    if (!(expr instanceof Expr.Literal literal) || !type.isPointer()) {
      return type;
    }
    OptionalLong bytes = Literals.bytes(literal.text());
    return new Type.Array(
        type.pointee(), bytes.isPresent() ? Expr.number(bytes.getAsLong()) : null);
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
    if ((isAddress(left) || isAddress(right))
        && !(op == Operator.SUBTRACT && right.equals(Type.UNKNOWN))) {
      return isAddress(left) && isAddress(right)
          ? Type.Scalar.PTRDIFF_T
          : value(isAddress(left) ? left : right);
    }
    // The other operand may be a vector or a pointer.
    if (right.equals(Type.UNKNOWN) && left.lanes() == 1) {
      return right;
    }
    return op.isShift() ? promoted(left) : common(left, right);
  }

  private static Type either(Expr.Conditional choice, Type then, Type otherwise) {
    if (then.isPointer() && otherwise.isPointer()) {
      return Constants.isNull(choice.then())
          ? otherwise
          : Constants.isNull(choice.otherwise()) ? then : joined(then, otherwise);
    }
    if (then.isPointer() || otherwise.isPointer()) {
      return then.isPointer() ? then : otherwise;
    }
    if (then.isVoid() || otherwise.isVoid()) {
      return Type.Scalar.VOID;
    }
    if (promoted(then).equals(Type.UNKNOWN)) {
      return then.isStruct() || (same(then, otherwise) && !(then.bare() instanceof Type.Tagged))
          ? then
          : Type.UNKNOWN;
    }
    Type common = common(then, otherwise);
    Type condition = of(choice.condition());
    if (common.lanes() > 1 || (condition.lanes() == 1 && !condition.equals(Type.UNKNOWN))) {
      return common;
    }
    // A vector of conditions widens two scalars, and does not promote them.
    if (condition.lanes() == 1
        || !(then.bare() instanceof Type.Scalar a && otherwise.bare() instanceof Type.Scalar b)) {
      return Type.UNKNOWN;
    }
    Type.Scalar wider = a.compareTo(b) > 0 ? a : b;
    return wider == Type.Scalar.BOOL || then.isSignedChar() || otherwise.isSignedChar()
        ? Type.UNKNOWN
        : Type.of(wider.standard(), condition.lanes());
  }

  /** A choice between pointers to different types points to void. It has the first one's space. */
  private static Type joined(Type then, Type otherwise) {
    Type target = then.pointee();
    Set<String> qualifiers =
        Stream.of("const", "volatile")
            .filter(word -> target.has(word) || otherwise.pointee().has(word))
            .collect(Collectors.toSet());
    if (!same(target, otherwise.pointee())) {
      // Compilers differ on whether an enum and its integer type count as one here.
      boolean mayBeOne =
          target.isIntegral()
              && target.scalar().standard() == otherwise.pointee().scalar().standard();
      return new Type.Pointer(
          (mayBeOne ? Type.UNKNOWN : Type.Scalar.VOID).qualified(target.space(), qualifiers));
    }
    return qualifiers.stream().allMatch(target::has)
        ? then
        : new Type.Pointer(target.qualified(Space.NONE, qualifiers));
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
          .map(field -> field.type().qualified(base.space(), base.inherited()))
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
      return type.isLongLong() ? type.bare() : Type.UNKNOWN;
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
    Type first = promoted(left);
    Type second = promoted(right);
    if (first instanceof Type.Scalar a && second instanceof Type.Scalar b) {
      return a.compareTo(b) >= 0 ? a : b;
    }
    if (first.equals(Type.UNKNOWN) || second.equals(Type.UNKNOWN)) {
      return Type.UNKNOWN;
    }
    Type wide = first.equals(Type.UNSIGNED_LONG_LONG) || !second.isLongLong() ? first : second;
    Type other = wide.equals(first) ? second : first;
    // Whether a long long holds every ulong depends on its size.
    return other.scalar().isFloating()
        ? other
        : wide.equals(Type.LONG_LONG) && other.scalar().standard() == Type.Scalar.ULONG
            ? Type.UNKNOWN
            : wide;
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
    return holds(type, Type::isPointer);
  }

  /** Returns whether a type, or that of a field or element at any depth, passes a test. */
  public static boolean holds(Type type, Predicate<Type> test) {
    Type leaf = type.innermost();
    return test.test(leaf)
        || (leaf.isStruct()
            && ((Type.Tagged) leaf.bare())
                .members().stream().anyMatch(field -> holds(field.type(), test)));
  }
}
