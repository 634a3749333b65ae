package dev.sluice.internal.lower;

import dev.sluice.internal.analysis.Uses;
import dev.sluice.internal.lang.Constants;
import dev.sluice.internal.lang.Expr;
import dev.sluice.internal.lang.Node;
import dev.sluice.internal.lang.Position;
import dev.sluice.internal.lang.Stmt;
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
  Stmt at(Position at) {
    return new Stmt.Evaluate(Generated.call(MARKER, List.of(Expr.number(code())), at));
  }

  static boolean isMarker(Node node) {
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
  static Map<String, String> macros() {
    return Stream.of(values())
        .collect(
            Collectors.toMap(
                reason -> "SLUICE_" + reason, reason -> String.valueOf(reason.code())));
  }
}
