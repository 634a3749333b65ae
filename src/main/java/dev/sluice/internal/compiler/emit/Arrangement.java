package dev.sluice.internal.compiler.emit;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.List;

/**
 * How one of a stage's own arrays lies in memory.
 *
 * <p>A shift register is a window that slides over a longer buffer, and jumps back when it reaches
 * the end. So a shift costs about as much as the cells that enter, and each tap stays at a constant
 * distance from one pointer.
 *
 * <p>On a GPU, the arrays of neighbouring work-items are interleaved, a grain of cells at a time.
 *
 * @param slack the cells over which it slides, or 0
 * @param backward whether it slides towards the buffer's start
 */
public record Arrangement(Storage storage, int grain, long slack, boolean backward) {
  /** A shift may leave so many cells in place, each of which a slide must copy. */
  private static final int MOST_KEPT = 64;

  /** Windows are copied in steps of so many cells. */
  static final int STEP = 16;

  public static Arrangement of(Storage storage, List<Effect> effects) {
    long grain =
        storage.cell() == Type.Scalar.BOOL || storage.cell().lanes() > 1
            ? 1
            : 16 / Storage.bytes(storage.cell());
    grain = Math.min(grain, Long.lowestOneBit(storage.size()));
    List<Long> distances = new ArrayList<>();
    for (Effect effect : Effect.all(effects, Effect.class)) {
      if (effect instanceof Effect.Move move && move.storage().equals(storage) && slides(move)) {
        distances.add(move.distance());
        grain = Math.min(grain, Long.lowestOneBit(move.distance()));
      } else if (effect instanceof Effect.Access access && access.storage().equals(storage)) {
        Value base = access.offset().base();
        grain = base == null ? grain : Math.min(grain, 1L << Math.min(4, base.trailingZeros()));
      }
    }
    return new Arrangement(
        storage,
        (int) grain,
        distances.isEmpty() ? 0 : Layout.roundUp(2 * storage.size(), STEP) + STEP,
        distances.stream().anyMatch(distance -> distance < 0));
  }

  static boolean slides(Effect.Move move) {
    long kept = move.storage().size() - (move.to() - move.from());
    return kept <= MOST_KEPT && kept < move.storage().size() / 2;
  }

  /** Returns the cells of the window, rounded up to whole steps. */
  public long window() {
    return Layout.roundUp(storage.size(), STEP);
  }

  public long bytes() {
    return (window() + slack) * Storage.bytes(storage.cell());
  }

  /** Returns the name of the variable that says where the window starts. */
  public String start() {
    return storage.name() + "_start";
  }

  /** Returns the start from which it can slide furthest. */
  public long home() {
    return backward ? slack : 0;
  }

  /** Returns the index of a cell among those of so many interleaved work-items. */
  public String index(String cell, int lanes) {
    return lanes == 1
        ? cell
        : grain == 1
            ? "(" + cell + ") * " + lanes
            : "(("
                + cell
                + ") & -"
                + grain
                + ") * "
                + lanes
                + " + (("
                + cell
                + ") & "
                + (grain - 1)
                + ")";
  }
}
