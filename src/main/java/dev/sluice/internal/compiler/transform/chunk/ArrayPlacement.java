package dev.sluice.internal.compiler.transform.chunk;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.transform.Window;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Moves a stage's arrays into frames, where they outlive a kernel. Their windows must have been
 * made to slide.
 *
 * <pre>
 * %v = load @a[%i]   =>   %v = load @states[$chunk * 512 + 128 + %i * 4]
 * </pre>
 */
public final class ArrayPlacement {
  private final Map<Window, Frame.At> homes;

  ArrayPlacement(Map<Window, Frame.At> homes) {
    this.homes = homes;
  }

  /** A kernel that still has arrays, and where those belong. */
  public record Unplaced(Kernel kernel, ArrayPlacement placement) {}

  public List<Effect> apply(List<Effect> effects) {
    Map<Storage, Window> windows =
        homes.keySet().stream().collect(Collectors.toMap(Window::buffer, window -> window));
    return Effects.rewrite(
        effects,
        effect -> {
          Window window =
              effect instanceof MemoryAccess access ? windows.get(access.storage()) : null;
          return List.of(
              window == null
                  ? effect
                  : ((MemoryAccess) effect)
                      .to(
                          requireNonNull(homes.get(window))
                              .cell(window, ((MemoryAccess) effect).offset())));
        });
  }
}
