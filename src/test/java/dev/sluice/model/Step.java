package dev.sluice.model;

import dev.sluice.Command;
import dev.sluice.Sluice;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A real command, and what it must do to the model.
 *
 * @param effect runs it on the model
 * @param failing does to the model what a failure of the whole command does
 * @param isAtomic whether a cancel that succeeds stops all of it, as it does not for a sequence
 */
record Step(
    String text,
    Command command,
    Supplier<Verdict> effect,
    Consumer<Set<Cause>> failing,
    boolean isAtomic) {
  /**
   * Returns a command that fails as a whole.
   *
   * @param inputs says how it must end, as far as that is known before it runs
   * @param run changes the model if its inputs are good, and says how it ends
   */
  static Step of(
      String text,
      Command command,
      Supplier<Verdict> inputs,
      Supplier<Verdict> run,
      Consumer<Set<Cause>> failing) {
    Supplier<Verdict> effect =
        () -> {
          Verdict verdict = inputs.get();
          verdict = verdict.isGood() ? run.get() : verdict;
          if (!verdict.isGood()) {
            failing.accept(verdict.causes());
          }
          return verdict;
        };
    // A cancel may come when one kernel of a pipeline has already failed for its inputs.
    return new Step(
        text,
        command,
        effect,
        causes -> failing.accept(Verdict.union(causes, inputs.get().causes())),
        true);
  }

  /** Returns a run that ends well. */
  static Supplier<Verdict> doing(Runnable change) {
    return () -> {
      change.run();
      return Verdict.GOOD;
    };
  }

  static Step sequence(Sluice cl, List<Step> steps) {
    return new Step(
        steps.stream().map(Step::text).collect(Collectors.joining("; ", "{", "}")),
        cl.sequence(steps.stream().map(Step::command).toList()),
        () -> {
          Verdict all = Verdict.GOOD;
          for (Step step : steps) {
            all = all.and(step.effect.get());
          }
          return all;
        },
        causes -> steps.forEach(step -> step.failing.accept(causes)),
        false);
  }

  Step inParts() {
    return new Step(text, command, effect, failing, false);
  }

  Step repeat(int rounds) {
    return new Step(
        rounds + "*" + text,
        command.repeat(rounds),
        () -> loop(rounds, null, new long[1]),
        failing,
        true);
  }

  /** The model's number of rounds goes into {@code counted}. */
  Step repeatUntil(Cells flag, int most, long[] counted) {
    return new Step(
        "until " + flag + " " + most + "*" + text,
        command.repeatUntil(flag.real, most),
        () -> loop(most, flag, counted),
        failing,
        true);
  }

  private Verdict loop(int most, @Nullable Cells flag, long[] counted) {
    Verdict all = Verdict.GOOD;
    for (counted[0] = 0; counted[0] < most; ) {
      all = all.and(effect.get());
      counted[0]++;
      if (flag != null && (!flag.reading().isGood() || flag.values()[0] != 0)) {
        return all.and(flag.reading());
      }
    }
    return all;
  }
}
