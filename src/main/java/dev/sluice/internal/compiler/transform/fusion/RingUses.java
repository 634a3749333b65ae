package dev.sluice.internal.compiler.transform.fusion;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.CompiledIndex;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.nest.Traffic;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.List;
import java.util.stream.Stream;

/** Works out how the steps of a fused loop use its rings. */
final class RingUses {
  private static final long BYTES_OF_ANY_DEVICE = 64 << 20;
  private static final long MOST_BYTES = 512 << 20;

  /** A ring must hold what one step moves, and what later steps read again. */
  private final long mostBytes;

  private final Fusion.Plan plan;
  private final Steps steps;
  private final List<Origins.Receipt> inStep;
  private final List<Origins.Receipt> inFinish;

  RingUses(
      Fusion.Plan plan,
      List<Origins.Receipt> inStep,
      List<Origins.Receipt> inFinish,
      DeviceModel device) {
    mostBytes = Math.max(BYTES_OF_ANY_DEVICE, Math.min(MOST_BYTES, device.scratchBytes() / 16));
    this.plan = plan;
    this.inStep = inStep;
    this.inFinish = inFinish;
    steps = plan.steps();
  }

  /** A layer only looks at channels, and it is the last kernel that takes their elements. */
  Sweep.Ring of(Member.End end) {
    int stage = end.member().stage();
    Port port = end.port();
    Layer layer =
        Stream.concat(plan.kept().stream(), Stream.ofNullable(plan.layer()))
            .filter(own -> own.name().equals(port.channel()))
            .findFirst()
            .orElse(null);
    Traffic traffic = layer == null ? end.member().loop().traffic(port) : null;
    Position at =
        traffic == null
            ? Position.GENERATED
            : ((Effect.Transfer) traffic.sites.get(0).effect()).at();
    long total = traffic == null ? requireNonNull(layer).scope().total : traffic.total();
    boolean takes = layer == null && plan.layer() == null;
    if (!takes
        && !port.writes()
        && Stream.concat(inStep.stream(), inFinish.stream())
            .noneMatch(own -> own.end().equals(end))) {
      return new Sweep.Ring(stage, port, at, done -> 0, 0, 0, false);
    }
    if (port.writes() && steps.isStrided()) {
      return new Sweep.Ring(
          stage,
          port,
          at,
          done -> done >= steps.count() + (takes && !steps.finish.isEmpty() ? 1 : 0) ? total : 0,
          total,
          0,
          false);
    }
    if (steps.isStrided()
        || !end.member().equals(plan.driver())
        || (layer != null && !layer.scope().equals(steps.scope))) {
      return new Sweep.Ring(stage, port, at, done -> done > 0 ? total : 0, total, total, false);
    }
    Series moved = layer == null ? steps.moved(port) : steps.passed();
    long count = steps.count();
    Index step = Series.position(count).index();
    long most =
        most(moved.at(step.plus(1)).minus(moved.at(step)), Index.ONE) + total - moved.at(count);
    long history =
        Math.max(
            history(end, inStep, moved.at(step)),
            history(end, inFinish, Index.of(moved.at(count))));
    if (takes && most + history > mostBytes / port.bytes()) {
      throw new Obstacle(at, "one of its results needs too many elements of this channel at once");
    }
    long last = takes ? count : count - 1;
    CompiledIndex quick = new CompiledIndex(moved.value());
    return new Sweep.Ring(
        stage,
        port,
        at,
        done -> done > last ? total : quick.applyAsLong(done),
        most,
        history,
        true);
  }

  private static long history(Member.End end, List<Origins.Receipt> receipts, Index movedBefore) {
    return receipts.stream()
        .filter(receipt -> receipt.end().equals(end))
        .distinct()
        .mapToLong(receipt -> most(movedBefore.minus(receipt.position()), receipt.when()))
        .reduce(0, Math::max);
  }

  private static long most(Index index, Index when) {
    try {
      return index.isConstant() ? index.constant() : Search.most(index, when).orElse(0);
    } catch (ArithmeticException e) {
      return index.most();
    }
  }
}
