package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.analysis.ChannelCall;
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
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Makes the statements that stand for one call of a helper, for {@link Lifting}. */
final class InlinedCall {
  private InlinedCall() {}

  /** Returns a copy of a helper in which a return sets a result, and jumps to a label. */
  static Routine returningTo(Routine callee, Expr result, String end) {
    return new Rewriter() {
      /** A return inside a block literal leaves only that. */
      private int openBlocks;

      @Override
      public Expr expr(Expr expr) {
        int opens = expr instanceof Expr.Closure ? 1 : 0;
        openBlocks += opens;
        Expr copied = expr.map(this);
        openBlocks -= opens;
        return copied;
      }

      @Override
      protected Variable declared(Variable variable) {
        return variable.copy(
            variable.type(),
            variable.kind() == Variable.Kind.PARAMETER ? Variable.Kind.AUTOMATIC : variable.kind());
      }

      @Override
      public Stmt stmt(Stmt original) {
        Stmt stmt = original.map(this);
        if (stmt instanceof Stmt.Return exit && openBlocks == 0) {
          Stmt give =
              exit.value() == null
                  ? Stmt.nothing()
                  : result.equals(Lifting.VOID)
                      ? new Stmt.Evaluate(exit.value())
                      : Quote.stmt(exit.at(), "$0 = $1;", result, exit.value());
          return Stmt.of(List.of(give, new Stmt.Goto(end, exit.at())));
        }
        return stmt instanceof Stmt.Label label
            ? new Stmt.Label(label.name() + "_" + end, label.at())
            : stmt instanceof Stmt.Goto jump
                ? new Stmt.Goto(jump.label() + "_" + end, jump.at())
                : stmt;
      }
    }.routine(callee);
  }

  /**
   * Returns the callee's statements after those that set its parameters. Channels and plain
   * addresses are put in directly.
   */
  static List<Stmt> bind(Routine callee, Expr.Call call, Lifting.Output out) {
    Set<Variable> modified = Uses.modified(callee.body());
    modified.addAll(Uses.escaping(callee.body()));
    Map<Variable, Expr> direct = new HashMap<>();
    List<Stmt> parts = new ArrayList<>();
    for (int i = 0; i < callee.parameters().size(); i++) {
      Variable parameter = callee.parameters().get(i);
      Expr argument = call.argument(i);
      boolean address =
          argument instanceof Expr.Unary unary
              ? unary.op() == Operator.ADDRESS && unary.operand() instanceof Expr.Ref
              : argument instanceof Expr.Ref && Types.of(argument).isArray();
      if (ChannelCall.isConduit(parameter.type())
          || (parameter.type().isSampler() && !Uses.acts(argument))
          || (parameter.type().bare() instanceof Type.Opaque
              && !parameter.type().isLongLong()
              && !modified.contains(parameter)
              && argument instanceof Expr.Ref)) {
        direct.put(parameter, withFixedIndexes(argument, out));
      } else if (!modified.contains(parameter)
          && address
          && Types.same(parameter.type().pointee(), Types.of(argument).pointee())
          && (!parameter.type().pointee().has("volatile")
              || Types.of(argument).pointee().has("volatile"))) {
        direct.put(parameter, argument);
      } else if (!modified.contains(parameter)
          && parameter.type().isIntegral()
          && Constants.value(argument).isPresent()) {
        direct.put(
            parameter, new Expr.Cast(parameter.type().unqualified(), argument, argument.at()));
      } else {
        parts.add(new Stmt.Declare(parameter, argument, call.at()));
      }
    }
    Stmt.Block body = Rewriter.substituting(direct).block(callee.body());
    parts.addAll(
        Rewriter.bottomUp(
                expr ->
                    expr instanceof Expr.Unary star && star.op() == Operator.DEREFERENCE
                        ? Lifting.pointee(star.operand())
                        : expr)
            .block(body)
            .statements());
    return parts;
  }

  private static Expr withFixedIndexes(Expr channel, Lifting.Output out) {
    if (!(channel instanceof Expr.Index index)) {
      return channel;
    }
    return new Expr.Index(
        withFixedIndexes(index.base(), out),
        Constants.value(index.index()).isPresent()
            ? index.index()
            : out.held("sluice_index", Type.Scalar.LONG, index.index()),
        index.at());
  }

  static Routine callee(Unit unit, Expr.Call call) {
    Routine callee =
        unit.callee(call)
            .orElseThrow(
                () ->
                    call.at()
                        .error(
                            "Sluice must inline '"
                                + call.name()
                                + "', but cannot tell which overload this call means",
                            "cast the arguments of all its calls to the parameters' types"));
    if (callee.parameters().size() != call.arguments().size()) {
      throw call.at()
          .error(
              "'%s' takes %s arguments, but got %s"
                  .formatted(call.name(), callee.parameters().size(), call.arguments().size()));
    }
    return callee;
  }
}
