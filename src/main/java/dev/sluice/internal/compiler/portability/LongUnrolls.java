package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.rewrite.Pace;
import java.util.List;

/**
 * Drops the hints that ask for very many copies of a loop's body. An FPGA needs them to make a
 * shift register. Any other driver takes minutes over them, and has no registers for the cells.
 *
 * <pre>
 * #pragma unroll
 * for (int k = 0; k &lt; 4096; k++) a[k] = a[k + 1];    =>    for (int k = 0; k &lt; 4096; k++) a[k] = a[k + 1];
 * </pre>
 */
public final class LongUnrolls extends Rewriter {
  /** No GPU has more registers for a work-item. */
  private static final long MOST_OF_A_LOOP = 256;

  /** The tiles of a matrix product on a GPU have fewer, and are slow without their hints. */
  private static final long MOST_OF_A_NEST = 16_384;

  private LongUnrolls() {}

  public static boolean areIn(Unit unit) {
    return unit.routines().stream()
        .anyMatch(routine -> routine.body().contains(LongUnrolls::isLong));
  }

  public static Unit rolled(Unit unit) {
    return new LongUnrolls().unit(unit);
  }

  @Override
  public Stmt stmt(Stmt original) {
    Stmt stmt = original.map(this);
    return stmt instanceof Stmt.Loop loop && isLong(loop) ? loop.withHints(List.of()) : stmt;
  }

  private static boolean isLong(Node node) {
    return node instanceof Stmt.Loop loop
        && lanes(loop) > 1
        && (lanes(loop) > MOST_OF_A_LOOP || copies(loop) > MOST_OF_A_NEST);
  }

  private static long lanes(Stmt.Loop loop) {
    long asked = Pace.of(loop).lanes();
    return asked == 1
        ? 1
        : Math.min(
            asked, CountedLoop.of(loop).map(counted -> counted.trips().orElse(1)).orElse(1L));
  }

  /** Returns how many copies of its innermost body a loop asks for, if that is not far too many. */
  private static long copies(Stmt.Loop loop) {
    long[] inner = {1};
    loop.body()
        .descend(
            node -> {
              if (node instanceof Stmt.Loop own) {
                inner[0] = Math.max(inner[0], copies(own));
              }
              return !(node instanceof Stmt.Loop);
            });
    return Math.min(lanes(loop), 2 * MOST_OF_A_NEST) * Math.min(inner[0], 2 * MOST_OF_A_NEST);
  }
}
