package dev.sluice.generated;

import dev.sluice.generated.design.Code;
import dev.sluice.generated.design.Design;
import dev.sluice.generated.design.Draft;
import dev.sluice.generated.design.Launch;
import dev.sluice.generated.design.Settings;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Makes a failing program small: to one job, to few stages and launches, and then from its outer
 * statements inwards. Each try costs builds, so it simplifies many nodes at once and halves.
 */
final class Shrinker {
  private final Predicate<Design> fails;
  private int triesLeft;
  private Draft draft;
  private Map<Code, Code> replaced = new IdentityHashMap<>();

  private Shrinker(Draft draft, Predicate<Design> fails, int tries) {
    this.draft = draft;
    this.fails = fails;
    triesLeft = tries;
  }

  /**
   * Returns the smallest failing design that so many tries find.
   *
   * @param job the index of the failing job, or {@link Outcome#ANY_JOB}
   */
  static Design shrunk(Draft draft, int job, Predicate<Design> fails, int tries) {
    Shrinker shrinker = new Shrinker(draft, fails, tries);
    List<Draft.Part> suspects =
        job == Outcome.ANY_JOB ? draft.parts() : List.of(draft.parts().get(job));
    if (tries > 0 && (draft.parts().size() == 1 || shrinker.takeAny(suspects))) {
      shrinker.shrinkStages();
      shrinker.shrinkLaunches();
      shrinker.shrinkCode();
      shrinker.shrinkSettings();
    }
    return shrinker.draft.design(shrinker.replaced);
  }

  private Draft.Part part() {
    return draft.parts().get(0);
  }

  private boolean stillFails(Design design) {
    return triesLeft-- > 0 && fails.test(design);
  }

  private boolean takeAny(List<Draft.Part> candidates) {
    for (Draft.Part candidate : candidates) {
      if (stillFails(draft.with(candidate).design())) {
        draft = draft.with(candidate);
        return true;
      }
    }
    return false;
  }

  private void shrinkStages() {
    if (takeAny(part().narrower().get())) {
      shrinkStages();
    }
  }

  /** Only the last launches may go, as a channel is deep enough for what any earlier ones leave. */
  private void shrinkLaunches() {
    List<Launch> launches = part().job().launches();
    Launch last = launches.get(launches.size() - 1);
    List<List<Launch>> shorter = new ArrayList<>();
    if (launches.size() > 1) {
      shorter.add(launches.subList(0, launches.size() - 1));
    }
    if (last.times() > 1) {
      List<Launch> fewer = new ArrayList<>(launches);
      fewer.set(fewer.size() - 1, new Launch(last.calls(), last.times() - 1, last.together()));
      shorter.add(fewer);
    }
    if (takeAny(
        shorter.stream()
            .map(own -> new Draft.Part(part().code(), part().job().with(own), List::of))
            .toList())) {
      shrinkLaunches();
    }
  }

  /** This comes last, as the driver's optimiser would slow all other tries. */
  private void shrinkSettings() {
    List<UnaryOperator<Settings>> changes =
        List.of(
            now -> new Settings("", now.eagerChunks(), now.checked()),
            now -> new Settings(now.options(), false, now.checked()),
            now -> new Settings(now.options(), now.eagerChunks(), false));
    for (UnaryOperator<Settings> change : changes) {
      Draft plainer = new Draft(draft.pragmas(), change.apply(draft.settings()), draft.parts());
      if (!plainer.equals(draft) && fails.test(plainer.design(replaced))) {
        draft = plainer;
      }
    }
  }

  /** A second pass finds what has become needless through the first. */
  private void shrinkCode() {
    for (int pass = 0; pass < 2; pass++) {
      List<Code> level = part().code().choices();
      while (!level.isEmpty() && triesLeft > 0) {
        simplify(level.stream().filter(node -> !replaced.containsKey(node)).toList());
        level =
            level.stream()
                .flatMap(node -> replaced.getOrDefault(node, node).choices().stream())
                .distinct()
                .toList();
      }
    }
  }

  private void simplify(List<Code> nodes) {
    if (nodes.isEmpty() || triesLeft <= 0 || tryReplacing(nodes, 0)) {
      return;
    }
    if (nodes.size() > 1) {
      // Later code uses earlier code, which vanishes with its last use.
      simplify(nodes.subList(nodes.size() / 2, nodes.size()));
      simplify(nodes.subList(0, nodes.size() / 2));
    }
    for (int choice = 1; nodes.size() == 1 && choice < nodes.get(0).simpler().size(); choice++) {
      if (tryReplacing(nodes, choice)) {
        return;
      }
    }
  }

  private boolean tryReplacing(List<Code> nodes, int choice) {
    Map<Code, Code> more = new IdentityHashMap<>(replaced);
    nodes.forEach(node -> more.put(node, node.simpler().get(choice)));
    Design smaller = draft.design(more);
    boolean taken = smaller.source().equals(draft.design(replaced).source()) || stillFails(smaller);
    replaced = taken ? more : replaced;
    return taken;
  }
}
