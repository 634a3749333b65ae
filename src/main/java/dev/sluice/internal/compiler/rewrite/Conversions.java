package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.initialiser.Initialisers;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A pass that changes how values are converted. This class finds the initialisers and the results
 * that C converts, and a subclass finds the conversions inside expressions.
 */
public abstract class Conversions extends Rewriter {
  private final Unit unit;

  /** What the innermost function or block returns. */
  private Type result = Type.UNKNOWN;

  protected Conversions(Unit unit) {
    this.unit = unit;
  }

  /** Returns what stands for a value that is converted to a type. */
  protected abstract Expr converted(Expr value, Type wanted);

  /** Rewrites an expression other than a block, with its operands. */
  protected abstract Expr rewritten(Expr original);

  @Override
  public Routine routine(Routine routine) {
    result = routine.result();
    return super.routine(routine);
  }

  @Override
  public final Stmt stmt(Stmt original) {
    Stmt stmt = original.map(this);
    return stmt instanceof Stmt.Declare declare
        ? initialised(declare)
        : stmt instanceof Stmt.Return exit && exit.value() != null
            ? new Stmt.Return(converted(exit.value(), result), exit.at())
            : stmt;
  }

  @Override
  public final Expr expr(Expr original) {
    if (!(original instanceof Expr.Closure block)) {
      return rewritten(original);
    }
    Type outer = result;
    result = block.signature().result();
    Expr done = block.map(this);
    result = outer;
    return done;
  }

  protected final Stmt.Declare initialised(Stmt.Declare declare) {
    return declare.initial() == null
        ? declare
        : new Stmt.Declare(
            declare.variable(), stored(declare.variable().ref(), declare.initial()), declare.at());
  }

  /** Converts a value, or each one in braces, for the place that it fills. */
  protected final Expr stored(Expr place, Expr value) {
    return value instanceof Expr.Braces braces
        ? Initialisers.mapped(place, braces, this::stored)
        : converted(value, Types.of(place));
  }

  /** Converts the arguments of a call of a function or a block, or the value for a channel. */
  protected final Expr withArguments(Expr expr) {
    if (expr instanceof Expr.Invoke call
        && Types.of(call.block()).bare() instanceof Type.Closure block) {
      return new Expr.Invoke(
          call.block(), passed(call.arguments(), block.signature().parameters()), call.at());
    }
    if (!(expr instanceof Expr.Call call)) {
      return expr;
    }
    if (call.builtIn().sends()
        && call.arguments().size() == 2
        && Types.of(call.argument(0)).bare() instanceof Type.Channel channel) {
      return call.with(
          call.name(), List.of(call.argument(0), converted(call.argument(1), channel.element())));
    }
    List<Routine> callees = unit.callees(call);
    return callees.size() == 1
        ? call.with(call.name(), passed(call.arguments(), callees.get(0).parameters()))
        : call;
  }

  private List<Expr> passed(List<Expr> arguments, List<Variable> parameters) {
    return arguments.size() != parameters.size()
        ? arguments
        : IntStream.range(0, arguments.size())
            .mapToObj(i -> converted(arguments.get(i), parameters.get(i).type()))
            .toList();
  }
}
