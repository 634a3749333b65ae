package dev.sluice.internal.compiler.facts.step;

import dev.sluice.internal.compiler.facts.index.Axis;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Occurrences;
import dev.sluice.internal.compiler.facts.index.Series;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;

/** Decides whether the steps of a stage touch different bytes of a buffer. */
public final class Footprint {
  private static final long MOST_BITS = 1 << 24;

  /** The bytes from an address on, in the steps in which a condition holds. */
  public record Touch(Index address, int bytes, Index when) {
    /** Returns it with its two indexes changed alike. */
    public Touch map(UnaryOperator<Index> change) {
      return new Touch(change.apply(address), bytes, change.apply(when));
    }

    /** Returns whether two may touch the same bytes in any steps. */
    public boolean mayMeet(Touch other) {
      return !when.is(0)
          && !other.when.is(0)
          && address.least() < other.address.most() + other.bytes
          && other.address.least() < address.most() + bytes;
    }

    long start() {
      return address.constant();
    }

    /** Returns whether two touch different bytes in any one step. */
    public boolean isApartFrom(Touch other) {
      Index distance = other.address.minus(address);
      return distance.least() >= bytes || distance.most() <= -other.bytes;
    }
  }

  private Footprint() {}

  /** The indexes are of the position among so many steps. */
  public static boolean isDisjoint(List<Touch> touches, long steps) {
    if (isDisjointInAll(touches, steps)) {
      return true;
    }
    Series used =
        new Occurrences(
                new Series(
                    steps,
                    touches.stream().map(Touch::when).distinct().reduce(Index.ZERO, Index::or)))
            .positions();
    return isDisjointInAll(
        touches.stream()
            .map(
                touch ->
                    new Touch(
                        new Series(steps, touch.address).at(used).simplified().value(),
                        touch.bytes,
                        Index.ONE))
            .toList(),
        used.length());
  }

  private static boolean isDisjointInAll(List<Touch> touches, long steps) {
    if (steps <= 1) {
      return true;
    }
    Index first = touches.get(0).address;
    List<Axis> axes =
        Axis.allOf(new Series(steps, first)).stream()
            .flatMap(List::stream)
            .map(axis -> new Axis(axis.stride(), axis.count(), Math.abs(axis.factor())))
            .sorted(Comparator.comparingLong(Axis::factor))
            .toList();
    if (axes.isEmpty()
        || touches.stream().anyMatch(touch -> !touch.address.factors().equals(first.factors()))) {
      return false;
    }
    long sweep = first.most() - first.least();
    List<Touch> near = new ArrayList<>();
    long end = Long.MIN_VALUE;
    for (Touch touch : touches.stream().sorted(Comparator.comparingLong(Touch::start)).toList()) {
      if (!near.isEmpty() && touch.start() >= end + sweep) {
        if (!interleave(near, axes)) {
          return false;
        }
        near.clear();
      }
      near.add(touch);
      end = Math.max(end, touch.start() + touch.bytes);
    }
    return interleave(near, axes);
  }

  /** Repeats the bytes of one step along each axis, and returns whether no byte is met twice. */
  private static boolean interleave(List<Touch> touches, List<Axis> axes) {
    long from = touches.get(0).start();
    long extent =
        touches.stream().mapToLong(touch -> touch.start() - from + touch.bytes).max().orElseThrow();
    int overlapping = 0;
    for (int i = 0; i < axes.size(); i++) {
      overlapping = axes.get(i).factor() < extent ? i + 1 : overlapping;
      extent += axes.get(i).factor() * (axes.get(i).count() - 1);
      if (axes.get(i).factor() == 0 || (overlapping == i + 1 && extent > MOST_BITS)) {
        return false;
      }
    }
    BitSet used = new BitSet();
    touches.stream()
        .limit(overlapping == 0 ? 0 : touches.size())
        .forEach(
            touch ->
                used.set((int) (touch.start() - from), (int) (touch.start() - from) + touch.bytes));
    for (Axis axis : axes.subList(0, overlapping)) {
      int[] one = used.stream().toArray();
      for (int copy = 1; copy < axis.count(); copy++) {
        for (int place : one) {
          if (used.get((int) (place + copy * axis.factor()))) {
            return false;
          }
          used.set((int) (place + copy * axis.factor()));
        }
      }
    }
    return true;
  }
}
