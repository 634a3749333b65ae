package dev.sluice.internal.compiler.transform.sweep;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.nest.Footprint;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.facts.nest.Steps;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.rewrite.Generated;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Makes sure that the order of a fused loop's steps cannot change what its buffers hold, and that a
 * step may do all its loads before its stores.
 */
final class Conflicts {
  private final Member driver;
  private final Steps steps;

  private final Recomputation code;

  Conflicts(Member driver, Steps steps, Recomputation code) {
    this.driver = driver;
    this.steps = steps;

    this.code = code;
  }

  /**
   * Takes the loads of a step and those of the finish. Throws an {@link Obstacle} if it is not
   * sure.
   */
  void check(List<Recomputation.Fetch> inStep, List<Recomputation.Fetch> inFinish) {
    List<Steps.Part> parts = steps.parts();
    for (Storage buffer : stores(parts.stream().map(Steps.Part::site).toList()).keySet()) {
      if (!isSafe(
              buffer,
              parts.stream().filter(part -> buffer.equals(part.site().effect().changed())).toList(),
              inStep)
          || inFinish.stream()
              .anyMatch(
                  load ->
                      reads(load, buffer) && !(isDrivers(load) && steps.isInFinish(load.site())))) {
        throw new Obstacle(
            buffer.at(), "two iterations may use the same element of '" + buffer.name() + "'");
      }
    }
    for (Map.Entry<Storage, List<Site>> stored : stores(steps.finish).entrySet()) {
      for (Recomputation.Fetch load : Generated.concat(inStep, inFinish)) {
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
        .filter(site -> site.effect() instanceof Effect.Store)
        .collect(
            Collectors.groupingBy(
                site -> ((Effect.Store) site.effect()).storage(),
                LinkedHashMap::new,
                Collectors.toList()));
  }

  private boolean isDrivers(Recomputation.Fetch load) {
    return load.member().equals(driver);
  }

  private boolean reads(Recomputation.Fetch load, Storage buffer) {
    return Effects.storages(List.of(load.site().effect())).stream()
        .anyMatch(used -> code.storage(load.member(), used).equals(buffer));
  }

  private boolean isSafe(Storage buffer, List<Steps.Part> stores, List<Recomputation.Fetch> loads) {
    Map<Steps.Part, Footprint.Touch> stored = new LinkedHashMap<>();
    for (Steps.Part part : stores) {
      Effect.Store store = (Effect.Store) part.site().effect();
      Recomputation.Instance now = code.at(driver, part.site().scope(), part.instance());
      Optional<Index> address = now.control(store.offset());
      if (address.isEmpty()) {
        return false;
      }
      stored.put(
          part,
          new Footprint.Touch(
              address.get(), store.extent(), part.when().and(now.mayHappen(part.site()))));
    }
    List<Footprint.Touch> touches = new ArrayList<>(stored.values());
    for (Recomputation.Fetch load : loads) {
      if (reads(load, buffer)) {
        if (load.place().isEmpty()) {
          return false;
        }
        Footprint.Touch touch =
            new Footprint.Touch(
                load.place().get(), ((Effect.Load) load.site().effect()).extent(), load.when());
        if (!stores.stream()
            .allMatch(
                store ->
                    touch.isApartFrom(requireNonNull(stored.get(store)))
                        || precedes(load, store))) {
          return false;
        }
        touches.add(touch);
      }
    }
    return Footprint.isDisjoint(touches, steps.count());
  }

  /** A feeder loads before it sends, and so before the driver reads. */
  private boolean precedes(Recomputation.Fetch load, Steps.Part store) {
    return isDrivers(load)
        ? Search.rulesOut(
            load.when()
                .and(store.instance().lessThan(store.site().before(load.site(), load.instance()))))
        : steps.readsFirst(Effect::isVisibleStore) && !steps.isUnrolled();
  }
}
