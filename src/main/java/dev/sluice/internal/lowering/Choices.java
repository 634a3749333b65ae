package dev.sluice.internal.lowering;

import static java.util.stream.Collectors.joining;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Jumps;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.opencl2.Atomics;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.type.Fallback;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides for each feature that a program uses whether it runs natively or through its fallback,
 * and says why. It changes only while its {@link Lowering} is made.
 */
public final class Choices {
  /** Intel's emulator runs no more kernels at once, and Sluice's own commands need a place too. */
  private static final int MOST_EMULATED_KERNELS = 30;

  private static final Set<String> RELAXING_FLAGS =
      Set.of(
          "-cl-fast-relaxed-math",
          "-cl-unsafe-math-optimizations",
          "-cl-finite-math-only",
          "-cl-no-signed-zeros",
          "-cl-mad-enable");

  private final Target target;
  private final Options options;
  private final Position start;
  private final Map<Feature, String> replaced = new EnumMap<>(Feature.class);
  private final Set<Feature> natives = EnumSet.noneOf(Feature.class);
  private boolean isPrecise;

  Choices(Target target, Options options, Position start) {
    this.target = target;
    this.options = options;
    this.start = start;
  }

  /** Returns the features that fall back, each with the reason. */
  public Map<Feature, String> replaced() {
    return Collections.unmodifiableMap(replaced);
  }

  public Set<Feature> natives() {
    return Collections.unmodifiableSet(natives);
  }

  boolean replaces(Feature feature) {
    return replaced.containsKey(feature);
  }

  boolean wouldBeNative(Feature feature) {
    return switch (options.fallback()) {
      case ALWAYS -> false;
      case AUTO -> target.verdict(feature).trusted();
      case NEVER -> target.verdict(feature).claimed();
    };
  }

  void use(Feature feature) {
    if (wouldBeNative(feature)) {
      natives.add(feature);
    } else if (options.fallback() == Fallback.NEVER) {
      throw start.error(
          "this program uses " + feature + ", which the device does not claim",
          "Fallback.NEVER (--fallback never) forbids the fallback that would run it");
    } else {
      replaced.put(
          feature,
          options.fallback() == Fallback.ALWAYS
              ? "fallbacks were asked for"
              : target.verdict(feature).reason());
    }
  }

  void force(Feature feature, String reason) {
    if (natives.remove(feature)) {
      replaced.put(feature, reason);
    }
  }

  /** Applies the rules by which one fallback needs another. */
  void reconcile(Unit unit, Needs needs) {
    boolean resumes = needs.resumes();
    boolean auto = options.fallback() == Fallback.AUTO;
    if (auto && natives.contains(Feature.CHANNELS)) {
      unsafeNatively(unit, needs.channels()).ifPresent(reason -> force(Feature.CHANNELS, reason));
    }
    if (auto && !needs.retried().isEmpty()) {
      force(Feature.PIPES, "a kernel retries a pipe call, which can hang natively");
    }
    if (auto
        && natives.contains(Feature.C11_ATOMICS)
        && !unit.reaching(Atomics::isFloatArithmetic).isEmpty()) {
      force(Feature.C11_ATOMICS, "the program computes with atomic floats");
    }
    if (auto
        && natives.contains(Feature.C11_ATOMICS)
        && !unit.reaching(Atomics::expectsSharedValue).isEmpty()) {
      // PoCL's library lacks those overloads.
      force(Feature.C11_ATOMICS, "a compare-exchange may expect a value outside private memory");
    }
    if (options.checked() && options.fallback() != Fallback.NEVER) {
      force(Feature.DEVICE_ENQUEUE, "accesses are checked");
    }
    if (resumes || replaces(Feature.CHANNELS)) {
      // Phases and parallel stages are programs of their own, which share no native variables.
      Stream.of(
              Feature.PIPES,
              Feature.DEVICE_ENQUEUE,
              Feature.WORK_GROUP_FUNCTIONS,
              Feature.PROGRAM_VARIABLES)
          .forEach(feature -> force(feature, "the host resumes a kernel of this program"));
    }
    if (resumes || replaces(Feature.CHANNELS) || replaces(Feature.PROGRAM_VARIABLES)) {
      force(Feature.C11_ATOMICS, "Sluice moves variables, which native atomic types forbid");
    }
    if (!replaced.isEmpty()) {
      force(Feature.DEVICE_ENQUEUE, "a native child kernel cannot use another feature's fallback");
    }
    if (replaces(Feature.DEVICE_ENQUEUE)) {
      force(Feature.PIPES, "device enqueue falls back");
    }
    if (replaces(Feature.DEVICE_ENQUEUE) || replaces(Feature.PIPES)) {
      force(Feature.WORK_GROUP_FUNCTIONS, "pipes or device enqueue fall back");
    }
  }

  private Optional<String> unsafeNatively(Unit unit, ChannelGraph channels) {
    List<Routine> kernels =
        channels.kernels().stream().map(name -> unit.routine(name).orElseThrow()).toList();
    long copies =
        kernels.stream()
            .mapToLong(
                kernel -> ChannelGraph.computeUnits(kernel).stream().reduce(1L, (a, b) -> a * b))
            .sum();
    return Optional.ofNullable(
        options.workbench()
            ? "only the fallback can serve a workbench"
            : options.exactDepth()
                ? "only the fallback can explain a deadlock at exact depth"
                : channels.hasFpgaPipes()
                        || channels.rings().stream().anyMatch(ring -> !ring.io().isEmpty())
                    ? "only the fallback can end a stream from or to the host"
                    : copies > MOST_EMULATED_KERNELS
                        ? "the emulator cannot run " + copies + " kernels at once"
                        : kernels.stream()
                                .anyMatch(
                                    kernel ->
                                        !ChannelGraph.isAutorun(kernel)
                                            && Jumps.isEndless(unit, kernel))
                            ? "a launched kernel never ends, and could not be stopped natively"
                            : null);
  }

  /** Leaves out the flags that relax arithmetic. */
  void keepPrecise() {
    isPrecise = true;
  }

  /** Returns the flags for the driver, with the language version that the native features need. */
  String flags() {
    boolean modern =
        natives.stream().anyMatch(feature -> feature != Feature.CHANNELS)
            || (options.languageVersion() >= 200
                && !target.modernLanguage().isEmpty()
                && wouldBeNative(Feature.GENERIC_POINTERS));
    Stream<String> own =
        options.flags().stream()
            .filter(flag -> !flag.startsWith(Options.FIRST))
            .filter(flag -> !(isPrecise && RELAXING_FLAGS.contains(flag)))
            .filter(
                flag ->
                    !flag.startsWith("-cl-std=") || (!modern && options.languageVersion() < 200));
    // Drivers print the count of their warnings to standard error, and nothing else of them.
    String added =
        (options.flags().contains("-Werror") ? "" : "-w")
            + (modern ? " -cl-std=" + target.modernLanguage() : "")
            // PoCL's cache would else serve what it compiled without the settings of
            // SignalHandlers and PoclVectoriser.
            + (target.has(Fault.CONDITIONAL_BARRIERS) ? " -DSLUICE_POCL_SETTINGS=2" : "")
            // Stages then give the same bits on a GPU as on a CPU.
            + (replaces(Feature.CHANNELS)
                    && !target.model().runsOnHost()
                    && target.roundsOnRequest()
                ? " -cl-fp32-correctly-rounded-divide-sqrt"
                : "");
    // Oclgrind runs optimised channel stages wrongly.
    boolean plain = target.checksRaces() && replaces(Feature.CHANNELS);
    return Stream.concat(own, Stream.of(added + (plain ? " -cl-opt-disable" : "")))
        .collect(joining(" "));
  }
}
