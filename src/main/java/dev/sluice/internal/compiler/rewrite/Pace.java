package dev.sluice.internal.compiler.rewrite;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.analysis.BarrierPlaces;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How fast a loop's pragmas and attributes ask it to run.
 *
 * @param interval the cycles from one start of its body to the next
 * @param lanes the iterations that start at once
 */
public record Pace(long interval, long lanes) {
  private static final long ALL = Long.MAX_VALUE;

  /** A count that only the driver knows. With any count, a loop stays one. */
  private static final long MANY = ALL - 1;

  private static final Pattern HINT =
      Pattern.compile("(?i)#pragma\\s+(unroll|ii)\\b|\\b(opencl_unroll_hint|xcl_pipeline_loop)\\b");

  public static Pace of(Stmt.Loop loop) {
    long interval = 1;
    long lanes = 1;
    for (String hint : loop.hints()) {
      for (Matcher found = HINT.matcher(hint); found.find(); ) {
        String rest = hint.substring(found.end()).strip();
        String count = found.group(1) != null ? rest : inParentheses(rest);
        OptionalLong number = number(count, loop);
        if (found.group().contains("unroll")) {
          lanes = number.orElse(0) > 0 ? number.getAsLong() : count.isBlank() ? ALL : MANY;
        } else {
          interval = Math.max(1, number.orElse(1));
        }
      }
    }
    return new Pace(interval, lanes);
  }

  /**
   * Returns whether a loop is still one on a board, so that it takes cycles and work-items go
   * through it in step. The {@code do ... while (0)} of a macro is not.
   */
  public static boolean staysALoop(Stmt.Loop loop) {
    return !BarrierPlaces.runsOnce(loop) && !of(loop).isUnrolledWhole();
  }

  /** Returns what the parentheses at the start of a text hold, or nothing if there are none. */
  private static String inParentheses(String text) {
    int depth = 0;
    for (int i = 0; text.startsWith("(") && i < text.length(); i++) {
      depth += text.charAt(i) == '(' ? 1 : text.charAt(i) == ')' ? -1 : 0;
      if (depth == 0) {
        return text.substring(1, i);
      }
    }
    return "";
  }

  private static OptionalLong number(String text, Stmt.Loop loop) {
    try {
      return text.isBlank() ? OptionalLong.empty() : Constants.value(Quote.expr(loop.at(), text));
    } catch (BuildException e) {
      return OptionalLong.empty();
    }
  }

  public boolean isUnrolledWhole() {
    return lanes == ALL;
  }

  /**
   * Returns the cycles that so many iterations take. A loop that its lanes cover is none on a
   * board.
   */
  public long cycles(long iterations) {
    return lanes > 1 && iterations <= lanes ? 0 : (iterations + lanes - 1) / lanes * interval;
  }
}
