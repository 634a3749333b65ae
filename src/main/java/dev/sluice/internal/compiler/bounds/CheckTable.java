package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.source.Position;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the numbers in the records of bad accesses stand for, and the accesses that stay unchecked.
 * Parallel forms add to it later. Thread-safe.
 */
public final class CheckTable {
  /** An access in the source. */
  public record Site(Position at, boolean writes, boolean knowsWorkItem) {}

  /** The user's kernels. */
  public final List<String> kernels;

  /** The sites and the names, by their numbers. The empty name stands for a null pointer. */
  private final List<Object> numbered = new ArrayList<>(List.of(""));

  private final Map<Object, Integer> numbers = new HashMap<>(Map.of("", 0));
  private final Set<Diagnostic> warnings = new LinkedHashSet<>();

  CheckTable(List<String> kernels) {
    this.kernels = kernels;
  }

  private synchronized int number(Object item) {
    return numbers.computeIfAbsent(
        item,
        key -> {
          numbered.add(key);
          return numbered.size() - 1;
        });
  }

  public int site(Site site) {
    return number(site);
  }

  public synchronized Site site(int number) {
    return (Site) numbered.get(number);
  }

  public int name(String name) {
    return number(name);
  }

  public synchronized String name(int number) {
    return (String) numbered.get(number);
  }

  synchronized void warn(Diagnostic warning) {
    warnings.add(warning);
  }

  public synchronized List<Diagnostic> warnings() {
    return List.copyOf(warnings);
  }
}
