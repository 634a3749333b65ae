package dev.sluice.internal.compiler.transform.fusion;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.Effort;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Replacement;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.facts.index.Term;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.facts.step.Footprint;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Makes sure that the order of a fused loop's steps cannot change what its buffers hold, and that a
 * step may do all its loads before its stores. Where the loop comes back to the same bytes, as in
 * each time step of a stencil, it cuts the steps into <em>phases</em> that run one after the other.
 */
final class Conflicts {
  /** So many phases are looked at one by one, where they do not repeat. */
  private static final long MOST_DIFFERENT_PHASES = 64;

  private static final long MOST_EFFORT = 1_000_000;

  /** What the steps touch of a buffer that they store to. */
  private record Uses(
      Map<Steps.Part, Footprint.Touch> stores, Map<Origins.Fetch, Footprint.Touch> loads) {
    List<Footprint.Touch> all() {
      return Stream.concat(stores.values().stream(), loads.values().stream()).toList();
    }
  }

  private final Member driver;
  private final Steps steps;

  private final Recomputation code;

  Conflicts(Member driver, Steps steps, Recomputation code) {
    this.driver = driver;
    this.steps = steps;

    this.code = code;
  }

  /**
   * Takes the loads of a step and those of the finish, and returns the steps of a phase. Throws an
   * {@link Obstacle} if it is not sure.
   */
  long phase(List<Origins.Fetch> inStep, List<Origins.Fetch> inFinish) {
    Map<Storage, Uses> revisited = new LinkedHashMap<>();
    for (Storage buffer : stores(steps.parts().stream().map(Steps.Part::site).toList()).keySet()) {
      if (inFinish.stream()
          .anyMatch(
              load -> reads(load, buffer) && !(isDrivers(load) && steps.isInFinish(load.site())))) {
        throw conflict(buffer);
      }
      Uses uses = uses(buffer, inStep);
      if (!isSafe(uses, 0, steps.count())) {
        revisited.put(buffer, uses);
      }
    }
    checkFinish(Generated.concat(inStep, inFinish));
    return revisited.isEmpty()
        ? steps.count()
        : Effort.orElse(MOST_EFFORT, () -> longestPhase(revisited.values()), Optional.<Long>empty())
            .orElseThrow(() -> conflict(revisited.keySet().iterator().next()));
  }

  private static Obstacle conflict(Storage buffer) {
    return new Obstacle(
        buffer.at(), "two iterations may use the same element of '" + buffer.name() + "'");
  }

  private void checkFinish(List<Origins.Fetch> loads) {
    for (Map.Entry<Storage, List<Site>> stored : stores(steps.finish).entrySet()) {
      for (Origins.Fetch load : loads) {
        if (reads(load, stored.getKey())
            && !(isDrivers(load) && load.site().order() < stored.getValue().get(0).order())) {
          throw new Obstacle(
              stored.getKey().at(),
              "it loads from '" + stored.getKey().name() + "' what it stores after its loop");
        }
      }
    }
  }

  private static Map<Storage, List<Site>> stores(List<Site> sites) {
    return sites.stream()
        .filter(site -> site.effect() instanceof MemoryAccess.Store)
        .collect(
            Collectors.groupingBy(
                site -> ((MemoryAccess.Store) site.effect()).storage(),
                LinkedHashMap::new,
                Collectors.toList()));
  }

  private boolean isDrivers(Origins.Fetch load) {
    return load.member().equals(driver);
  }

  private boolean reads(Origins.Fetch load, Storage buffer) {
    return Effects.storages(List.of(load.site().effect())).stream()
        .anyMatch(used -> code.storage(load.member(), used).equals(buffer));
  }

  /** Leaves out the loads that no store comes near. */
  private Uses uses(Storage buffer, List<Origins.Fetch> loads) {
    Uses uses = new Uses(new LinkedHashMap<>(), new LinkedHashMap<>());
    for (Steps.Part part : steps.parts()) {
      if (part.site().effect() instanceof MemoryAccess.Store store
          && store.storage().equals(buffer)) {
        Recomputation.Instance now = code.at(driver, part.site().scope(), part.instance());
        uses.stores.put(
            part,
            new Footprint.Touch(
                now.control(store.offset()).orElseThrow(() -> conflict(buffer)),
                store.extent(),
                part.when().and(now.mayHappen(part.site()))));
      }
    }
    for (Origins.Fetch load : loads) {
      if (reads(load, buffer)) {
        Footprint.Touch touch =
            new Footprint.Touch(
                load.place().orElseThrow(() -> conflict(buffer)),
                ((MemoryAccess.Load) load.site().effect()).extent(),
                load.when());
        if (uses.stores.values().stream().anyMatch(touch::mayMeet)) {
          uses.loads.put(load, touch);
        }
      }
    }
    return uses;
  }

  /** Returns what makes an index of so many steps from one on. */
  private Replacement during(long from, long count) {
    return new Replacement(
        Series.position(steps.count()), Series.position(count).index().plus(from));
  }

  /** Returns whether so many steps from one on can run side by side. */
  private boolean isSafe(Uses uses, long from, long count) {
    UnaryOperator<Index> within =
        count == steps.count() ? UnaryOperator.identity() : during(from, count);
    Map<Steps.Part, Footprint.Touch> stored = new LinkedHashMap<>();
    uses.stores.forEach((part, touch) -> stored.put(part, touch.map(within)));
    stored.values().removeIf(touch -> touch.when().is(0));
    List<Footprint.Touch> touches = new ArrayList<>(stored.values());
    for (Map.Entry<Origins.Fetch, Footprint.Touch> load : uses.loads.entrySet()) {
      Footprint.Touch touch = load.getValue().map(within);
      if (stored.values().stream().anyMatch(touch::mayMeet)) {
        if (!stored.entrySet().stream()
            .allMatch(
                store ->
                    touch.isApartFrom(store.getValue())
                        || precedes(load.getKey(), store.getKey()))) {
          return false;
        }
        touches.add(touch);
      }
    }
    return touches.isEmpty() || Footprint.isDisjoint(touches, count);
  }

  /** Tries the places at which a digit of an address changes. */
  private Optional<Long> longestPhase(Collection<Uses> buffers) {
    return buffers.stream()
        .flatMap(uses -> uses.stores.values().stream())
        .flatMap(touch -> Stream.of(touch.address(), touch.when()))
        .flatMap(index -> index.allTerms().stream())
        .flatMap(
            term ->
                term instanceof Term.Digit digit
                    ? Stream.of(digit.stride(), digit.stride() * digit.count())
                    : Stream.empty())
        .filter(phase -> phase > 1 && phase < steps.count() && !steps.isStrided())
        .distinct()
        .sorted(Comparator.reverseOrder())
        .filter(phase -> buffers.stream().allMatch(uses -> isSafeInPhases(uses, phase)))
        .findFirst();
  }

  /** A step loads again what its stages have loaded, so no earlier phase may have stored since. */
  private boolean isSafeInPhases(Uses uses, long phase) {
    long count = steps.count();
    long different =
        LongStream.of(1, 2)
            .filter(few -> few * phase < count && repeats(uses, few * phase))
            .findFirst()
            .orElse((count - 1) / phase + 1);
    return different <= MOST_DIFFERENT_PHASES
        && LongStream.range(0, different)
            .allMatch(each -> isSafe(uses, each * phase, Math.min(phase, count - each * phase)))
        && uses.loads.keySet().stream()
            .allMatch(
                new Demand(
                        driver, steps, Series.position(count).index().quotient(phase).times(phase))
                    ::leavesOut);
  }

  private boolean repeats(Uses uses, long period) {
    Replacement early = during(0, steps.count() - period);
    Replacement late = during(period, steps.count() - period);
    return uses.all().stream()
        .flatMap(touch -> Stream.of(touch.address(), touch.when()))
        .allMatch(index -> Search.rulesOut(early.apply(index).equalTo(late.apply(index)).not()));
  }

  /** A feeder loads before it sends, and so before the driver reads. */
  private boolean precedes(Origins.Fetch load, Steps.Part store) {
    return isDrivers(load)
        ? Search.rulesOut(
            load.when()
                .and(store.instance().lessThan(store.site().before(load.site(), load.instance()))))
        : steps.readsFirst(Effect::isVisibleStore) && !steps.isUnrolled();
  }
}
