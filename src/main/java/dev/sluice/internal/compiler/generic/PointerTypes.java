package dev.sluice.internal.compiler.generic;

import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Questions about the spaces in a pointer's type. A pointer is open if its type names no space, or
 * the generic one.
 */
final class PointerTypes {
  private PointerTypes() {}

  /** Returns the space that a pointer points into. */
  static Space space(Type pointer) {
    return pointer.pointee().space();
  }

  static boolean isOpen(Space space) {
    return space == Space.NONE || space == Space.GENERIC;
  }

  /** Returns whether a pointer is open at any level. */
  static boolean isOpen(Type type) {
    return Types.isAddress(type)
        && ((type.isPointer() && isOpen(space(type))) || isOpen(type.pointee()));
  }

  /**
   * Returns whether the driver takes two spaces for the same, once there are no generic pointers.
   */
  static boolean agree(Space one, Space other) {
    return one == other || Set.of(Space.NONE, Space.PRIVATE).containsAll(List.of(one, other));
  }

  static Type into(Type pointer, Space space) {
    return rebuilt(pointer, pointer.pointee().in(space));
  }

  /** Names the space of a compound literal, if an lvalue is one or a field of one. */
  static Expr inPrivate(Expr lvalue) {
    if (lvalue instanceof Expr.Member member) {
      return new Expr.Member(inPrivate(member.base()), member.name(), member.at());
    }
    return lvalue instanceof Expr.Cast literal
            && literal.operand() instanceof Expr.Braces
            && literal.type().space() == Space.NONE
        ? new Expr.Cast(literal.type().in(Space.PRIVATE), literal.operand(), literal.at())
        : lvalue;
  }

  /**
   * Rewrites the operands of an expression by a step that drops the casts of null pointers. One
   * keeps its cast where its type counts, as in {@code &((S *)0)->field}.
   */
  static Expr keepingTypedNulls(Expr expr, Rewriter step) {
    boolean counts =
        expr instanceof Expr.Binary pair
            ? pair.op() == Operator.ADD || pair.op() == Operator.SUBTRACT
            : expr instanceof Expr.Unary
                || expr instanceof Expr.Index
                || expr instanceof Expr.ValueQuery;
    return expr.map(
        !counts
            ? step
            : new Rewriter() {
              @Override
              public Expr expr(Expr operand) {
                Expr done = step.expr(operand);
                return operand instanceof Expr.Cast cast
                        && cast.type().isPointer()
                        && Constants.isNull(done)
                    ? new Expr.Cast(cast.type(), done, cast.at())
                    : done;
              }
            });
  }

  /** Changes the space at each level. */
  static Type withPointees(Type type, UnaryOperator<Space> change) {
    if (!Types.isAddress(type)) {
      return type;
    }
    Type inner = withPointees(type.pointee(), change);
    return rebuilt(type, type.isPointer() ? inner.in(change.apply(inner.space())) : inner);
  }

  static Type rebuilt(Type type, Type pointee) {
    if (pointee.equals(type.pointee())) {
      return type;
    }
    if (type.bare() instanceof Type.Array array) {
      return new Type.Array(pointee, array.length());
    }
    return new Type.Pointer(pointee)
        .qualified(
            type.space(),
            Stream.of("const", "volatile", "restrict")
                .filter(type::has)
                .collect(Collectors.toSet()));
  }
}
