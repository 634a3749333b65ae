package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.facts.Slice;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.syntax.DeepStack;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Makes the normal forms of a unit's kernels. Needs {@link DeepStack}. Thread-safe. */
public final class Normaliser {
  private final Unit unit;
  private final ChannelGraph channels;
  private final DeviceModel device;
  private final boolean marksAccesses;

  /**
   * With {@code marksAccesses}, each access that may be out of bounds gets an {@link Effect.Check}.
   */
  public Normaliser(Unit unit, ChannelGraph channels, DeviceModel device, boolean marksAccesses) {
    this.unit = unit;
    this.channels = channels;
    this.device = device;
    this.marksAccesses = marksAccesses;
  }

  /**
   * Throws an {@link Obstacle} if the kernel does something that the normal form cannot express.
   */
  public NormalForm of(Routine kernel, Shape shape) {
    Set<Variables.Name> indexed = new HashSet<>();
    for (boolean spreadsCalls = false; ; ) {
      int known = indexed.size();
      SymbolicRun run =
          new SymbolicRun(
              unit, kernel, marksAccesses, channels, shape, device, indexed, spreadsCalls);
      try {
        List<Effect> effects = run.effects();
        if (indexed.size() == known) {
          return new NormalForm(
              kernel, shape, Slice.visible(Copier.copy(Slice.visible(effects), value -> null)));
        }
      } catch (Statements.VaryingChannel e) {
        if (indexed.size() == known && spreadsCalls) {
          throw new Obstacle(e.at, "it chooses among many channels while it runs");
        }
        spreadsCalls |= indexed.size() == known;
      } catch (Obstacle e) {
        if (indexed.size() == known) {
          throw e;
        }
      }
    }
  }
}
