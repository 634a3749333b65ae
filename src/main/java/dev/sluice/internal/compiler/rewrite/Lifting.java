package dev.sluice.internal.compiler.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Limits;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Inlines helpers, and lifts chosen calls out of their expressions so that each can be replaced by
 * statements. {@code ?:}, {@code &&} and {@code ||} stay lazy.
 */
public final class Lifting {
  /** Replaces a lifted call, whose arguments hold no other. */
  public interface Rule {
    /** Emits the statements, and returns the call's value. */
    Expr replace(Expr.Call call, Output out);
  }

  /** The statements that run before what is left of an expression. */
  public static final class Output {
    private final List<Stmt> declarations;
    private final List<Stmt> statements = new ArrayList<>();

    private Output(List<Stmt> declarations) {
      this.declarations = declarations;
    }

    public void emit(Stmt stmt) {
      stmt.addTo(statements);
    }

    /** Returns a new variable, visible to the rest of the statement. */
    public Variable temporary(String name, Type type) {
      Variable variable = Variable.automatic(name, type.unqualified());
      declarations.add(new Stmt.Declare(variable, null));
      return variable;
    }

    /** Evaluates an expression now, and returns what stands for its value. */
    public Expr held(String name, Type type, Expr value) {
      Variable variable = temporary(name, type);
      emit(Quote.stmt(value.at(), "$0 = $1;", variable, value));
      return variable.ref();
    }

    private Output branch() {
      return new Output(declarations);
    }

    private Stmt.Block block() {
      return Stmt.of(statements).asBlock();
    }
  }

  /** The value of a call that has none. */
  public static final Expr VOID =
      new Expr.Cast(Type.Scalar.VOID, Expr.number(0), Position.GENERATED);

  private final Unit unit;
  private final Predicate<Node> lifted;
  private final Set<String> inlined;
  private final Rule rule;
  private final Deque<String> callers = new ArrayDeque<>();

  private final String labelPrefix;
  private int labels;
  private int inlinedCalls;

  private Lifting(Unit unit, Stmt body, Predicate<Node> lifted, Set<String> inlined, Rule rule) {
    // An earlier lifting that made labels had fewer to count.
    labelPrefix = "sluice" + body.all(Stmt.Label.class).size() + "_";
    this.unit = unit;
    this.lifted = lifted;
    this.inlined = inlined;
    this.rule = rule;
  }

  /** Inlines every helper that holds a wanted node or calls one that does. */
  public static Stmt.Block inline(Unit unit, Stmt.Block body, Predicate<Node> wanted) {
    return new Lifting(unit, body, node -> false, unit.reaching(wanted), (call, out) -> call)
        .block(body);
  }

  /** Replaces calls in a body that has no helper with such calls left. */
  public static Stmt.Block replace(Stmt.Block body, Predicate<Node> lifted, Rule rule) {
    return new Lifting(new Unit(List.of()), body, lifted, Set.of(), rule).block(body);
  }

  private boolean holds(@Nullable Node code) {
    return code != null
        && code.contains(node -> lifted.test(node) || Uses.calls(node, inlined::contains));
  }

  private Stmt.Block block(Stmt.Block block) {
    return new Stmt.Block(
        Stmt.of(block.statements().stream().map(this::statement).toList()).asBlock().statements(),
        block.at());
  }

  private Stmt statement(Stmt stmt) {
    if (!holds(stmt)) {
      return stmt;
    }
    if (stmt instanceof Stmt.Block block) {
      return block(block);
    }
    if (stmt instanceof Stmt.Loop loop) {
      return loop(loop);
    }
    if (stmt instanceof Stmt.Declare declare && isInOwnInitialiser(declare)) {
      Variable variable = declare.variable();
      return Stmt.of(
          List.of(
              new Stmt.Declare(variable, null, stmt.at()),
              statement(
                  Quote.stmt(stmt.at(), "$0 = $1;", variable, requireNonNull(declare.initial())))));
    }
    Output out = new Output(new ArrayList<>());
    Stmt rest =
        stmt.map(
            new Rewriter() {
              @Override
              public Expr expr(Expr expr) {
                return lift(expr, out);
              }

              @Override
              public Stmt stmt(Stmt part) {
                return statement(part);
              }
            });
    boolean idle = rest instanceof Stmt.Evaluate evaluate && Uses.isArithmetic(evaluate.expr());
    return Stmt.of(
        Generated.concat(out.declarations, out.statements, idle ? List.of() : List.of(rest)));
  }

  /** What is lifted out of {@code int v = f(&v)} must follow the declaration. */
  private static boolean isInOwnInitialiser(Stmt.Declare declare) {
    Expr initial = declare.initial();
    return initial != null
        && !(initial instanceof Expr.Braces)
        && initial.variables().contains(declare.variable());
  }

  private Stmt loop(Stmt.Loop loop) {
    if (loop.start().stream().anyMatch(this::holds)) {
      return block(loop.withStartOutside());
    }
    if (!holds(loop.condition()) && !holds(loop.step())) {
      return loop.withBody(block(loop.body()));
    }
    Stmt test =
        loop.condition() == null
            ? Stmt.nothing()
            : Quote.stmt(loop.at(), "if (!$0) break;", loop.condition());
    Stmt step = loop.step() == null ? Stmt.nothing() : new Stmt.Evaluate(loop.step());
    Stmt body =
        Stmt.of(
            List.of(
                loop.bodyFirst() ? Stmt.nothing() : test,
                followedBy(loop.body(), loop.bodyFirst() ? test : step, label("next"))));
    return new Stmt.Loop(
        loop.start(), null, null, block(body.asBlock()), false, loop.hints(), loop.at());
  }

  private String label(String purpose) {
    return labelPrefix + purpose + ++labels;
  }

  /** Returns a loop's body with a statement at its end that {@code continue} does not skip. */
  public static Stmt followedBy(Stmt.Block body, Stmt last, String label) {
    if (!Jumps.continues(body)) {
      return Stmt.of(List.of(body, last));
    }
    return Stmt.of(
        List.of(
            new Rewriter() {
              @Override
              public Stmt stmt(Stmt stmt) {
                return stmt instanceof Stmt.Continue
                    ? new Stmt.Goto(label, stmt.at())
                    : stmt instanceof Stmt.Loop ? stmt : stmt.map(this);
              }
            }.stmt(body),
            new Stmt.Label(label, body.at()),
            last));
  }

  private Expr lift(Expr expr, Output out) {
    if (!holds(expr) || expr instanceof Expr.Closure) {
      return expr;
    }
    Position at = expr.at();
    if (expr instanceof Expr.Binary binary && binary.op() == Operator.COMMA) {
      out.emit(statement(new Stmt.Evaluate(binary.left())));
      return lift(binary.right(), out);
    }
    if (expr instanceof Expr.Binary binary
        && binary.op().isLazy()
        && holds(binary.right())
        && Types.of(binary).lanes() == 1) {
      Expr truth =
          out.held(
              "sluice_holds", Type.Scalar.INT, Quote.expr(at, "!!$0", lift(binary.left(), out)));
      Output right = out.branch();
      right.emit(Quote.stmt(at, "$0 = !!$1;", truth, lift(binary.right(), right)));
      out.emit(
          Quote.stmt(
              at,
              binary.op() == Operator.BOTH ? "if ($0) $1" : "if (!$0) $1",
              truth,
              right.block()));
      return truth;
    }
    if (expr instanceof Expr.Conditional choice
        && (holds(choice.then()) || holds(choice.otherwise()))
        && Types.of(choice.condition()).lanes() == 1) {
      Expr truth =
          out.held(
              "sluice_holds",
              Type.Scalar.INT,
              Quote.expr(at, "!!$0", lift(choice.condition(), out)));
      Output then = out.branch();
      Output otherwise = out.branch();
      Expr value =
          new Expr.Conditional(
              truth, lift(choice.then(), then), lift(choice.otherwise(), otherwise), at);
      out.emit(new Stmt.If(truth, then.block(), otherwise.block(), at));
      return value;
    }
    if (expr instanceof Expr.Statements group) {
      return statements(group, out);
    }
    if (expr instanceof Expr.Assign assign) {
      // C leaves the order open, but the normal form has the value first.
      Expr value = liftBefore(assign.value(), List.of(assign.target()), out);
      return new Expr.Assign(assign.op(), lift(assign.target(), out), value, at);
    }
    if (expr instanceof Expr.ValueQuery query) {
      return new Expr.TypeQuery(query.op(), known(query.operand()), at);
    }
    Deque<Expr> later = new ArrayDeque<>(valuesOf(expr));
    Expr rest =
        expr.map(
            new Rewriter() {
              @Override
              public Expr expr(Expr operand) {
                later.poll();
                return liftBefore(operand, later, out);
              }
            });
    if (lifted.test(expr)) {
      return rule.replace((Expr.Call) rest, out);
    }
    return rest instanceof Expr.Call call && Uses.calls(call, inlined::contains)
        ? expand(call, out)
        : rest;
  }

  /** Returns an expression's operands, if it takes several and only their values. */
  private static List<Expr> valuesOf(Expr expr) {
    return expr instanceof Expr.Binary binary
        ? List.of(binary.left(), binary.right())
        : expr instanceof Expr.Call call
            ? call.arguments()
            : expr instanceof Expr.VectorOf vector
                ? vector.parts()
                : expr instanceof Expr.Braces braces ? braces.items() : List.of();
  }

  /**
   * Lifts an operand, and takes its value at once if a call in a later one may change it, as in
   * {@code s + f(&s)}. The normal form has that order too.
   */
  private Expr liftBefore(Expr operand, Collection<Expr> later, Output out) {
    Expr rest = lift(operand, out);
    if (later.stream().noneMatch(other -> holds(other) && other.contains(Lifting::passesPointer))) {
      return rest;
    }
    Type type = Types.of(rest);
    return (type.isStruct() || type.scalar() != Type.Scalar.VOID)
            && Constants.value(rest).isEmpty()
            && !Types.holdsPointer(type)
        ? Factors.held(rest, type, (part, own) -> out.held("sluice_operand", own, part))
        : rest;
  }

  private static boolean passesPointer(Node node) {
    return node instanceof Expr.Call call
        && call.arguments().stream()
            .map(Types::of)
            .anyMatch(
                type -> !ChannelCall.isConduit(type) && Types.holdsPointer(Types.value(type)));
  }

  private static Type known(Expr expr) {
    Type type = Types.of(expr);
    if (type.equals(Type.UNKNOWN)) {
      throw expr.at().error("Sluice cannot tell the type of this expression");
    }
    return type;
  }

  private Expr statements(Expr.Statements group, Output out) {
    Type type = Types.of(group);
    // If the value of an unknown type is used, the driver refuses the void in its place.
    if (type.isVoid() || type.equals(Type.UNKNOWN)) {
      out.emit(block(group.body()));
      return VOID;
    }
    Variable value = out.temporary("sluice_value", type);
    List<Stmt> parts = new ArrayList<>(group.body().statements());
    parts.add(
        Quote.stmt(
            group.at(),
            "$0 = $1;",
            value,
            ((Stmt.Evaluate) parts.remove(parts.size() - 1)).expr()));
    out.emit(block(Stmt.of(parts).asBlock()));
    return value.ref();
  }

  private Expr expand(Expr.Call call, Output out) {
    Routine callee = InlinedCall.callee(unit, call);
    if (callers.contains(call.name())) {
      throw call.at().error("'" + call.name() + "' calls itself, and OpenCL C has no recursion");
    }
    if (++inlinedCalls > Limits.INLINED_CALLS || callers.size() > Limits.MACRO_DEPTH) {
      throw call.at()
          .error(
              "the fallback would inline more than the limit of "
                  + Limits.INLINED_CALLS
                  + " calls");
    }
    Expr result =
        callee.result().isVoid()
            ? VOID
            : out.temporary(call.name() + "_result", callee.result()).ref();
    String end = label("return");
    List<Stmt> parts = InlinedCall.bind(InlinedCall.returningTo(callee, result, end), call, out);
    if (!parts.isEmpty()
        && parts.get(parts.size() - 1) instanceof Stmt.Goto last
        && last.label().equals(end)) {
      parts.remove(parts.size() - 1);
    }
    callers.push(call.name());
    Stmt.Block body = block(new Stmt.Block(parts, call.at()));
    callers.pop();
    out.emit(body);
    if (body.contains(node -> node instanceof Stmt.Goto jump && jump.label().equals(end))) {
      out.emit(new Stmt.Label(end, call.at()));
    }
    return result;
  }

  /** Returns what a pointer points to, without taking an address where it is {@code &x}. */
  public static Expr pointee(Expr pointer) {
    return pointer instanceof Expr.Unary address && address.op() == Operator.ADDRESS
        ? address.operand()
        : new Expr.Unary(Operator.DEREFERENCE, pointer, pointer.at());
  }
}
