package dev.sluice.internal.compiler.bounds;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.report.Finding;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

  /** The expressions still to come whose values nothing takes. */
  private final Set<Expr> discarded = Collections.newSetFromMap(new IdentityHashMap<>());

  /** The statements that give statement expressions their values, with the carriers of those. */
  private final IdentityHashMap<Stmt, Optional<Variable>> valued = new IdentityHashMap<>();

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

  /** Returns the variable to all of which a node gives a value. */
  private static @Nullable Variable setBy(Node node) {
    return node instanceof Stmt.Declare declare && declare.initial() != null
        ? declare.variable()
        : node instanceof Expr.Assign assign && assign.target() instanceof Expr.Ref ref
            ? ref.variable()
            : null;
  }

  private void track(Stmt.Block body) {
    List<Node> settings =
        body.all(Node.class).stream().filter(node -> setBy(node) != null).toList();
    Set<Variable> lost = Uses.escaping(body);
    body.all(Expr.class)
        .forEach(
            expr ->
                expr.written()
                    .filter(target -> !(target instanceof Expr.Ref))
                    .flatMap(Uses::root)
                    .ifPresent(lost::add));
    body.all(Expr.Closure.class).forEach(block -> lost.addAll(block.variables()));
    for (int before = -1; before < shadows.size(); ) {
      before = shadows.size();
      for (Node set : settings) {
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
        && variable.type().scalar() != Type.Scalar.VOID
        && variable.constant().isEmpty();
  }

  @Override
  Stmt rewritten(Stmt stmt) {
    Variable outer = carrier;
    boolean outerUsesAllLanes = usesAllLanes;
    Variable set = setBy(stmt);
    Variable shadow = set == null ? null : shadows.get(set);
    usesAllLanes =
        stmt instanceof Stmt.Evaluate store
            && (store.expr().is(BuiltIn.VSTORE)
                || store.expr().written().filter(target -> Uses.root(target).isEmpty()).isPresent())
            && !stmt.contains(Quotients::mayDropLanes);
    Variable own = shadow == null ? null : temporary(Type.Scalar.UINT);
    boolean isValued = valued.containsKey(stmt);
    carrier = isValued ? valued.remove(stmt).orElse(null) : own;
    if (stmt instanceof Stmt.Evaluate evaluate && !isValued) {
      discarded.add(evaluate.expr());
    } else if (stmt instanceof Stmt.Loop loop && loop.step() != null) {
      discarded.add(loop.step());
    }
    Stmt done = stmt.map(this);
    carrier = outer;
    usesAllLanes = outerUsesAllLanes;
    if (own == null) {
      return done;
    }
    return Stmt.of(
        List.of(
            Quote.stmt(stmt.at(), "$0 = 0;", own),
            done,
            Quote.stmt(stmt.at(), "$0 = $1;", requireNonNull(shadow), own)));
  }

  private static boolean mayDropLanes(Node node) {
    Expr whole = CheckedAccess.baseOf(node);
    return node instanceof Expr.Conditional
        || isSelect(node)
        || node.is(BuiltIn.SHUFFLE)
        || (whole != null
            && Types.of(whole).lanes() > 1
            && whole.contains(Quotients::mayDivideByZero));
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
    boolean isDiscarded = discarded.remove(expr);
    if (expr instanceof Expr.ValueQuery
        || Constants.value(expr).isPresent()
        || (isDiscarded && Uses.isArithmetic(expr))) {
      return expr;
    }
    noteOperands(expr, isDiscarded);
    if (expr instanceof Expr.Step step
        && step.target() instanceof Expr.Ref ref
        && shadows.containsKey(ref.variable())) {
      return isDiscarded
          ? expr
          : Guards.after(List.of(flow(shadows.get(ref.variable()).ref())), expr);
    }
    if (expr instanceof Expr.Ref ref && shadows.containsKey(ref.variable())) {
      return Guards.after(List.of(flow(shadows.get(ref.variable()).ref())), expr);
    }
    if (expr instanceof Expr.Assign assign) {
      return assignment(assign, isDiscarded);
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

  /** Notes where the values of an expression's operands go, if not into its own. */
  private void noteOperands(Expr expr, boolean isDiscarded) {
    if (expr instanceof Expr.Binary pair && pair.op() == Operator.COMMA) {
      discarded.addAll(isDiscarded ? List.of(pair.left(), pair.right()) : List.of(pair.left()));
    } else if (expr instanceof Expr.Cast cast && cast.type().isVoid()) {
      discarded.add(cast.operand());
    } else if (expr instanceof Expr.Statements group && !isDiscarded) {
      List<Stmt> body = group.body().statements();
      if (!body.isEmpty() && body.get(body.size() - 1) instanceof Stmt.Evaluate last) {
        valued.put(last, Optional.ofNullable(carrier));
      }
    }
  }

  private Expr assignment(Expr.Assign assign, boolean isDiscarded) {
    Position at = assign.at();
    Variable shadow = assign.target() instanceof Expr.Ref ref ? shadows.get(ref.variable()) : null;
    Variable own = shadow == null ? null : temporary(Type.Scalar.UINT);
    Expr value =
        into(
            own,
            () -> mayDivideByZero(assign) ? divisor(assign, assign.value()) : expr(assign.value()));
    if (shadow == null || own == null) {
      return new Expr.Assign(assign.op(), into(null, () -> expr(assign.target())), value, at);
    }
    Expr done =
        Guards.after(
            List.of(
                Quote.expr(
                    at,
                    "$0 = $1",
                    own,
                    assign.op() == Operator.ASSIGN ? Expr.number(0) : shadow.ref()),
                new Expr.Assign(assign.op(), assign.target(), value, at)),
            Quote.expr(at, "$0 = $1", shadow, own));
    return isDiscarded ? done : Guards.after(List.of(done), expr(assign.target()));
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
