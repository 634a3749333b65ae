package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.Linear;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Decides whether the iterations of a flat loop touch different bytes of a buffer. */
final class Footprint {
  private static final long MOST_BITS = 1 << 24;

  /** The bytes from an address on, in the iterations of a box. */
  record Touch(Linear<LoopIndex> address, int bytes, Optional<IterationBox> box) {}

  /** So many addresses at a distance. */
  private record Axis(long distance, long count) {}

  private Footprint() {}

  static boolean isDisjoint(List<Touch> touches, long total) {
    Touch first = touches.get(0);
    if (touches.stream()
        .anyMatch(touch -> !touch.address.factors().equals(first.address.factors()))) {
      return false;
    }
    Optional<IterationBox> box =
        first.box.filter(own -> touches.stream().allMatch(touch -> touch.box.equals(first.box)));
    if (total == 1 || box.filter(own -> own.before(total) <= 1).isPresent()) {
      return true;
    }
    List<Axis> axes =
        axes(first.address, box.map(IterationBox::sides).orElse(Map.of()), total)
            .or(() -> axes(first.address, Map.of(), total))
            .orElse(null);
    if (axes == null) {
      return false;
    }
    long sweep = axes.stream().mapToLong(axis -> axis.distance * (axis.count - 1)).sum();
    List<Touch> near = new ArrayList<>();
    long end = Long.MIN_VALUE;
    for (Touch touch :
        touches.stream()
            .sorted(Comparator.comparingLong(touch -> touch.address.constant()))
            .toList()) {
      if (!near.isEmpty() && touch.address.constant() >= end + sweep) {
        if (!interleave(near, axes)) {
          return false;
        }
        near.clear();
      }
      near.add(touch);
      end = Math.max(end, touch.address.constant() + touch.bytes);
    }
    return interleave(near, axes);
  }

  /**
   * Cuts the iteration's number into indexes that the address and the sides share, and returns how
   * each moves the address.
   */
  private static Optional<List<Axis>> axes(
      Linear<LoopIndex> address, Map<LoopIndex, Interval> sides, long total) {
    TreeSet<Long> cuts = new TreeSet<>(List.of(1L));
    Stream.concat(address.factors().keySet().stream(), sides.keySet().stream())
        .forEach(index -> cuts.addAll(List.of(index.stride(), index.period())));
    cuts.removeIf(cut -> cut >= total);
    List<Axis> axes = new ArrayList<>();
    for (long cut : cuts) {
      Long next = cuts.higher(cut);
      if (next != null && next % cut != 0) {
        return Optional.empty();
      }
      LoopIndex part = new LoopIndex(cut, next == null ? (total - 1) / cut + 1 : next / cut);
      Predicate<LoopIndex> covers = index -> index.stride() <= cut && cut < index.period();
      boolean pinned =
          sides.entrySet().stream()
              .anyMatch(side -> covers.test(side.getKey()) && side.getValue().isPoint());
      long count =
          pinned ? 1 : sides.containsKey(part) ? IterationBox.width(sides.get(part)) : part.count();
      if (count > 1) {
        axes.add(
            new Axis(
                Math.abs(
                    address.factors().keySet().stream()
                        .filter(covers)
                        .mapToLong(index -> address.factor(index) * (cut / index.stride()))
                        .sum()),
                count));
      }
    }
    axes.sort(Comparator.comparingLong(Axis::distance));
    return Optional.of(axes);
  }

  /**
   * Repeats the bytes of one iteration along each axis, and returns whether no byte is met twice.
   */
  private static boolean interleave(List<Touch> touches, List<Axis> axes) {
    long from = touches.get(0).address.constant();
    long extent =
        touches.stream()
            .mapToLong(touch -> touch.address.constant() - from + touch.bytes)
            .max()
            .orElseThrow();
    int overlapping = 0;
    for (int i = 0; i < axes.size(); i++) {
      overlapping = axes.get(i).distance < extent ? i + 1 : overlapping;
      extent += axes.get(i).distance * (axes.get(i).count - 1);
      if (axes.get(i).distance == 0 || (overlapping == i + 1 && extent > MOST_BITS)) {
        return false;
      }
    }
    BitSet used = new BitSet();
    touches.stream()
        .limit(overlapping == 0 ? 0 : touches.size())
        .forEach(
            touch ->
                used.set(
                    (int) (touch.address.constant() - from),
                    (int) (touch.address.constant() - from) + touch.bytes));
    for (Axis axis : axes.subList(0, overlapping)) {
      int[] one = used.stream().toArray();
      for (int copy = 1; copy < axis.count; copy++) {
        for (int place : one) {
          if (used.get((int) (place + copy * axis.distance))) {
            return false;
          }
          used.set((int) (place + copy * axis.distance));
        }
      }
    }
    return true;
  }
}
