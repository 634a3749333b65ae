package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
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
import dev.sluice.internal.compiler.rewrite.Updates;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Converts a floating-point number to a byte by way of a short. NVIDIA's compiler leaves 16 bits in
 * the byte if the number is too large, and drops the test of an index that it takes for a byte.
 *
 * <pre>
 * uchar bin = x;    =>    uchar bin = (uchar)(ushort)x;
 * </pre>
 */
public final class ByteConversions extends Rewriter {
  private final Unit unit;
  private Type result = Type.UNKNOWN;
  private boolean hasChanged;

  private ByteConversions(Unit unit) {
    this.unit = unit;
  }

  /** Returns the same unit if it has no such conversion. */
  public static Unit throughShorts(Unit unit) {
    ByteConversions pass = new ByteConversions(unit);
    Unit rewritten = pass.unit(unit);
    return pass.hasChanged ? rewritten : unit;
  }

  @Override
  public Routine routine(Routine routine) {
    result = routine.result();
    return super.routine(routine);
  }

  @Override
  public Stmt stmt(Stmt original) {
    Stmt stmt = original.map(this);
    if (stmt instanceof Stmt.Declare declare && declare.initial() != null) {
      return new Stmt.Declare(
          declare.variable(), stored(declare.variable().ref(), declare.initial()), declare.at());
    }
    return stmt instanceof Stmt.Return exit && exit.value() != null
        ? new Stmt.Return(fitted(exit.value(), result), exit.at())
        : stmt;
  }

  @Override
  public Expr expr(Expr original) {
    if (original instanceof Expr.Closure block) {
      Type outer = result;
      result = block.signature().result();
      Expr rewritten = block.map(this);
      result = outer;
      return rewritten;
    }
    Expr expr = original.map(this);
    if (expr instanceof Expr.Cast cast) {
      return new Expr.Cast(cast.type(), stored(cast, cast.operand()), cast.at());
    }
    if (expr instanceof Expr.Assign assign && isAtRisk(assign.value(), Types.of(assign.target()))) {
      return assign.op() == Operator.ASSIGN
          ? assigned(assign.target(), assign.value())
          : Updates.spelledOut(
              assign.target(),
              assign.value(),
              (place, value) ->
                  assigned(place, new Expr.Binary(assign.op(), place, value, assign.at())));
    }
    if (expr instanceof Expr.VectorOf vector) {
      List<Expr> parts = vector.parts().stream().map(part -> fitted(part, vector.type())).toList();
      return new Expr.VectorOf(vector.type(), parts, vector.at());
    }
    if (expr instanceof Expr.Invoke call
        && Types.of(call.block()).bare() instanceof Type.Closure block) {
      return new Expr.Invoke(
          call.block(), passed(call.arguments(), block.signature().parameters()), call.at());
    }
    return expr instanceof Expr.Call call ? withArguments(call) : expr;
  }

  private Expr assigned(Expr place, Expr value) {
    return new Expr.Assign(Operator.ASSIGN, place, stored(place, value), place.at());
  }

  private Expr withArguments(Expr.Call call) {
    List<Expr> arguments = new ArrayList<>(call.arguments());
    List<Routine> callees = unit.callees(call);
    if (callees.size() == 1) {
      arguments = passed(arguments, callees.get(0).parameters());
    } else if (call.builtIn().sends()
        && arguments.size() == 2
        && Types.of(arguments.get(0)).bare() instanceof Type.Channel channel) {
      arguments.set(1, fitted(arguments.get(1), channel.element()));
    }
    return call.with(call.name(), arguments);
  }

  private List<Expr> passed(List<Expr> arguments, List<Variable> parameters) {
    return arguments.size() != parameters.size()
        ? arguments
        : IntStream.range(0, arguments.size())
            .mapToObj(i -> fitted(arguments.get(i), parameters.get(i).type()))
            .toList();
  }

  private Expr stored(Expr place, Expr value) {
    return value instanceof Expr.Braces braces
        ? Initialisers.mapped(place, braces, this::stored)
        : fitted(value, Types.of(place));
  }

  private static boolean isAtRisk(Expr value, Type wanted) {
    return (wanted.scalar() == Type.Scalar.CHAR || wanted.scalar() == Type.Scalar.UCHAR)
        && Types.of(value).bare() instanceof Type.Scalar given
        && given.isFloating();
  }

  private Expr fitted(Expr value, Type wanted) {
    if (!isAtRisk(value, wanted) || !Uses.varies(value)) {
      return value;
    }
    hasChanged = true;
    Type wider = Type.Scalar.integer(2, wanted.scalar().isUnsigned());
    Type narrower = wanted.lanes() > 1 ? wanted.scalar() : wanted.unqualified();
    return new Expr.Cast(narrower, new Expr.Cast(wider, value, value.at()), value.at());
  }
}
