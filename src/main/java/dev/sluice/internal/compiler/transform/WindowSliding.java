package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.ast.Type.Scalar.INT;
import static dev.sluice.internal.compiler.ast.Type.Scalar.LONG;
import static dev.sluice.internal.compiler.ast.Type.Scalar.UINT;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Operator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Turns moves and fills into loads and stores. A long shift register becomes a {@link Window}, so a
 * shift costs about as much as the cells that enter, and each tap stays at a constant distance from
 * one index.
 *
 * <pre>
 * move @a[0 to 99] from a distance of 1        if the window is at the end: copy it to the start
 * %v = load @a[7]                         =>   keep cell 99, and add 1 to the start
 *                                              %v = load @buffer[%start + 7]
 * </pre>
 */
public final class WindowSliding extends Copier {
  private final Map<Storage, Window> windows;

  /** Where windows start now, as far as the body that is being copied has asked. */
  private final Map<Window, Value> starts = new HashMap<>();

  private WindowSliding(Map<Storage, Window> windows) {
    super(new Builder());
    this.windows = windows;
  }

  public static List<Effect> apply(List<Effect> effects) {
    return apply(effects, Window.allOf(effects));
  }

  /** Takes windows that several kernels share. They cover all arrays that move or are filled. */
  public static List<Effect> apply(List<Effect> effects, Map<Storage, Window> windows) {
    return new WindowSliding(windows).copied(effects);
  }

  private Value start(Window window) {
    return window.slack() == 0
        ? Value.of(0)
        : starts.computeIfAbsent(
            window,
            key -> out.load(INT, window.start()).apply(Operator.AND, -window.grain()).as(LONG));
  }

  private static MemoryAccess.Place cell(Window window, Value index) {
    return new MemoryAccess.Place(window.buffer(), index, 1);
  }

  @Override
  protected void copy(Effect effect) {
    Window window =
        windows.get(effect instanceof MemoryAccess access ? access.storage() : effect.changed());
    if (window == null) {
      // A body may run again after a shift, and what it has loaded is not known outside.
      boolean changesStarts =
          !effect.body().isEmpty()
              || (effect.changed() != null
                  && windows.values().stream()
                      .anyMatch(own -> own.start().storage().equals(effect.changed())));
      if (changesStarts) {
        starts.clear();
      }
      super.copy(effect);
      if (changesStarts) {
        starts.clear();
      }
      return;
    }
    Value start = start(window);
    if (effect instanceof MemoryAccess access) {
      super.copy(access.to(cell(window, start.plus(access.offset()))));
    } else if (effect instanceof Effect.Fill fill) {
      instead(
          fill,
          () ->
              out.count(
                  Value.of(fill.from()),
                  Value.of(fill.to()),
                  i -> out.store(cell(window, start.plus(i)), value(fill.value()))));
    } else if (effect instanceof Effect.Move move && Window.slides(move)) {
      instead(move, () -> slide(move, window, start));
      starts.remove(window);
    } else {
      instead(effect, () -> shift((Effect.Move) effect, window, start));
    }
  }

  private void shift(Effect.Move move, Window window, Value start) {
    out.count(
        Value.of(0),
        Value.of(move.to() - move.from()),
        i -> {
          Value target =
              start.plus(
                  move.distance() > 0 ? i.plus(move.from()) : Value.of(move.to() - 1).minus(i));
          out.store(
              cell(window, target),
              out.load(move.array().cell(), cell(window, target.plus(move.distance()))));
        });
  }

  private void slide(Effect.Move move, Window window, Value start) {
    Type type = move.array().cell();
    Value home = Value.of(move.distance() > 0 ? 0 : window.slack());
    Value jumps = start.plus(move.distance()).as(UINT).apply(Operator.GREATER, window.slack());
    out.when(jumps, () -> jump(window, start, home));
    Value before = jumps.select(home, start);
    Map<Long, Value> kept = new LinkedHashMap<>();
    LongStream.concat(
            LongStream.range(0, move.from()), LongStream.range(move.to(), move.array().size()))
        .forEach(index -> kept.put(index, out.load(type, cell(window, before.plus(index)))));
    out.store(window.start(), before.plus(move.distance()).as(INT));
    kept.forEach(
        (index, held) -> out.store(cell(window, before.plus(move.distance() + index)), held));
  }

  /**
   * The serial form would price a counted loop as if each shift ran it, so this one counts in a
   * register.
   */
  private void jump(Window window, Value start, Value home) {
    Builder.Register step = out.register("step", Value.of(0));
    out.repeat(
        () -> {
          Value first = step.getAndAdd(1).times(Window.STEP);
          List<Value> cells =
              IntStream.range(0, Window.STEP)
                  .mapToObj(
                      k -> out.load(window.array().cell(), cell(window, start.plus(first).plus(k))))
                  .toList();
          IntStream.range(0, Window.STEP)
              .forEach(k -> out.store(cell(window, home.plus(first).plus(k)), cells.get(k)));
          return first.plus(Window.STEP).apply(Operator.LESS, window.array().size());
        });
  }
}
