package dev.sluice.internal.compiler.parallel;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.CheckTable;
import dev.sluice.internal.compiler.ir.Inputs;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Shape;
import dev.sluice.internal.compiler.loop.Proof;
import dev.sluice.internal.compiler.normal.Checking;
import dev.sluice.internal.compiler.normal.Dialect;
import dev.sluice.internal.compiler.normal.Normaliser;
import dev.sluice.internal.compiler.source.Position;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the accesses that launches of a checked program must test, and keeps the latest answers.
 * Thread-safe.
 */
public final class Doubts {
  private static final Logger LOG = LoggerFactory.getLogger(Doubts.class);
  private static final int MOST_KEPT = 4096;

  public final CheckTable table;
  public final Unit unit;
  private final Normaliser normaliser;
  private final Map<List<Object>, NormalForm> forms = new ConcurrentHashMap<>();
  private final Map<List<Object>, Set<Position>> answers = new ConcurrentHashMap<>();

  /** Takes one program twice: with its checks, and without. */
  public Doubts(CheckTable table, Unit checked, Unit plain, Dialect dialect) {
    this.table = table;
    unit = BoundsChecks.withParametersOf(checked, plain);
    normaliser = new Normaliser(unit, new ChannelGraph(unit), dialect);
  }

  /** Throws an {@link Obstacle} if the kernel has no normal form. Needs a deep stack. */
  public Set<Position> of(String name, Shape shape, Inputs inputs) {
    Routine kernel = unit.routine(name).orElseThrow();
    if (kernel.parameters().stream()
        .noneMatch(parameter -> parameter.name().equals(BoundsChecks.RECORDS))) {
      return Set.of();
    }
    if (answers.size() > MOST_KEPT) {
      answers.clear();
    }
    NormalForm form =
        forms.computeIfAbsent(
            List.of(name, shape), key -> normaliser.of(kernel, shape, new Checking(table, null)));
    return answers.computeIfAbsent(
        List.of(name, shape, inputs),
        key -> {
          synchronized (form.graph()) {
            Set<Position> places = Proof.doubts(form, inputs);
            LOG.debug("'{}' must test its accesses at {}", name, places);
            return places;
          }
        });
  }
}
