package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/**
 * Gives an initialiser that reads an earlier constant the value that it reads. NVIDIA's compiler
 * needs that for most constants, and every compiler for one that becomes a field of a buffer.
 *
 * <pre>
 * const int t[2] = {5, 6};          const int t[2] = {5, 6};
 * constant int u = t[1];      =>    constant int u = (int)6;
 * </pre>
 */
public final class InitialValues extends Rewriter {
  /** A chain of constants that each name the one before twice would double with every link. */
  private static final int LARGEST_VALUE = 1_000;

  private final Map<Variable, Expr> initials = new HashMap<>();

  /** The values that a variable's initialiser lists, by the {@link #path} of their places. */
  private final Map<Variable, Optional<Map<String, Expr>>> listed = new HashMap<>();

  private final Predicate<Variable> isRead;
  private boolean hasChanged;

  private InitialValues(Predicate<Variable> isRead) {
    this.isRead = isRead;
  }

  /** Reads the variables in constant memory. Returns the same unit if no initialiser reads one. */
  public static Unit ofConstants(Unit unit) {
    return of(unit, variable -> variable.type().space() == Space.CONSTANT);
  }

  static Unit ofProgramVariables(Unit unit) {
    return of(unit, variable -> Uses.isProgramVariable(variable) && variable.type().has("const"));
  }

  private static Unit of(Unit unit, Predicate<Variable> isRead) {
    InitialValues pass = new InitialValues(isRead);
    Rewriter bodies =
        new Rewriter() {
          @Override
          public Stmt stmt(Stmt stmt) {
            return stmt instanceof Stmt.Declare declare && isRead.test(declare.variable())
                ? pass.known(declare)
                : stmt.map(this);
          }
        };
    List<Unit.Item> items = new ArrayList<>();
    for (Unit.Item item : unit.items()) {
      items.add(
          item instanceof Stmt.Declare global
              ? pass.known(global)
              : item instanceof Routine routine ? bodies.routine(routine) : item);
    }
    return pass.hasChanged ? new Unit(items) : unit;
  }

  private Stmt.Declare known(Stmt.Declare original) {
    Stmt.Declare declare = original.map(this);
    if (declare.initial() != null && isRead.test(declare.variable())) {
      initials.put(declare.variable(), declare.initial());
    }
    return declare;
  }

  @Override
  public Expr expr(Expr expr) {
    if (expr instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
      return new Expr.Unary(address.op(), place(address.operand()), address.at());
    }
    if (expr instanceof Expr.ValueQuery) {
      return expr;
    }
    Expr read = place(expr);
    Type type = Types.of(read);
    if (type.isArray() || type.isStruct() || !Uses.isObject(read)) {
      return read;
    }
    Optional<Expr> found =
        Uses.root(read)
            .filter(initials::containsKey)
            .flatMap(variable -> value(variable, read))
            .filter(value -> value.all(Expr.class).size() <= LARGEST_VALUE);
    hasChanged |= found.isPresent();
    return found
        .<Expr>map(value -> new Expr.Cast(type.unqualified(), value, read.at()))
        .orElseGet(() -> isComponent(expr) ? expr.map(this) : read);
  }

  /** Leaves the object that an lvalue names, and works out its indexes. */
  private Expr place(Expr expr) {
    if (expr instanceof Expr.Member member) {
      return new Expr.Member(place(member.base()), member.name(), member.at());
    }
    return expr instanceof Expr.Index element && Types.of(element.base()).isArray()
        ? new Expr.Index(place(element.base()), expr(element.index()), element.at())
        : expr.map(this);
  }

  private static boolean isComponent(Expr expr) {
    return expr instanceof Expr.Member member && Types.of(member.base()).lanes() > 1;
  }

  private Optional<Expr> value(Variable variable, Expr read) {
    Map<String, Expr> values = listed.computeIfAbsent(variable, this::list).orElse(null);
    String path = path(read).orElse(null);
    if (values == null || path == null) {
      return Optional.empty();
    }
    if (values.containsKey(path)) {
      return Optional.of(values.get(path));
    }
    // A string, a whole struct or another member of a union may have given it a value.
    return Types.holds(variable.type(), Type::isUnion)
            || values.keySet().stream().anyMatch(path::startsWith)
        ? Optional.empty()
        : Optional.of(Expr.number(0));
  }

  private Optional<Map<String, Expr>> list(Variable variable) {
    return Optional.ofNullable(initials.get(variable))
        .flatMap(initial -> Initialisers.parts(variable.ref(), initial))
        .map(
            parts -> {
              Map<String, Expr> values = new HashMap<>();
              parts.forEach(part -> values.put(path(part.place()).orElseThrow(), part.value()));
              return values;
            });
  }

  /** Returns the fields and indexes that lead from a variable to its part, each with a dot. */
  private static Optional<String> path(Expr place) {
    if (place instanceof Expr.Member member && !isComponent(member)) {
      return path(member.base()).map(base -> base + member.name() + ".");
    }
    if (place instanceof Expr.Index element && Types.of(element.base()).isArray()) {
      OptionalLong index = Constants.value(element.index());
      return index.isEmpty()
          ? Optional.empty()
          : path(element.base()).map(base -> base + index.getAsLong() + ".");
    }
    return place instanceof Expr.Ref ? Optional.of("") : Optional.empty();
  }
}
