package dev.sluice.internal.compiler.facts.index;

import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds out whether an index is a sum of digits of its roots, however it is written. */
public final class DigitSums {
  private static final int MOST_DIGITS = 16;
  private static final long MOST_EFFORT = 100_000;

  private DigitSums() {}

  /** Returns whether it is written so. */
  public static boolean isPlain(Index index) {
    return index.factors().keySet().stream()
        .allMatch(
            term ->
                term instanceof Term.Root
                    || (term instanceof Term.Digit digit
                        && digit.of().onlyTerm() instanceof Term.Root root
                        && digit.of().equals(root.index())));
  }

  /** Returns an index as such a sum if it is one, and else as it is. */
  public static Index of(Index index) {
    return isPlain(index) ? index : Effort.orElse(MOST_EFFORT, () -> found(index), index);
  }

  private static Index found(Index index) {
    List<Term.Root> roots = index.roots();
    long first = index.at(0);
    Index sum = Index.of(first);
    for (Term.Root root : roots) {
      Index alone =
          new Replacement(
                  roots.stream()
                      .filter(other -> !other.equals(root))
                      .collect(Collectors.toMap(other -> other, other -> Index.ZERO)))
              .apply(index);
      Index fitted = fitted(alone.plus(-first), root);
      if (fitted == null) {
        return index;
      }
      sum = sum.plus(fitted);
    }
    return roots.size() == 1 || Search.isNever(sum.equalTo(index).not()) ? sum : index;
  }

  /** A sum of low digits is first wrong where the next digit starts. */
  private static @Nullable Index fitted(Index index, Term.Root root) {
    Index position = root.index();
    Index guess = Index.ZERO;
    for (long stride = 1, digits = 0; digits <= MOST_DIGITS && !isPlain(index); digits++) {
      OptionalLong wrong = Search.least(position, guess.equalTo(index).not());
      if (wrong.isEmpty() || wrong.getAsLong() % stride != 0) {
        return wrong.isEmpty() ? guess : null;
      }
      stride = wrong.getAsLong();
      guess =
          guess
              .with(root, position.remainder(stride))
              .plus(position.quotient(stride).times(index.at(stride)));
    }
    return isPlain(index) ? index : null;
  }
}
