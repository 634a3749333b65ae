package dev.sluice.internal.compiler.analysis;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.language.Space;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Estimates how much private memory one work-item needs. */
public final class PrivateMemory {
  /** A driver keeps smaller objects without a name in registers, or reuses their memory. */
  private static final long LARGEST_IGNORED_BYTES = 512;

  private PrivateMemory() {}

  /** Returns the size of the variables in some routines, and of their large unnamed objects. */
  public static long bytes(List<Routine> routines) {
    return bytes(routines, false);
  }

  /** The same, for routines in which the {@link #directCopies} may need no temporaries. */
  public static long bytes(List<Routine> routines, boolean copiesDirectly) {
    return routines.stream().mapToLong(routine -> copiedBytes(routine.body(), copiesDirectly)).sum()
        + routines.stream()
            .flatMap(routine -> routine.body().all(Node.class).stream())
            .mapToLong(
                node ->
                    node instanceof Stmt.Declare declare
                            && declare.variable().isPerCall()
                            && declare.variable().type().space() != Space.LOCAL
                            && declare.variable().type().space() != Space.CONSTANT
                        ? size(declare.variable().type())
                        : unnamedBytes(node))
            .sum();
  }

  /** Returns whether a node is, or names, a large private struct or compound literal. */
  public static boolean isLargeValue(Node node) {
    return unnamedBytes(node) > 0
        || (node instanceof Expr.Ref ref
            && ref.variable().isPerCall()
            && structBytes(ref.variable().type()) > 0);
  }

  /**
   * Returns, by identity, the assignments that copy a large struct within memory that is neither
   * private nor generic, and whose values nothing uses.
   */
  public static Set<Expr.Assign> directCopies(Node code) {
    Set<Expr.Assign> copies = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Stmt.Evaluate statement : code.all(Stmt.Evaluate.class)) {
      if (statement.expr() instanceof Expr.Assign copy
          && !(copy.target() instanceof Expr.Ref)
          && isLargeAndShared(copy.target())
          && isLargeAndShared(copy.value())) {
        copies.add(copy);
      }
    }
    code.all(Expr.Statements.class)
        .forEach(group -> group.all(Expr.Assign.class).forEach(copies::remove));
    return copies;
  }

  private static boolean isLargeAndShared(Expr place) {
    if (!Uses.isObject(place)) {
      return false;
    }
    Type type = Types.of(place);
    return structBytes(type) > 0
        && Set.of(Space.GLOBAL, Space.LOCAL, Space.CONSTANT).contains(type.space());
  }

  /** A struct that is read or written as a whole passes through a temporary if that is checked. */
  private static long copiedBytes(Node code, boolean copiesDirectly) {
    Set<Expr> places = Collections.newSetFromMap(new IdentityHashMap<>());
    code.all(Expr.Member.class).forEach(member -> places.add(member.base()));
    code.all(Expr.class)
        .forEach(expr -> Optional.ofNullable(Uses.addressedPart(expr)).ifPresent(places::add));
    code.all(Expr.ValueQuery.class).forEach(query -> places.add(query.operand()));
    if (copiesDirectly) {
      directCopies(code).forEach(copy -> places.addAll(List.of(copy.target(), copy.value())));
    }
    return code.all(Expr.class).stream()
        .filter(expr -> Uses.isObject(expr) && !(expr instanceof Expr.Ref))
        .filter(expr -> !places.contains(expr))
        .mapToLong(expr -> structBytes(Types.of(expr)))
        .sum();
  }

  /** A compound literal is an object, and so is each struct that a call takes or returns. */
  private static long unnamedBytes(Node node) {
    if (node instanceof Expr.Cast literal && literal.operand() instanceof Expr.Braces) {
      return sizeIfLarge(literal.type());
    }
    if (node instanceof Expr.Invoke call) {
      return passedBytes(Types.of(call), call.arguments());
    }
    return node instanceof Expr.Call call ? passedBytes(call.result(), call.arguments()) : 0;
  }

  private static long passedBytes(Type result, List<Expr> arguments) {
    return structBytes(result)
        + arguments.stream().map(Types::of).mapToLong(PrivateMemory::structBytes).sum();
  }

  private static long structBytes(Type type) {
    return type.isStruct() ? sizeIfLarge(type) : 0;
  }

  private static long sizeIfLarge(Type type) {
    long size = size(type);
    return size > LARGEST_IGNORED_BYTES ? size : 0;
  }

  private static long size(Type type) {
    return Layout.of(type).map(Layout::size).orElse(0L);
  }
}
