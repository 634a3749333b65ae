package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Finds the indexes of a routine that are within their arrays in every launch, by constant loops,
 * masks and narrow types.
 */
final class SafeIndexes {
  private static final long FAR = 1L << 31;

  /**
   * Integers from one to another. Both lie between 0 and {@link #FAR}, or else nothing is known.
   */
  private record Span(long least, long most) {
    static final Span ANY = new Span(-1, FAR);

    boolean isKnown() {
      return least >= 0 && most < FAR;
    }
  }

  private final Routine routine;
  private final Set<Variable> modified;
  private final Set<Variable> escaping;
  private final Map<Variable, Span> known = new HashMap<>();
  private final IdentityHashMap<Expr, Span> indexes = new IdentityHashMap<>();

  SafeIndexes(Routine routine) {
    this.routine = routine;
    modified = Uses.modified(routine.body());
    escaping = Uses.escaping(routine.body());
    if (!routine.body().contains(Stmt.Label.class::isInstance)) {
      visit(routine.body());
    }
  }

  boolean isBelow(Expr index, long length) {
    Span span = indexes.containsKey(index) ? indexes.get(index) : of(index);
    return span.isKnown() && span.most < length;
  }

  private void visit(Stmt.Block block) {
    // A case may jump past a declaration, or into a loop.
    boolean entered = Jumps.isEnteredByCase(block);
    for (Stmt stmt : block.statements()) {
      stmt.descend(
          node -> {
            if (node instanceof Stmt.Declare declare
                && !entered
                && declare.initial() != null
                && declare.variable().isPerCall()
                && !modified.contains(declare.variable())
                && !escaping.contains(declare.variable())) {
              known.put(
                  declare.variable(), fitted(of(declare.initial()), declare.variable().type()));
            } else if (node instanceof Expr.Index index) {
              indexes.merge(index.index(), of(index.index()), (a, b) -> a.equals(b) ? a : Span.ANY);
            } else if (node instanceof Stmt.Block inner) {
              visit(inner);
            } else if (node instanceof Stmt.Loop loop) {
              visit(loop);
            }
            return !(node instanceof Stmt.Block || node instanceof Stmt.Loop);
          });
    }
  }

  private void visit(Stmt.Loop loop) {
    CountedLoop counted =
        CountedLoop.of(loop)
            .filter(
                own ->
                    !escaping.contains(own.counter())
                        && own.counter().isPerCall()
                        && own.trips().orElse(0) > 0
                        && !Jumps.isEnteredByCase(loop.body()))
            .orElse(null);
    if (counted != null) {
      long first = counted.first(UnaryOperator.identity()).orElseThrow();
      long last = first + (counted.trips().orElseThrow() - 1) * counted.stride();
      known.put(counted.counter(), new Span(Math.min(first, last), Math.max(first, last)));
    }
    visit(loop.body());
    if (counted != null) {
      known.remove(counted.counter());
    }
  }

  /** Returns what is left of a span in a type. */
  private static Span fitted(Span span, Type type) {
    if (!type.isIntegral() || type.lanes() > 1) {
      return Span.ANY;
    }
    int bits = 8 * type.scalar().bytes() - (type.scalar().isUnsigned() ? 0 : 1);
    long most = type.scalar() == Type.Scalar.BOOL ? 1 : bits > 31 ? FAR : (1L << bits) - 1;
    return span.isKnown() && span.most <= most
        ? span
        : type.scalar().isUnsigned() ? new Span(0, most) : Span.ANY;
  }

  private Span of(Expr expr) {
    OptionalLong constant = Constants.value(expr);
    return fitted(
        constant.isPresent()
            ? new Span(constant.getAsLong(), constant.getAsLong())
            : computed(expr),
        Types.of(expr));
  }

  private Span computed(Expr expr) {
    if (expr instanceof Expr.Ref ref) {
      return known.getOrDefault(ref.variable(), Span.ANY);
    }
    if (expr instanceof Expr.Cast cast) {
      return of(cast.operand());
    }
    if (expr instanceof Expr.Call call && call.is(BuiltIn.GET_LOCAL_ID) && routine.isKernel()) {
      long dimension = Constants.value(call.argument(0)).orElse(-1);
      return routine
          .attribute("reqd_work_group_size")
          .filter(size -> dimension >= 0 && dimension < 3)
          .map(size -> new Span(0, size.integer((int) dimension, FAR + 1) - 1))
          .orElse(Span.ANY);
    }
    if (!(expr instanceof Expr.Binary binary)) {
      return Span.ANY;
    }
    Span a = of(binary.left());
    Span b = of(binary.right());
    boolean both = a.isKnown() && b.isKnown();
    boolean natural = a.isKnown() || Types.of(binary).scalar().isUnsigned();
    boolean shifts = both && b.least == b.most && b.most < 31;
    return switch (binary.op()) {
      case AND ->
          a.isKnown() || b.isKnown()
              ? new Span(0, Math.min(a.isKnown() ? a.most : FAR, b.isKnown() ? b.most : FAR))
              : Span.ANY;
      case REMAINDER -> natural && b.isKnown() && b.least > 0 ? new Span(0, b.most - 1) : Span.ANY;
      case ADD -> both ? new Span(a.least + b.least, a.most + b.most) : Span.ANY;
      case SUBTRACT -> both ? new Span(a.least - b.most, a.most - b.least) : Span.ANY;
      case MULTIPLY -> both ? new Span(a.least * b.least, a.most * b.most) : Span.ANY;
      case DIVIDE -> both && b.least > 0 ? new Span(a.least / b.most, a.most / b.least) : Span.ANY;
      case SHIFT_LEFT -> shifts ? new Span(a.least << b.most, a.most << b.most) : Span.ANY;
      case SHIFT_RIGHT -> shifts ? new Span(a.least >> b.most, a.most >> b.most) : Span.ANY;
      case OR, XOR ->
          both ? new Span(0, Math.max(0, 2 * Long.highestOneBit(a.most | b.most) - 1)) : Span.ANY;
      default -> Span.ANY;
    };
  }
}
