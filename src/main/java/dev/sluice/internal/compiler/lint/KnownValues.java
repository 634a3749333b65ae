package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Operator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The values of a kernel's variables at one place, as far as its text shows them. */
final class KnownValues {
  private static final int LARGEST_VALUE = 100;

  /** The latest value of each variable that changes, where that is known. */
  final Map<Variable, Expr> latest = new HashMap<>();

  /** The pointers that the fields of each struct variable hold. */
  private final Map<Variable, Map<String, Expr>> fields = new HashMap<>();

  private final Map<Variable, Expr> values = new HashMap<>();
  private final Unit unit;

  KnownValues(Unit unit) {
    this.unit = unit;
  }

  /** Remembers the value of a variable that never changes. */
  void fix(Variable variable, Expr value) {
    if (value.all(Expr.class).size() < LARGEST_VALUE) {
      values.put(variable, value);
    }
  }

  /** Remembers the value of a whole variable, or the pointers that a struct gets. */
  void note(Expr target, Expr value) {
    Optional<Variable> root = Uses.root(plain(target));
    Type type = Types.of(target);
    if (root.isEmpty()) {
      return;
    }
    if (target instanceof Expr.Ref
        && type.isIntegral()
        && value.all(Expr.class).size() < LARGEST_VALUE) {
      latest.put(root.get(), value);
    } else if (value instanceof Expr.Braces braces && Types.holdsPointer(type)) {
      Initialisers.mapped(
          target,
          braces,
          (part, item) -> {
            note(part, item);
            return item;
          });
    } else if (value instanceof Expr.Cast literal && literal.operand() instanceof Expr.Braces) {
      note(target, literal.operand());
    } else if (target instanceof Expr.Member member && type.isPointer()) {
      fields.computeIfAbsent(root.get(), key -> new HashMap<>()).put(member.name(), value);
    } else if (type.isStruct()) {
      Uses.root(plain(value))
          .map(fields::get)
          .ifPresent(
              held ->
                  fields
                      .computeIfAbsent(root.get(), key -> new HashMap<>())
                      .putAll(Map.copyOf(held)));
    }
  }

  /** Returns an lvalue with each {@code *&x} as x. */
  private static Expr plain(Expr lvalue) {
    return lvalue instanceof Expr.Member member
        ? new Expr.Member(plain(member.base()), member.name(), member.at())
        : lvalue instanceof Expr.Unary star
                && star.op() == Operator.DEREFERENCE
                && star.operand() instanceof Expr.Unary address
                && address.op() == Operator.ADDRESS
            ? plain(address.operand())
            : lvalue;
  }

  /** Returns the value of a call whose helper takes nothing and only returns an id or the like. */
  @Nullable Expr returned(Expr expr) {
    return expr instanceof Expr.Call call
            && call.arguments().isEmpty()
            && unit.callees(call).size() == 1
            && unit.callees(call).get(0).body().statements().stream().findFirst().orElse(null)
                instanceof Stmt.Return exit
            && exit.value() != null
            && Uses.isArithmetic(exit.value())
        ? exit.value()
        : null;
  }

  Expr resolved(Expr expr) {
    return Rewriter.bottomUp(
            part ->
                part instanceof Expr.Ref ref
                    ? values.getOrDefault(ref.variable(), part)
                    : part instanceof Expr.Member member && !fields.isEmpty()
                        ? Uses.root(plain(member))
                            .map(fields::get)
                            .map(held -> held.get(member.name()))
                            .orElse(part)
                        : part)
        .expr(expr);
  }
}
