package dev.sluice.internal.compiler.bounds;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reports an integer division by zero whose quotient is used. A private variable that takes such a
 * quotient gets a shadow with the division's site, so a quotient that is thrown away is no fault.
 *
 * <pre>
 * int q = a / b;              int q = a / (q_site = b ? 0 : SITE, b);
 * if (b) y[i] = q;      =>    if (b) y[i] = (q_site ? report(q_site) : 0, q);
 * </pre>
 */
final class Quotients extends Holding {
  private final Map<Variable, Variable> shadows = new LinkedHashMap<>();

  /** Takes the site of a division that reaches the value at hand. With none, that is reported. */
  private @Nullable Variable carrier;

  /** Whether all lanes of the statement's vectors are sure to be used. */
  private boolean usesAllLanes;

  private Quotients() {}

  static Routine checked(Routine routine) {
    if (!routine.body().contains(Quotients::mayDivideByZero)) {
      return routine;
    }
    Quotients pass = new Quotients();
    pass.track(routine.body());
    List<Stmt> declarations =
        pass.shadows.values().stream()
            .<Stmt>map(shadow -> new Stmt.Declare(shadow, Expr.number(0)))
            .toList();
    return routine.withBody(
        Stmt.of(Generated.concat(declarations, pass.block(routine.body()).statements())));
  }

  private static @Nullable Expr divisorOf(Node node) {
    return node instanceof Expr.Binary pair && pair.op().divides()
        ? pair.right()
        : node instanceof Expr.Assign update && update.op().divides() ? update.value() : null;
  }

  private static boolean mayDivideByZero(Node node) {
    Expr divisor = divisorOf(node);
    return divisor != null
        && Types.of((Expr) node).isIntegral()
        && Types.of(divisor).isIntegral()
        && Constants.value(divisor).orElse(0) == 0
        && !(divisor instanceof Expr.VectorOf
            && Uses.isArithmetic(divisor)
            && divisor.variables().isEmpty());
  }

  /** Returns the variable that a statement does no more than to set. */
  private static @Nullable Variable setBy(Stmt stmt) {
    return stmt instanceof Stmt.Declare declare && declare.initial() != null
        ? declare.variable()
        : stmt instanceof Stmt.Evaluate set
                && set.expr() instanceof Expr.Assign assign
                && assign.target() instanceof Expr.Ref ref
            ? ref.variable()
            : null;
  }

  private void track(Stmt.Block body) {
    List<Stmt> settings =
        body.all(Stmt.class).stream().filter(stmt -> setBy(stmt) != null).toList();
    Set<Expr> whole = Collections.newSetFromMap(new IdentityHashMap<>());
    settings.stream()
        .filter(Stmt.Evaluate.class::isInstance)
        .forEach(set -> whole.add(((Stmt.Evaluate) set).expr()));
    Set<Variable> lost = Uses.escaping(body);
    body.all(Expr.class).stream()
        .filter(expr -> !whole.contains(expr))
        .forEach(expr -> expr.written().flatMap(Uses::root).ifPresent(lost::add));
    body.all(Expr.Closure.class).forEach(block -> lost.addAll(block.variables()));
    for (int before = -1; before < shadows.size(); ) {
      before = shadows.size();
      for (Stmt set : settings) {
        Variable variable = requireNonNull(setBy(set));
        if (isPrivateNumber(variable)
            && !lost.contains(variable)
            && (set.contains(Quotients::mayDivideByZero)
                || set.variables().stream().anyMatch(shadows::containsKey))) {
          shadows.computeIfAbsent(
              variable, own -> Variable.automatic("sluice_" + own.name(), Type.Scalar.UINT));
        }
      }
    }
  }

  private static boolean isPrivateNumber(Variable variable) {
    return variable.isPerCall()
        && variable.type().space() != Space.LOCAL
        && variable.type().bare() instanceof Type.Scalar
        && variable.constant().isEmpty();
  }

  @Override
  Stmt rewritten(Stmt stmt) {
    Variable outer = carrier;
    Variable set = setBy(stmt);
    Variable shadow = set == null ? null : shadows.get(set);
    usesAllLanes =
        stmt instanceof Stmt.Evaluate store
            && (store.expr().is(BuiltIn.VSTORE)
                || store.expr().written().filter(target -> Uses.root(target).isEmpty()).isPresent())
            && !stmt.contains(node -> node instanceof Expr.Conditional || isSelect(node));
    carrier = shadow == null ? null : temporary(Type.Scalar.UINT);
    Variable own = carrier;
    Stmt done = stmt.map(this);
    carrier = outer;
    if (own == null) {
      return done;
    }
    return Stmt.of(
        List.of(
            Quote.stmt(stmt.at(), "$0 = 0;", own),
            done,
            Quote.stmt(stmt.at(), "$0 = $1;", requireNonNull(shadow), own)));
  }

  private static boolean isSelect(Node node) {
    return node instanceof Expr.Call call
        && call.is(BuiltIn.EXACT_MATH)
        && call.name().endsWith("select")
        && call.arguments().size() == 3;
  }

  private Expr flow(Expr site) {
    return carrier == null
        ? Finding.DIVISION_BY_ZERO.reportedIf(site, site)
        : Quote.expr(site.at(), "$0 = $0 ? $0 : $1", carrier, site);
  }

  private Expr into(@Nullable Variable taker, Supplier<Expr> rewrite) {
    Variable outer = carrier;
    carrier = taker;
    Expr done = rewrite.get();
    carrier = outer;
    return done;
  }

  @Override
  public Expr expr(Expr expr) {
    if (expr instanceof Expr.ValueQuery || Constants.value(expr).isPresent()) {
      return expr;
    }
    if (expr instanceof Expr.Ref ref && shadows.containsKey(ref.variable())) {
      return Guards.after(List.of(flow(shadows.get(ref.variable()).ref())), expr);
    }
    if (expr instanceof Expr.Assign assign) {
      return assignment(assign);
    }
    if (expr instanceof Expr.Binary pair && mayDivideByZero(pair)) {
      return new Expr.Binary(pair.op(), expr(pair.left()), divisor(pair, pair.right()), pair.at());
    }
    if (isSelect(expr) && Types.of(expr).bare() instanceof Type.Scalar) {
      return select((Expr.Call) expr);
    }
    boolean uses =
        expr instanceof Expr.Index
            || expr instanceof Expr.Invoke
            || (expr instanceof Expr.Call call && !Builtins.isPure(call));
    return into(uses ? null : carrier, () -> expr.map(this));
  }

  private Expr assignment(Expr.Assign assign) {
    Variable shadow = assign.target() instanceof Expr.Ref ref ? shadows.get(ref.variable()) : null;
    Expr value =
        into(
            shadow == null ? null : carrier,
            () -> mayDivideByZero(assign) ? divisor(assign, assign.value()) : expr(assign.value()));
    if (shadow == null) {
      return new Expr.Assign(
          assign.op(), into(null, () -> expr(assign.target())), value, assign.at());
    }
    return Guards.after(
        assign.op() == Operator.ASSIGN ? List.of() : List.of(flow(shadow.ref())),
        new Expr.Assign(assign.op(), assign.target(), value, assign.at()));
  }

  private Expr divisor(Expr division, Expr divisor) {
    Type type = Types.of(divisor);
    if (Types.of(division).lanes() > 1 && !usesAllLanes) {
      return expr(divisor);
    }
    List<Expr> steps = new ArrayList<>();
    Expr value = held(expr(divisor), type, steps);
    steps.add(
        flow(
            Quote.expr(
                division.at(),
                type.lanes() > 1 ? "any($0 == ($2)0) ? $1 : 0" : "$0 == 0 ? $1 : 0",
                value,
                Finding.site(division.at()),
                type.unqualified())));
    return Guards.after(steps, value);
  }

  /** Only the operand that is chosen is used. */
  private Expr select(Expr.Call call) {
    List<Expr> steps = new ArrayList<>();
    List<Expr> operands = new ArrayList<>();
    List<Variable> sites = List.of(temporary(Type.Scalar.UINT), temporary(Type.Scalar.UINT));
    sites.forEach(site -> steps.add(Quote.expr(call.at(), "$0 = 0", site)));
    for (int i = 0; i < 3; i++) {
      Expr operand = call.argument(i);
      operands.add(
          held(
              into(i < 2 ? sites.get(i) : carrier, () -> expr(operand)), Types.of(operand), steps));
    }
    steps.add(
        flow(Quote.expr(call.at(), "$0 ? $2 : $1", operands.get(2), sites.get(0), sites.get(1))));
    return Guards.after(steps, call.with(call.name(), operands));
  }
}
