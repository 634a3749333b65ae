package dev.sluice.internal.driver;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;

/**
 * The work-items of a launch. Each list has one entry per dimension; the group and the offset may
 * be empty.
 */
public record Range(List<Long> global, List<Long> group, List<Long> offset) {
  public static final Range SINGLE = new Range(List.of(1L), List.of(), List.of());

  /** Is the range of a call that has been given none. */
  public static final Range NONE = new Range(List.of(), List.of(), List.of());

  public static Range linear(long items, long groupSize) {
    return new Range(
        List.of((items + groupSize - 1) / groupSize * groupSize), List.of(groupSize), List.of());
  }

  public Range withGroup(List<Long> sizes) {
    return new Range(global, sizes, offset);
  }

  /** Returns whether all its work-groups have the same size. */
  public boolean isUniform() {
    return size(0) % groupSize(0) == 0
        && size(1) % groupSize(1) == 0
        && size(2) % groupSize(2) == 0;
  }

  public long items() {
    return product(global);
  }

  public long groupItems() {
    return product(group);
  }

  public long size(int dimension) {
    return dimension < global.size() ? global.get(dimension) : 1;
  }

  public long groupSize(int dimension) {
    return dimension < group.size() ? group.get(dimension) : 1;
  }

  /** Returns the work-groups along a dimension, with a last one that is not full. */
  public long groupsAlong(int dimension) {
    return (size(dimension) + groupSize(dimension) - 1) / groupSize(dimension);
  }

  public long start(int dimension) {
    return dimension < offset.size() ? offset.get(dimension) : 0;
  }

  /**
   * Returns this range with a group size: its own, or the largest that divides it and has at most
   * so many items.
   */
  public Range grouped(long mostItems) {
    List<Long> sizes = new ArrayList<>();
    for (long extent : global) {
      long size =
          Math.max(
              1,
              Math.min(
                  extent,
                  Math.min(sizes.size() == 2 ? 64 : mostItems, mostItems / product(sizes))));
      while (extent % size != 0) {
        size--;
      }
      sizes.add(size);
    }
    return group.isEmpty() ? withGroup(sizes) : this;
  }

  /** Returns the number of groups, which must divide the range. */
  public long groups() {
    return items() / groupItems();
  }

  /**
   * Returns the largest box of at most so many groups that starts at a group, counted with x
   * fastest.
   */
  public Range slice(long first, long most) {
    List<Long> sizes = new ArrayList<>();
    List<Long> starts = new ArrayList<>();
    boolean whole = true;
    long step = 1;
    for (int d = 0; d < global.size(); d++) {
      long count = size(d) / groupSize(d);
      long at = first / step % count;
      long taken = whole ? Math.max(1, Math.min(count - at, most / step)) : 1;
      whole &= taken == count;
      sizes.add(taken * groupSize(d));
      starts.add(start(d) + at * groupSize(d));
      step *= count;
    }
    return new Range(sizes, group, starts);
  }

  private static long product(List<Long> sizes) {
    long product = 1;
    for (long size : sizes) {
      product *= size;
    }
    return product;
  }

  public static String format(List<Long> sizes) {
    return sizes.stream().map(String::valueOf).collect(joining("x"));
  }
}
