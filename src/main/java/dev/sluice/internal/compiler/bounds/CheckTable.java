package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.report.PrintFormat;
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

  /**
   * The kernels whose local and global memory debug mode watches. It is filled before the build
   * ends.
   */
  public final Map<String, Shadows.Plan> shadows = new HashMap<>();

  /**
   * Whether some check finds a pointer's object by its address. It may then fail for a pointer that
   * has left its object, in a launch that is proved safe. It is set before the build ends.
   */
  public boolean looksUpPointers;

  private static final long LARGEST_GRANULE = 16;
  private long sharedSizes;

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

  /** In debug mode, the number also tells the variable from all others. */
  int name(Variable variable) {
    return number(variable);
  }

  public synchronized String name(int number) {
    return numbered.get(number) instanceof Variable variable
        ? variable.name()
        : (String) numbered.get(number);
  }

  /** Returns whether a name is that of an array or a pointer, so that an index means something. */
  public synchronized boolean isIndexed(int number) {
    return !(numbered.get(number) instanceof Variable variable) || Types.isAddress(variable.type());
  }

  synchronized int print(PrintFormat.Call call) {
    numbered.add(call);
    return numbered.size() - 1;
  }

  public synchronized PrintFormat.Call print(int number) {
    return (PrintFormat.Call) numbered.get(number);
  }

  /** Returns one more than the largest number so far. */
  public synchronized int size() {
    return numbered.size();
  }

  synchronized void noteShared(long bytes) {
    sharedSizes |= bytes;
  }

  /** Returns the largest power of two that divides the size of each watched access. */
  public synchronized long granule() {
    return Long.lowestOneBit(sharedSizes | LARGEST_GRANULE);
  }

  synchronized void warn(Diagnostic warning) {
    warnings.add(warning);
  }

  public synchronized List<Diagnostic> warnings() {
    return List.copyOf(warnings);
  }
}
