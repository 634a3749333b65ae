package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;

import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * How one of a stage's arrays lies in memory. A shift register is a window that slides over a
 * longer buffer, and jumps back when it reaches the end.
 *
 * @param grain the neighbouring cells that stay together where the arrays of several work-items are
 *     interleaved. The window starts at a multiple of it
 * @param slack the cells over which it slides, or 0
 * @param backward whether it slides towards the buffer's start
 */
public record Window(Storage.Array array, int grain, long slack, boolean backward) {
  /** A shift may leave so many cells in place, each of which a slide must copy. */
  private static final int MOST_KEPT = 64;

  private static final int GRAIN_BYTES = 16;

  /** Windows are copied in steps of so many cells. */
  static final int STEP = 16;

  /** Returns the windows of all arrays that some effects use. */
  public static Map<Storage, Window> allOf(List<Effect> effects) {
    Map<Storage, Window> windows = new LinkedHashMap<>();
    Effects.all(effects).stream()
        .filter(
            effect ->
                effect instanceof MemoryAccess access
                    ? access.storage().isOwn()
                    : effect.changed() instanceof Storage.Array)
        .collect(
            Collectors.groupingBy(
                effect -> Effects.arrays(List.of(effect)).get(0),
                LinkedHashMap::new,
                Collectors.toList()))
        .forEach((array, users) -> windows.put(array, of(array, users)));
    return windows;
  }

  private static Window of(Storage.Array array, List<Effect> users) {
    long grain =
        array.cell() == BOOL || array.cell().lanes() > 1
            ? 1
            : Math.min(GRAIN_BYTES / Storage.bytes(array.cell()), Long.lowestOneBit(array.size()));
    List<Long> distances = new ArrayList<>();
    for (Effect effect : users) {
      if (effect instanceof Effect.Move move && slides(move)) {
        distances.add(move.distance());
        grain = Math.min(grain, Long.lowestOneBit(move.distance()));
      } else if (effect instanceof MemoryAccess access) {
        grain = Math.min(grain, 1L << Math.min(4, access.offset().base().trailingZeros));
      }
    }
    return new Window(
        array,
        (int) grain,
        distances.isEmpty() ? 0 : Layout.roundUp(2 * array.size(), STEP) + STEP,
        distances.stream().anyMatch(distance -> distance < 0));
  }

  static boolean slides(Effect.Move move) {
    long kept = move.array().size() - (move.to() - move.from());
    return kept <= MOST_KEPT && kept < move.array().size() / 2;
  }

  /** Returns the array over which it slides, or its own if it stands still. */
  public Storage.Array buffer() {
    return slack == 0
        ? array
        : new Storage.Array(
            array.variable(),
            array.part() + "#buffer",
            array.cell(),
            Layout.roundUp(array.size(), STEP) + slack);
  }

  public long bytes() {
    return buffer().size() * Storage.bytes(array.cell());
  }

  /** Returns the register that says where it starts, if it slides. */
  public MemoryAccess.Place start() {
    return new MemoryAccess.Place(
        new Storage.Array(array.variable(), array.part() + "#start", INT, 1), Value.of(0), 1);
  }

  /** Returns the start from which it can slide furthest. */
  public long home() {
    return backward ? slack : 0;
  }
}
