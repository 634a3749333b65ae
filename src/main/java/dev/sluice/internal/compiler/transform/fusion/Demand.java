package dev.sluice.internal.compiler.transform.fusion;

import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.nest.Site;
import dev.sluice.internal.compiler.facts.step.Steps;
import dev.sluice.internal.compiler.ir.Port;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * How far the stages of a fused loop must have got for its driver to have done some steps.
 *
 * <p>A feeder that runs only when its reader waits for it is a schedule that every depth allows. In
 * it, a load that those steps do not demand comes after all their stores. So if the design has no
 * race, such a load sees those stores in every schedule.
 */
final class Demand {
  private final Map<Member, Function<Site, Index>> done = new HashMap<>();

  /** A feeder with two readers may be held back by one, and so force the other to run early. */
  private final boolean isTree;

  Demand(Member driver, Steps steps, Index count) {
    Index passed = steps.passed().at(count);
    isTree =
        driver.withFeeders().stream()
            .filter(member -> !member.equals(driver))
            .allMatch(
                member ->
                    member.loop().traffic.keySet().stream().filter(Port::writes).count() == 1);
    follow(driver, site -> steps.done(site, passed));
  }

  private void follow(Member member, Function<Site, Index> instances) {
    done.put(member, instances);
    if (isTree) {
      member
          .feeds()
          .forEach(
              (port, feed) ->
                  follow(
                      feed.member(),
                      site ->
                          feed.member()
                              .loop()
                              .traffic(feed.port())
                              .doneToMove(member.loop().traffic(port).moved(instances), site)));
    }
  }

  /** Returns whether a load is sure to be none that those steps demand. */
  boolean leavesOut(Origins.Fetch load) {
    Function<Site, Index> instances = done.get(load.member());
    return instances != null
        && Search.isNever(load.when().and(load.instance().lessThan(instances.apply(load.site()))));
  }
}
