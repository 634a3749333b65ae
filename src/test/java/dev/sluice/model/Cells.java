package dev.sluice.model;

import dev.sluice.DeviceBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * A range of a buffer of ints, with the values that it must hold and the causes that have spoiled
 * them.
 */
final class Cells {
  final DeviceBuffer<int[]> real;
  final int size;
  private final String name;
  private final int[] values;
  private final List<Set<Cause>> spoiled;
  private final int from;

  /** Stands for a whole buffer of zeros. */
  Cells(String name, DeviceBuffer<int[]> real) {
    this(
        name,
        real,
        new int[(int) real.size()],
        new ArrayList<>(Collections.nCopies((int) real.size(), Set.of())),
        0);
  }

  private Cells(
      String name, DeviceBuffer<int[]> real, int[] values, List<Set<Cause>> spoiled, int from) {
    this.name = name;
    this.real = real;
    this.values = values;
    this.spoiled = spoiled;
    this.from = from;
    size = (int) real.size();
  }

  Cells slice(int start, int count) {
    return new Cells(name, real.slice(start, count), values, spoiled, from + start);
  }

  int[] values() {
    return Arrays.copyOfRange(values, from, from + size);
  }

  /** Returns how a command that reads them must end. */
  Verdict reading() {
    Set<Cause> causes = Set.of();
    for (Set<Cause> own : spoiled.subList(from, from + size)) {
      causes = own.isEmpty() ? causes : Verdict.union(causes, own);
    }
    return Verdict.inheriting(causes);
  }

  /** Sets the first values as a kernel does, which makes nothing usable again. */
  void set(int[] changed) {
    System.arraycopy(changed, 0, values, from, changed.length);
  }

  /** Sets all values as a write, a fill or a copy does. */
  void overwrite(int[] changed) {
    set(changed);
    spoil(Set.of());
  }

  void spoil(Set<Cause> causes) {
    Collections.fill(spoiled.subList(from, from + size), causes);
  }

  @Override
  public String toString() {
    return size == values.length ? name : name + "[" + from + "+" + size + "]";
  }
}
