package dev.sluice.internal.compiler.normal;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.ir.Slice;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes the normal forms of a unit's stages. Needs {@link DeepStack}. Thread-safe. */
public final class Normaliser {
  private final Unit unit;
  private final ChannelGraph channels;
  private final Dialect dialect;

  public Normaliser(Unit unit, ChannelGraph channels, Dialect dialect) {
    this.unit = unit;
    this.channels = channels;
    this.dialect = dialect;
  }

  /**
   * Throws an {@link Obstacle} if the kernel does something that the normal form cannot express.
   */
  public NormalForm of(Routine kernel, Shape shape, @Nullable Checking checking) {
    Set<Variables.Name> indexed = new HashSet<>();
    for (boolean spreadsCalls = false; ; ) {
      int known = indexed.size();
      Run run = new Run(unit, kernel, checking, channels, shape, dialect, indexed, spreadsCalls);
      try {
        List<Effect> effects = run.effects();
        if (indexed.size() == known) {
          List<Effect> live =
              Slice.visible(
                  Effect.rewrite(
                      effects, effect -> effect.guard().is(0) ? List.of() : List.of(effect)));
          return new NormalForm(
              kernel, shape, run.graph, Slice.visible(Moves.found(run.graph, live)));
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
