package dev.sluice.internal.compiler.generic;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Runs the pointers that stay generic. Each becomes a global pointer whose top bits name its true
 * space, as in tags.cl, so its size, arithmetic and comparisons stay as they are. Only an access
 * looks at the tag:
 *
 * <pre>
 * *p += 1  becomes  (at = p, is_local(at) ? *as_local(at) += 1 : is_private(at) ? *as_private(at) += 1 : *at += 1)
 * </pre>
 */
final class TaggedPointers extends Rewriter {
  private final Unit unit;
  private final List<Stmt> temporaries = new ArrayList<>();

  private TaggedPointers(Unit unit) {
    this.unit = unit;
  }

  /** Takes a unit in which each conversion to or from a generic pointer is a cast. */
  static Unit lower(Unit unit) {
    Unit dispatched = unit.mapRoutines(new TaggedPointers(unit)::routine);
    return Library.addFirst(
        new Retyping(Space.GENERIC, Space.GLOBAL).apply(dispatched),
        Library.shipped("tags.cl", Map.of()).items());
  }

  @Override
  public Routine routine(Routine routine) {
    temporaries.clear();
    Stmt.Block body = block(routine.body());
    return routine.withBody(Stmt.of(Generated.concat(temporaries, body.statements())));
  }

  private static boolean isGeneric(Type pointer) {
    return Types.isAddress(pointer) && PointerTypes.space(pointer) == Space.GENERIC;
  }

  private static boolean isTagged(Space space) {
    return space != Space.GLOBAL && space != Space.CONSTANT && space != Space.GENERIC;
  }

  private static String word(Space space) {
    return space == Space.LOCAL ? "local" : "private";
  }

  @Override
  public Expr expr(Expr expr) {
    if (expr instanceof Expr.Cast cast
        && cast.type().isPointer()
        && Types.isAddress(Types.of(cast.operand()))) {
      return converted(expr(cast.operand()), Types.of(cast.operand()), cast.type());
    }
    if (expr instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
      return new Expr.Unary(Operator.ADDRESS, place(address.operand()), address.at());
    }
    if (expr instanceof Expr.Call call && unit.isBuiltIn(call) && !call.is(BuiltIn.PRINTF)) {
      return builtIn((Expr.Call) call.map(this), 0);
    }
    Expr object = expr.written().orElse(expr);
    if (!Uses.isObject(object) || Types.of(object).space() != Space.GENERIC) {
      return expr.map(this);
    }
    return Types.of(object).isArray() ? place(object) : access(expr, object);
  }

  /** Rewrites an lvalue that is not itself read or written. */
  private Expr place(Expr lvalue) {
    return lvalue instanceof Expr.Member member
        ? new Expr.Member(place(member.base()), member.name(), member.at())
        : lvalue.map(this);
  }

  private static Expr converted(Expr pointer, Type given, Type wanted) {
    Space from = PointerTypes.space(given);
    Space to = PointerTypes.space(wanted);
    Position at = pointer.at();
    if (to == Space.GENERIC && isTagged(from)) {
      return Quote.expr(
          at,
          "($0)$1((const volatile " + word(from) + " void *)$2)",
          wanted,
          "sluice_from_" + word(from),
          pointer);
    }
    if (from == Space.GENERIC && isTagged(to)) {
      return Quote.expr(at, "($0)$1($2)", wanted, "sluice_as_" + word(to), pointer);
    }
    boolean numerically =
        from != to
            && (from == Space.GENERIC || to == Space.GENERIC)
            && (from == Space.CONSTANT || to == Space.CONSTANT);
    return new Expr.Cast(
        wanted, numerically ? new Expr.Cast(Type.Scalar.ULONG, pointer, at) : pointer, at);
  }

  /** Returns a new variable, and adds the assignment of its value to the steps. */
  private Expr held(Expr value, Type type, List<Expr> steps) {
    Variable variable = Variable.automatic("sluice_held", Types.value(type));
    temporaries.add(new Stmt.Declare(variable, null));
    steps.add(new Expr.Assign(Operator.ASSIGN, variable.ref(), value, value.at()));
    return variable.ref();
  }

  private static boolean isWhole(Type indexed) {
    return indexed.lanes() > 1 || indexed.isArray();
  }

  /** Rewrites a read of an object, an assignment to it or a step of it. */
  private Expr access(Expr whole, Expr object) {
    List<Expr> steps = new ArrayList<>();
    // Parts are chosen after the space, since some have no address, or one that hides their
    // packing.
    Expr outer = object;
    while (outer instanceof Expr.Member
        || (outer instanceof Expr.Index part && isWhole(Types.of(part.base())))) {
      outer = outer instanceof Expr.Member member ? member.base() : ((Expr.Index) outer).base();
    }
    Expr address =
        outer instanceof Expr.Unary star
            ? expr(star.operand())
            : new Expr.Unary(Operator.ADDRESS, place(outer), outer.at());
    Expr pointer = held(address, new Type.Pointer(Types.of(outer)), steps);
    IdentityHashMap<Expr, Expr> parts = new IdentityHashMap<>();
    if (whole instanceof Expr.Assign assign) {
      Type type = Types.of(assign.op() == Operator.ASSIGN ? object : assign.value());
      parts.put(
          assign.value(),
          Layout.of(type).isPresent()
              ? held(expr(assign.value()), type, steps)
              : expr(assign.value()));
    }
    Expr reached = outer;
    Expr choice =
        bySpace(
            pointer,
            true,
            named ->
                new Rewriter() {
                  @Override
                  @SuppressWarnings(
                      "ReferenceEquality") // An equal expression may stand on the other side.
                  public Expr expr(Expr part) {
                    return part == reached
                        ? Lifting.pointee(named)
                        : parts.containsKey(part)
                            ? Objects.requireNonNull(parts.get(part))
                            : part == whole || part.contains(node -> node == reached)
                                ? part.map(this)
                                : TaggedPointers.this.expr(part);
                  }
                }.expr(whole));
    return after(steps, choice, Types.of(object));
  }

  /** Chooses by the space of each generic pointer among the arguments, from one on. */
  private Expr builtIn(Expr.Call call, int index) {
    if (index == call.arguments().size()) {
      return call;
    }
    if (!isGeneric(Types.of(call.argument(index)))) {
      return builtIn(call, index + 1);
    }
    List<Expr> steps = new ArrayList<>();
    Expr pointer = held(call.argument(index), Types.of(call.argument(index)), steps);
    // No atomic function of OpenCL 1.2 takes private memory.
    Expr choice =
        bySpace(
            pointer,
            index > 0 || !call.builtIn().isAtomic(),
            named -> {
              List<Expr> arguments = new ArrayList<>(call.arguments());
              arguments.set(index, named);
              return call.is(BuiltIn.Family.SPACE)
                  ? answer(call.with(call.name(), arguments))
                  : builtIn(call.with(call.name(), arguments), index + 1);
            });
    return after(steps, choice, Types.of(call));
  }

  /**
   * Answers {@code get_fence}, {@code to_global} or one of its kin for a pointer whose space is
   * known.
   */
  static Expr answer(Expr.Call call) {
    Space space = PointerTypes.space(Types.of(call.argument(0)));
    if (call.is(BuiltIn.GET_FENCE)) {
      Expr fence =
          space == Space.GLOBAL || space == Space.LOCAL
              ? new Expr.Name("CLK_" + space + "_MEM_FENCE", call.at())
              : Expr.number(0);
      return Quote.expr(call.at(), "((void)$0, (uint)$1)", call.argument(0), fence);
    }
    return PointerTypes.agree(Builtins.target(call), space)
        ? call.argument(0)
        : Quote.expr(call.at(), "((void)$0, ($1)0)", call.argument(0), Types.of(call));
  }

  private static Expr bySpace(Expr pointer, boolean mayBePrivate, UnaryOperator<Expr> use) {
    Type type = Types.of(pointer);
    Function<Space, Expr> in =
        space -> use.apply(converted(pointer, type, PointerTypes.into(type, space)));
    Expr rest =
        mayBePrivate
            ? Quote.expr(
                pointer.at(),
                "sluice_is_private($0) ? $1 : $2",
                pointer,
                in.apply(Space.PRIVATE),
                in.apply(Space.GLOBAL))
            : in.apply(Space.GLOBAL);
    return Quote.expr(
        pointer.at(), "sluice_is_local($0) ? $1 : $2", pointer, in.apply(Space.LOCAL), rest);
  }

  /** A choice promotes a narrow number, which a cast undoes. */
  private static Expr after(List<Expr> steps, Expr choice, Type type) {
    Expr result = choice;
    for (int i = steps.size() - 1; i >= 0; i--) {
      result = new Expr.Binary(Operator.COMMA, steps.get(i), result, choice.at());
    }
    boolean typed = type.isPointer() || (type.isIntegral() && type.lanes() == 1);
    return typed ? new Expr.Cast(type.unqualified(), result, choice.at()) : result;
  }
}
