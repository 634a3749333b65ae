package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.analysis.Integers;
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
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs one work-item with given ids on unknown data, and lists its accesses to shared memory. It
 * leaves out all that depends on a condition which it cannot decide, so each listed access does
 * happen in a large launch. Used once.
 */
final class ItemRun {
  private static final int MOST_STEPS = 6_000;
  private static final int MOST_ITERATIONS = 130;
  private static final int DEEPEST_CALL = 8;

  /** Two iterations show what one does to the next. */
  private static final int ITERATIONS_UP_TO_A_SIZE = 2;

  /**
   * A load or a store.
   *
   * @param value what a store writes, and null for a load
   * @param after the barriers that have come before it
   * @param step grows with the time that the work-item has run
   */
  record Access(
      Symbol.Place place,
      Space space,
      @Nullable Symbol value,
      Phase after,
      int step,
      Position at) {}

  /**
   * Tells two stretches between barriers apart, by the barriers before them: by all, and by those
   * that fence a space.
   */
  record Phase(int any, int local, int global, Position barrier) {
    Phase next(Position at, boolean fencesLocal, boolean fencesGlobal) {
      int now = 31 * any + at.hashCode() + 1;
      return new Phase(now, fencesLocal ? now : local, fencesGlobal ? now : global, at);
    }

    int fencing(Space space) {
      return space == Space.LOCAL ? local : global;
    }
  }

  /** How a statement ends. After LOST, it is not known where the work-item goes on. */
  private enum Flow {
    NEXT,
    BREAK,
    CONTINUE,
    RETURN,
    LOST
  }

  final List<Access> accesses = new ArrayList<>();
  private final CodeFacts facts;
  private final Function<Expr.Call, Symbol> ids;
  private final Map<Variable, Symbol> values = new HashMap<>();
  private Phase phase = new Phase(0, 0, 0, Position.GENERATED);
  private Set<Variable> escaping;
  private Symbol returned = Symbol.Unknown.ANY;
  private int comparedSizes;
  private int steps;
  private int depth;

  /** Takes the answers of the work-item functions. */
  ItemRun(CodeFacts facts, Routine kernel, Function<Expr.Call, Symbol> ids) {
    this.facts = facts;
    this.ids = ids;
    escaping = facts.escaping(kernel);
    for (Variable parameter : kernel.parameters()) {
      set(
          parameter,
          parameter.type().isPointer()
              ? new Symbol.Place(parameter, List.of(0L))
              : parameter.type().isIntegral() && parameter.type().lanes() == 1
                  ? new Symbol.Size(parameter.name().hashCode())
                  : new Symbol.Data(parameter.name().hashCode()));
    }
    run(kernel.body());
  }

  private Flow run(Stmt stmt) {
    if (++steps > MOST_STEPS || stmt instanceof Stmt.Goto) {
      steps = MOST_STEPS;
      return Flow.LOST;
    }
    if (stmt instanceof Stmt.Block block) {
      for (Stmt part : block.statements()) {
        Flow flow = run(part);
        if (flow != Flow.NEXT) {
          return flow;
        }
      }
    } else if (stmt instanceof Stmt.Declare declare) {
      set(
          declare.variable(),
          declare.initial() == null ? Symbol.Unknown.ANY : value(declare.initial()));
    } else if (stmt instanceof Stmt.Evaluate evaluate) {
      value(evaluate.expr());
    } else if (stmt instanceof Stmt.If branch) {
      Symbol holds = value(branch.condition()).truth();
      return holds.is(1) ? run(branch.then()) : holds.is(0) ? run(branch.otherwise()) : skip(stmt);
    } else if (stmt instanceof Stmt.Loop loop) {
      return loop(loop);
    } else if (stmt instanceof Stmt.Return exit) {
      returned = exit.value() == null ? Symbol.Unknown.ANY : value(exit.value());
      return Flow.RETURN;
    } else if (stmt instanceof Stmt.Break || stmt instanceof Stmt.Continue) {
      return stmt instanceof Stmt.Break ? Flow.BREAK : Flow.CONTINUE;
    } else {
      return skip(stmt);
    }
    return Flow.NEXT;
  }

  private Flow loop(Stmt.Loop loop) {
    loop.start().forEach(this::run);
    int upToASize = 0;
    for (int done = 0; done < MOST_ITERATIONS; done++) {
      int before = comparedSizes;
      Symbol goesOn =
          loop.condition() == null || (done == 0 && loop.bodyFirst())
              ? Symbol.of(true)
              : value(loop.condition()).truth();
      if (goesOn.is(0)) {
        return Flow.NEXT;
      }
      upToASize += comparedSizes > before ? 1 : 0;
      Flow flow =
          goesOn.is(1) && upToASize <= ITERATIONS_UP_TO_A_SIZE ? run(loop.body()) : Flow.LOST;
      if (flow == Flow.LOST) {
        break;
      }
      if (flow == Flow.BREAK || flow == Flow.RETURN) {
        return flow == Flow.BREAK ? Flow.NEXT : flow;
      }
      Optional.ofNullable(loop.step()).ifPresent(this::value);
    }
    return skip(loop);
  }

  /** Passes over code that may or may not run. */
  private Flow skip(Node code) {
    CodeFacts.Summary summary = facts.of(code);
    summary.modified().forEach(values::remove);
    phase = summary.meets() ? phase.next(code.at(), true, true) : phase;
    steps = summary.hasGoto() ? MOST_STEPS : steps;
    return summary.leaves() ? Flow.LOST : Flow.NEXT;
  }

  private void set(Variable variable, Symbol value) {
    Type type = variable.type();
    if (variable.isPerCall()
        && type.space() != Space.LOCAL
        && !type.isArray()
        && !escaping.contains(variable)) {
      values.put(variable, converted(value, type));
    }
  }

  private static Symbol converted(Symbol value, Type type) {
    if (type.isPointer()) {
      return value instanceof Symbol.Place ? value : Symbol.Unknown.ANY;
    }
    if (!type.isIntegral() || type.lanes() > 1) {
      return Symbol.computed("converted", List.of(value));
    }
    return type.scalar() == Type.Scalar.BOOL
        ? value.truth()
        : value instanceof Symbol.Constant number
            ? new Symbol.Constant(Integers.wrap(type.scalar(), number.bits()))
            : value;
  }

  private Symbol value(Expr expr) {
    if (steps++ > MOST_STEPS) {
      return Symbol.Unknown.ANY;
    }
    if (expr instanceof Expr.Literal
        || expr instanceof Expr.Name
        || expr instanceof Expr.TypeQuery
        || expr instanceof Expr.ValueQuery
        || (expr instanceof Expr.Ref ref && ref.variable().constant().isPresent())) {
      OptionalLong number = Constants.value(expr);
      return number.isPresent() ? new Symbol.Constant(number.getAsLong()) : new Symbol.Data(0);
    }
    if (Uses.isObject(expr)) {
      return loaded(expr, place(expr));
    }
    if (expr.written().isPresent()) {
      return stored(expr, expr.written().get());
    }
    if (expr instanceof Expr.Binary binary) {
      return binary(binary);
    }
    if (expr instanceof Expr.Unary unary) {
      return unary(unary);
    }
    if (expr instanceof Expr.Cast cast) {
      boolean keepsElements =
          !cast.type().isPointer()
              || Types.same(cast.type().pointee(), Types.value(Types.of(cast.operand())).pointee());
      Symbol operand = value(cast.operand());
      return keepsElements ? converted(operand, cast.type()) : Symbol.Unknown.ANY;
    }
    if (expr instanceof Expr.Call call) {
      return call(call, call.arguments().stream().map(this::value).toList());
    }
    if (expr instanceof Expr.VectorOf vector) {
      return Symbol.computed("vector", vector.parts().stream().map(this::value).toList());
    }
    if (expr instanceof Expr.Conditional choice
        && value(choice.condition()).truth() instanceof Symbol.Constant holds) {
      return value(holds.is(1) ? choice.then() : choice.otherwise());
    }
    skip(expr);
    return Symbol.Unknown.ANY;
  }

  private Symbol unary(Expr.Unary unary) {
    if (unary.op() == Operator.ADDRESS) {
      return place(unary.operand());
    }
    Symbol operand = value(unary.operand());
    return switch (unary.op()) {
      case NOT -> operand.truth().apply(Operator.EQUAL, Symbol.of(false));
      case NEGATE -> wrapped(new Symbol.Constant(0).apply(Operator.SUBTRACT, operand), unary);
      case COMPLEMENT -> wrapped(operand.apply(Operator.XOR, new Symbol.Constant(-1)), unary);
      default -> operand;
    };
  }

  private Symbol binary(Expr.Binary binary) {
    Symbol left = value(binary.left());
    if (binary.op().isLazy()) {
      if (!(left.truth() instanceof Symbol.Constant holds)) {
        skip(binary.right());
        return Symbol.Unknown.ANY;
      }
      return holds.is(binary.op() == Operator.BOTH ? 1 : 0) ? value(binary.right()).truth() : holds;
    }
    Symbol right = value(binary.right());
    comparedSizes +=
        binary.op().isComparison() && (left instanceof Symbol.Size || right instanceof Symbol.Size)
            ? 1
            : 0;
    return binary.op() == Operator.COMMA ? right : wrapped(left.apply(binary.op(), right), binary);
  }

  /** Finding a type takes time, and a small number fits any. */
  private static Symbol wrapped(Symbol value, Expr expr) {
    return value instanceof Symbol.Constant number && number.bits() >>> 31 != 0
        ? converted(value, Types.of(expr))
        : value;
  }

  /** Returns where an object lies, if that is a known place in shared memory. */
  private Symbol place(Expr object) {
    if (object instanceof Expr.Ref ref) {
      return ref.variable().type().space() == Space.LOCAL || Uses.isProgramVariable(ref.variable())
          ? new Symbol.Place(ref.variable(), List.of())
          : Symbol.Unknown.ANY;
    }
    if (object instanceof Expr.Member member) {
      return place(member.base()) instanceof Symbol.Place whole
          ? whole.part(member.name())
          : Symbol.Unknown.ANY;
    }
    Symbol address =
        object instanceof Expr.Index index
            ? value(index.base()).apply(Operator.ADD, value(index.index()))
            : value(Uses.isObject(object) ? ((Expr.Unary) object).operand() : object);
    return address instanceof Symbol.Place ? address : Symbol.Unknown.ANY;
  }

  private Symbol loaded(Expr object, Symbol place) {
    if (!(place instanceof Symbol.Place known)) {
      return object instanceof Expr.Ref ref
          ? values.getOrDefault(ref.variable(), Symbol.Unknown.ANY)
          : Symbol.Unknown.ANY;
    }
    if (Types.of(object).isArray()) {
      return known.part(0L);
    }
    note(object, known, null);
    return new Symbol.Data(known.hashCode());
  }

  private Symbol stored(Expr whole, Expr target) {
    Operator op = whole instanceof Expr.Assign assign ? assign.op() : ((Expr.Step) whole).op();
    Symbol operand =
        whole instanceof Expr.Assign assign ? value(assign.value()) : new Symbol.Constant(1);
    Symbol place = place(target);
    Symbol before = op == Operator.ASSIGN ? Symbol.Unknown.ANY : loaded(target, place);
    Symbol after = op == Operator.ASSIGN ? operand : before.apply(op, operand);
    if (place instanceof Symbol.Place known) {
      note(target, known, after);
    } else if (target instanceof Expr.Ref ref) {
      set(ref.variable(), after);
    } else {
      Uses.root(target).ifPresent(values::remove);
    }
    return whole instanceof Expr.Step step && !step.prefix()
        ? before
        : converted(after, Types.of(target));
  }

  /** Whoever writes {@code volatile} has thought of the other work-items. */
  private void note(Expr object, Symbol.Place place, @Nullable Symbol value) {
    Type root = place.root().type();
    Type memory = root.isPointer() && root.space() == Space.NONE ? root.pointee() : root;
    if (steps <= MOST_STEPS
        && !Types.of(object).has("volatile")
        && !memory.innermost().has("volatile")) {
      accesses.add(
          new Access(
              place,
              memory.space() == Space.LOCAL ? Space.LOCAL : Space.GLOBAL,
              value,
              phase,
              steps,
              object.at()));
    }
  }

  private Symbol call(Expr.Call call, List<Symbol> arguments) {
    if (facts.unit.isBuiltIn(call)) {
      return builtIn(call, arguments);
    }
    Routine callee = facts.unit.callee(call).orElse(null);
    if (callee == null || depth == DEEPEST_CALL || callee.parameters().size() != arguments.size()) {
      skip(call);
      return Symbol.Unknown.ANY;
    }
    Set<Variable> outer = escaping;
    escaping = facts.escaping(callee);
    IntStream.range(0, arguments.size())
        .forEach(i -> set(callee.parameters().get(i), arguments.get(i)));
    depth++;
    Flow flow = run(callee.body());
    depth--;
    escaping = outer;
    if (flow == Flow.LOST) {
      skip(callee.body());
    }
    return flow == Flow.RETURN ? converted(returned, callee.result()) : Symbol.Unknown.ANY;
  }

  private Symbol builtIn(Expr.Call call, List<Symbol> arguments) {
    if (call.is(BuiltIn.Family.WORK_ITEM)) {
      return ids.apply(call);
    }
    if (CodeFacts.meets(call)) {
      boolean isPlain = call.builtIn().isBarrier() && !arguments.isEmpty();
      phase =
          phase.next(
              call.at(),
              !isPlain || mayFence(call, "CLK_GLOBAL_MEM_FENCE"),
              !isPlain || mayFence(call, "CLK_LOCAL_MEM_FENCE"));
    }
    if (arguments.size() == 2
        && (call.name().equals("min") || call.name().equals("max"))
        && arguments.get(0).apply(Operator.LESS, arguments.get(1))
            instanceof Symbol.Constant isLess) {
      return arguments.get(isLess.is(1) == call.name().equals("min") ? 0 : 1);
    }
    return Builtins.isPure(call) ? Symbol.computed(call.name(), arguments) : Symbol.Unknown.ANY;
  }

  /** Returns whether a barrier's flags may be more than nothing, or than the other space's. */
  private static boolean mayFence(Expr.Call barrier, String other) {
    Expr flags = barrier.argument(0);
    return !Constants.is(flags, 0)
        && !(flags instanceof Expr.Name name && name.text().equals(other));
  }
}
