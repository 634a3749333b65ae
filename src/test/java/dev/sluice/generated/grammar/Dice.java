package dev.sluice.generated.grammar;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** The random choices of one program, with the features that are on, and its supply of names. */
public final class Dice {
  private static final Set<Feature> IN_EXPRESSIONS =
      EnumSet.of(
          Feature.VECTORS,
          Feature.STRUCTS,
          Feature.UNIONS,
          Feature.ARRAYS,
          Feature.LAYOUTS,
          Feature.DESIGNATORS,
          Feature.BUILT_INS,
          Feature.SIZEOF,
          Feature.POINTERS,
          Feature.FUNCTIONS,
          Feature.OVERLOADS,
          Feature.TABLES);
  private static final Set<Feature> IN_CONTROL =
      EnumSet.of(
          Feature.INNER_LOOPS,
          Feature.GOTO,
          Feature.ODD_LOOPS,
          Feature.ODD_INDEXES,
          Feature.DATA_DEPENDENCE,
          Feature.ALIASES,
          Feature.CHANNEL_ARRAYS,
          Feature.POLLS);

  /** Whether the program is built so that a constant such as 0.1 is a float. */
  public boolean singlePrecisionConstants;

  private final Random random;
  private final Set<Feature> features = EnumSet.noneOf(Feature.class);
  private final Set<Feature> chosen = EnumSet.noneOf(Feature.class);
  private int names;

  public Dice(long seed) {
    // The first numbers of Random are nearly the same for neighbouring seeds.
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  /** Chooses the features anew. */
  public void chooseFeatures(Set<Feature> forbidden) {
    int percent = oneOf(35, 50, 65, 80);
    chosen.clear();
    for (Feature feature : Feature.values()) {
      if (chance(percent) && !forbidden.contains(feature)) {
        chosen.add(feature);
      }
    }
    keepFeatures(100);
  }

  /**
   * Leaves only a share of the chosen obstacles on, until the next call. One construct that a
   * compiler does not follow keeps a whole stage serial, so a stage should not have them all.
   */
  public void keepFeatures(int percent) {
    features.clear();
    chosen.stream()
        .filter(
            feature ->
                !(IN_EXPRESSIONS.contains(feature) || IN_CONTROL.contains(feature))
                    || chance(percent))
        .forEach(features::add);
  }

  /**
   * Leaves on only so many of the chosen obstacles, all of them in expressions, until the next
   * call.
   */
  public void keepFewFeatures(int count) {
    keepFeatures(0);
    shuffled(chosen.stream().filter(IN_EXPRESSIONS::contains).toList()).stream()
        .limit(count)
        .forEach(features::add);
  }

  /** Turns a feature off until the features are chosen or thinned again. */
  public void drop(Feature feature) {
    features.remove(feature);
  }

  public boolean has(Feature feature) {
    return features.contains(feature);
  }

  public boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  public boolean chance(Feature feature, int percent) {
    return has(feature) && chance(percent);
  }

  /** Both limits are included. */
  public int between(int least, int most) {
    return least + random.nextInt(most - least + 1);
  }

  public BigInteger within(Range range) {
    BigInteger size = range.span().add(BigInteger.ONE);
    return new BigInteger(size.bitLength() + 8, random).mod(size).add(range.low());
  }

  public long bits() {
    return random.nextLong();
  }

  @SafeVarargs
  public final <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  public <T> T among(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  public <T> List<T> shuffled(List<T> items) {
    List<T> copy = new ArrayList<>(items);
    Collections.shuffle(copy, random);
    return copy;
  }

  /** Returns a name that the program does not have yet. */
  public String name(String prefix) {
    return prefix + ++names;
  }

  public <T> Choice<T> choice() {
    return new Choice<>();
  }

  /**
   * Weighted ways to make something. A way that gives null does not apply, and another is tried.
   */
  public final class Choice<T> {
    private final List<Supplier<T>> tickets = new ArrayList<>();

    public Choice<T> or(int weight, Supplier<T> way) {
      tickets.addAll(Collections.nCopies(weight, way));
      return this;
    }

    public Choice<T> or(Feature feature, int weight, Supplier<T> way) {
      return or(has(feature) ? weight : 0, way);
    }

    /** Returns null if no way applies. */
    public T pick() {
      while (!tickets.isEmpty()) {
        Supplier<T> way = among(tickets);
        T made = way.get();
        if (made != null) {
          return made;
        }
        tickets.removeIf(way::equals);
      }
      return null;
    }
  }
}
