package dev.sluice.model;

import dev.sluice.error.DependencyException;
import dev.sluice.error.SluiceException;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How a command or a wait must end. Where several things go wrong, any of them may be told.
 *
 * @param own the reasons for which its parts fail by themselves
 * @param inherited the first causes of the spoiled inputs of its parts
 * @param possible the reasons for which a part fails if it starts before another is refused
 */
record Verdict(Set<Cause> own, Set<Cause> inherited, Set<Cause> possible) {
  static final Verdict GOOD = new Verdict(Set.of(), Set.of(), Set.of());

  static Verdict failing(Cause cause) {
    return new Verdict(Set.of(cause), Set.of(), Set.of());
  }

  static Verdict inheriting(Set<Cause> causes) {
    return new Verdict(Set.of(), causes, Set.of());
  }

  static Set<Cause> union(Set<Cause> a, Set<Cause> b) {
    return a.containsAll(b) ? a : Stream.concat(a.stream(), b.stream()).collect(Collectors.toSet());
  }

  Verdict and(Verdict other) {
    return new Verdict(
        union(own, other.own), union(inherited, other.inherited), union(possible, other.possible));
  }

  /** Returns it with one more reason that may be told, if it fails anyway. */
  Verdict orElse(Cause cause) {
    return isGood() ? this : and(new Verdict(Set.of(), Set.of(), Set.of(cause)));
  }

  Set<Cause> causes() {
    return union(union(own, inherited), possible);
  }

  boolean isGood() {
    return own.isEmpty() && inherited.isEmpty();
  }

  /** Runs a wait, and throws a difference unless it ends as it must. */
  void judge(Runnable wait) {
    try {
      wait.run();
    } catch (SluiceException e) {
      if (!admits(e)) {
        throw new Difference(
            name(e) + " in the place of " + this,
            e.getMessage() + "\nThe model's causes are " + causes(),
            e);
      }
      return;
    }
    if (!isGood()) {
      throw new Difference(
          "no exception in the place of " + this, "it must be caused by " + causes(), null);
    }
  }

  /** Runs a read, whose result must be these values if it ends well. */
  void judge(int[] expected, Supplier<int[]> read) {
    judge(
        () -> {
          int[] actual = read.get();
          if (isGood()) {
            Difference.requireEqual(expected, actual);
          }
        });
  }

  private boolean admits(SluiceException thrown) {
    if (possible.stream().anyMatch(cause -> cause.explains(thrown))) {
      return true;
    }
    return own.isEmpty()
        ? thrown instanceof DependencyException
            && causes().stream().anyMatch(cause -> cause.explains(thrown.getCause()))
        : own.stream().anyMatch(cause -> cause.explains(thrown));
  }

  private static String name(Throwable thrown) {
    return thrown.getClass().getSimpleName();
  }

  @Override
  public String toString() {
    return isGood() ? "success" : own.isEmpty() ? "an inherited failure" : "a failure of its own";
  }
}
