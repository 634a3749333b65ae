package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.derived.KernelForms;
import dev.sluice.internal.driver.Range;
import dev.sluice.internal.runtime.derived.Forms;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Chooses how many of a checked kernel's tests a launch makes. Thread-safe. */
final class CheckedForms {
  /** A launch with fewer work-items and fewer bytes is over sooner than another form is built. */
  private static final long FEWEST_ITEMS = 1 << 15;

  private static final long FEWEST_BYTES = 1 << 19;

  /** Small launches pay only for the hidden arguments, which adds up after so many. */
  private static final int FEWEST_LAUNCHES = 2000;

  /** So many work-items fit a group of NVIDIA's whatever their kernel. */
  private static final long SURE_GROUP = 256;

  /** A kernel gets at most so many forms with some of its tests. */
  private static final int MOST_PARTIAL = 4;

  private final Kernel kernel;
  private final Map<Set<String>, Forms> partial = new ConcurrentHashMap<>();
  private final Map<List<Object>, Forms> sized = new ConcurrentHashMap<>();
  private final AtomicInteger safeLaunches = new AtomicInteger();
  private volatile @Nullable Forms untested;

  CheckedForms(Kernel kernel) {
    this.kernel = kernel;
  }

  /** Counts a launch that can fail no test, and returns whether the kernel {@link #isFrequent}. */
  boolean countSafe() {
    return isFrequent() || safeLaunches.incrementAndGet() >= FEWEST_LAUNCHES;
  }

  boolean isFrequent() {
    return safeLaunches.get() >= FEWEST_LAUNCHES;
  }

  static boolean isLarge(Range range, long bytes) {
    return range.items() >= FEWEST_ITEMS || bytes >= FEWEST_BYTES;
  }

  /**
   * Returns the kernel as it is without checks, if that needs no hidden parameter and can run a
   * range.
   */
  Forms untested(Range range) {
    if (untested == null) {
      untested =
          kernel
              .program
              .built()
              .unchecked()
              .filter(twin -> twin.hiddenOf(kernel.name()).isEmpty())
              .map(twin -> kernel.formsIn(twin).then(KernelForms::alone))
              .orElse(null);
    }
    return Optional.ofNullable(untested)
        .filter(own -> own.takes(range))
        .orElseGet(() -> whole(range));
  }

  /** Returns a form that makes at least the tests against the hidden parameters with some names. */
  Forms testing(Set<String> sizes, Range range) {
    Forms own =
        partial.size() >= MOST_PARTIAL
            ? partial.get(sizes)
            : partial.computeIfAbsent(
                sizes,
                key ->
                    kernel
                        .forms
                        .then(
                            (unit, routine) ->
                                BoundsChecks.testingOnly(
                                    KernelForms.alone(unit, routine), routine, sizes))
                        .withLateNotes());
    Forms fitting = own == null ? null : forGroup(own, range);
    return fitting != null && fitting.takes(range) ? fitting : whole(range);
  }

  /** Returns the form with all tests. */
  Forms whole(Range range) {
    Forms own = forGroup(kernel.forms, range);
    return own == kernel.forms || own.takes(range) ? own : kernel.forms;
  }

  /**
   * Tests take registers, and NVIDIA's compiler leaves enough for a large group only if it knows
   * that group's size.
   */
  private Forms forGroup(Forms forms, Range range) {
    if (range.groupItems() <= SURE_GROUP
        || !kernel.context.device().isNvidia()
        || !kernel.makesChecks()
        || !kernel.signature.requiredGroup().isEmpty()
        || !range.isUniform()) {
      return forms;
    }
    List<Long> group = List.of(range.groupSize(0), range.groupSize(1), range.groupSize(2));
    return sized.computeIfAbsent(
        List.of(forms, group),
        key -> forms.then((unit, routine) -> KernelForms.forGroup(unit, routine, group)));
  }
}
