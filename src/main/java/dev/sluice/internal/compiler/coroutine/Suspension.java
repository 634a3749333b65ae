package dev.sluice.internal.compiler.coroutine;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Why resumable code has stopped. A state is a site's number times 16, plus the ordinal of its
 * reason.
 */
public enum Suspension {
  START,
  EMPTY,
  FULL,
  POLL,
  FUEL,
  ITERATION,
  BARRIER,
  GRID_BARRIER,
  RETRY,
  BAD_INDEX,
  ENDED;

  /**
   * Wraps a pipe call that a loop retries. Its second argument is true where zero means failure,
   * and its third where the call's own arguments have no effects.
   */
  public static final String RETRIED = "sluice_retried";

  private static final String MARKER = "sluice_suspend";

  /** A place where resumable code can stop. */
  public record Site(Suspension reason, Position at) {}

  /** Returns the number that stands for this reason on the device. */
  @SuppressWarnings("EnumOrdinal") // The shipped OpenCL C gets the same numbers through macros().
  public int code() {
    return ordinal();
  }

  @SuppressWarnings("EnumOrdinal")
  public static Suspension of(long state) {
    return values()[(int) (state & 15)];
  }

  /** Returns the statement that stands for a suspend point until {@link Resumable} has run. */
  public Stmt at(Position at) {
    return new Stmt.Evaluate(Generated.call(MARKER, List.of(Expr.number(code())), at));
  }

  public static boolean isMarker(Node node) {
    return node instanceof Stmt.Evaluate evaluate && Uses.calls(evaluate.expr(), MARKER::equals);
  }

  static Site site(Stmt marker) {
    return new Site(
        of(
            Constants.value(((Expr.Call) ((Stmt.Evaluate) marker).expr()).argument(0))
                .orElseThrow()),
        marker.at());
  }

  /** Returns the reasons as macros for the shipped OpenCL C. */
  public static Map<String, String> macros() {
    return Stream.of(values())
        .collect(
            Collectors.toMap(
                reason -> "SLUICE_" + reason, reason -> String.valueOf(reason.code())));
  }

  /** Returns whether a node is a call after which only the host can resume a kernel. */
  public static boolean needsHost(Node node) {
    return node.is(BuiltIn.GRID_BARRIER) || Uses.calls(node, RETRIED::equals);
  }
}
