package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Inputs;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import dev.sluice.internal.compiler.facts.Work;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.NormalForm;
import dev.sluice.internal.compiler.ir.Port;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A stage, for one launch, as one loop whose iterations can run in any order. Each finds its place
 * in every channel from its number, and no two touch the same bytes of a buffer that the loop
 * writes. Whether its state can be computed again shows when it is translated. Immutable.
 */
public final class FlatLoop {
  /**
   * What happens at one port.
   *
   * @param box the iterations that make the loop's transfers
   * @param after the transfers that follow the loop
   */
  public record Traffic(
      IterationBox box, List<Effect.Transfer> transfers, List<Effect.Transfer> after) {
    /** Returns the elements that so many iterations move. */
    public long moved(long iterations) {
      return box.before(iterations) * transfers.size();
    }
  }

  public final NormalForm form;
  public final Inputs inputs;
  public final LoopNest nest;
  public final CarriedStates states;
  public final ReachingStores taps;
  public final Map<Port, Traffic> traffic = new LinkedHashMap<>();

  /** The buffers to which the loop stores. */
  public final Set<Storage> stored = new LinkedHashSet<>();

  private final Evolution evolution;

  /**
   * Throws an {@link Obstacle} if the stage is no such loop.
   *
   * @param endlessTrips the iterations for which an endless loop has input
   * @param reorders whether floating-point sums may change their order
   */
  public FlatLoop(NormalForm form, Inputs inputs, long endlessTrips, boolean reorders) {
    this.form = form;
    this.inputs = inputs;
    nest = new LoopNest(Work.possible(form, inputs), inputs, endlessTrips, form.kernel().at());
    states = new CarriedStates(nest, inputs, reorders);
    evolution = states.evolution();
    taps = new ReachingStores(nest, evolution);
    for (Effect effect : nest.before) {
      if (!(effect instanceof Effect.Load) && !(effect instanceof Effect.Fill)) {
        throw new Obstacle(form.kernel().at(), "it has more than loads before its loop");
      }
    }
    nest.steps.forEach(this::note);
    nest.after.forEach(this::noteAfter);
    stored.forEach(this::checkDisjoint);
  }

  private Optional<IterationBox> box(LoopNest.Step step) {
    return IterationBox.of(step, evolution, nest.total);
  }

  private void note(LoopNest.Step step) {
    if (step.effect() instanceof Effect.Transfer transfer) {
      IterationBox box =
          box(step)
              .orElseThrow(
                  () ->
                      new Obstacle(
                          transfer.at(),
                          "the guard of this call is no range of the loop's counters"));
      Traffic known =
          traffic.computeIfAbsent(
              transfer.port(), port -> new Traffic(box, new ArrayList<>(), new ArrayList<>()));
      if (!known.box.equals(box)) {
        throw new Obstacle(transfer.at(), "its calls on this channel have different guards");
      }
      known.transfers.add(transfer);
    } else if (step.effect() instanceof Effect.Store store && store.isVisibleStore()) {
      stored.add(store.storage());
    }
  }

  private void noteAfter(Effect effect) {
    if (effect instanceof Effect.Transfer write && write.port().writes() && write.guard().is(1)) {
      traffic
          .computeIfAbsent(
              write.port(),
              port ->
                  new Traffic(
                      new IterationBox(Map.of(), new Interval(0, -1)),
                      List.of(),
                      new ArrayList<>()))
          .after
          .add(write);
    } else if (!effect.isVisibleStore()
        && (!(effect instanceof Effect.Load load)
            || load.storage().isOwn()
            || nest.after.subList(0, nest.after.indexOf(load)).stream()
                .anyMatch(earlier -> load.storage().equals(earlier.changed())))) {
      throw new Obstacle(form.kernel().at(), "it has more than stores and writes after its loop");
    }
  }

  private void checkDisjoint(Storage buffer) {
    Obstacle obstacle =
        new Obstacle(
            buffer.at(), "two iterations may use the same element of '" + buffer.name() + "'");
    List<Footprint.Touch> touches = new ArrayList<>();
    List<Effect.Access> stores = new ArrayList<>();
    for (LoopNest.Step step : nest.steps) {
      if (step.effect() instanceof Effect.Access access && access.storage().equals(buffer)) {
        if (access instanceof Effect.Load && !stores.stream().allMatch(access::isApartFrom)) {
          throw obstacle;
        }
        if (access instanceof Effect.Store) {
          stores.add(access);
        }
        Optional<IterationBox> box = box(step);
        Map<LoopIndex, Interval> limits =
            new HashMap<>(box.map(IterationBox::sides).orElse(Map.of()));
        box.ifPresent(own -> limits.put(new LoopIndex(1, nest.total), own.range()));
        touches.add(
            new Footprint.Touch(
                evolution
                    .of(access.offset())
                    .or(() -> states.evolution(limits).of(access.offset()))
                    .orElseThrow(() -> obstacle),
                access.extent(),
                box));
      }
    }
    long all =
        Effects.all(
                Generated.concat(nest.before, List.of(nest.levels.get(0).loop())),
                Effect.Access.class)
            .stream()
            .filter(access -> access.storage().equals(buffer))
            .count();
    if (all > touches.size() || !Footprint.isDisjoint(touches, nest.total)) {
      throw obstacle;
    }
  }

  /** Returns an integer as a sum of indexes, if it is one. */
  public Optional<Linear<LoopIndex>> inIndexes(Value value) {
    return evolution.of(value);
  }

  /** Returns the elements that the whole stage moves on a port. */
  public long moved(Port port) {
    Traffic own = traffic.get(port);
    return own == null ? 0 : own.moved(nest.total) + own.after.size();
  }

  /**
   * Returns whether all that it does is to write to channels in its loop, so that their readers can
   * compute what they need.
   */
  public boolean onlySends() {
    return nest.after.isEmpty()
        && nest.steps.stream().noneMatch(step -> step.effect().isVisibleStore());
  }

  /**
   * The bytes of a buffer from one on.
   *
   * @param parameter the buffer's position among the kernel's parameters
   */
  public record Sent(int parameter, long offset) {}

  /**
   * Returns the bytes that it sends, if it does nothing else and sends them as they lie, as in
   * {@code write_channel_intel(c, x[i])}.
   */
  public Optional<Sent> verbatim() {
    return Verbatim.of(this);
  }

  /**
   * Returns whether an iteration reads all that it needs before it has an effect, so that nobody
   * can wait for a part of one.
   */
  public boolean readsFirst() {
    return nest.steps.stream()
        .map(LoopNest.Step::effect)
        .dropWhile(
            effect -> !(effect instanceof Effect.Transfer transfer && transfer.port().writes()))
        .noneMatch(
            effect -> effect instanceof Effect.Transfer transfer && !transfer.port().writes());
  }
}
