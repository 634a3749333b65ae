package dev.sluice.internal.runtime.launch;

import dev.sluice.internal.memory.Copies;
import dev.sluice.internal.memory.Region;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.order.Task;
import dev.sluice.internal.runtime.argument.Argument;
import dev.sluice.type.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A kernel gets a copy of a slice on a board, and where it has no other way to an unaligned one.
 * That shows where another argument has the same bytes, so this refuses it.
 */
public final class CopiedSlices {
  private record Use(Launch launch, int index, Region region) {
    boolean isCopied() {
      return region.isCopiedForKernels() || (launch.needsCopies() && region.isUnaligned());
    }

    @SuppressWarnings("ReferenceEquality") // Equal launches have copies of their own.
    boolean disturbs(Use other) {
      boolean sameCopy = launch == other.launch && region.equals(other.region);
      return isCopied()
          && !sameCopy
          && region.access(Access.Mode.READ).overlaps(other.region.access(Access.Mode.READ))
          && (launch.writes(region) || other.launch.writes(other.region));
    }

    @Override
    public String toString() {
      return "'" + launch.parameter(index).name() + "' of " + launch.name();
    }
  }

  private CopiedSlices() {}

  /** Submits launches, with copies in the place of the slices that they cannot take. */
  public static List<Task> around(
      List<Launch> given, Copies copies, Function<List<Launch>, List<Task>> submit) {
    boolean avoidsParts = given.size() == 1 && avoidsParts(given.get(0));
    if (!avoidsParts && given.stream().noneMatch(Launch::needsCopies)) {
      return submit.apply(given);
    }
    given.forEach(Launch::requireOpen);
    requireApart(given);
    Map<Region, Use> spares = new LinkedHashMap<>();
    try {
      List<Launch> launches =
          given.stream()
              .map(
                  launch ->
                      onCopies(
                          launch,
                          region ->
                              (avoidsParts && region.isPart())
                                  || (launch.needsCopies() && region.isUnaligned()),
                          copies,
                          spares))
              .toList();
      List<Task> tasks = new ArrayList<>(submit.apply(launches));
      spares.forEach(
          (spare, use) -> {
            if (use.launch.writes(use.region)) {
              tasks.add(copies.giveBack(spare, use.region));
            }
          });
      return tasks;
    } finally {
      spares.keySet().forEach(spare -> spare.allocation().close());
    }
  }

  /**
   * No command may use a buffer while another uses a sub-buffer of it. A channel kernel that is
   * launched alone would so keep out the kernel that it waits for.
   */
  private static boolean avoidsParts(Launch launch) {
    if (!launch.kernel().usesChannels || launch.kernel().signature.endless()) {
      return false;
    }
    List<Region> regions =
        launch.arguments().stream()
            .filter(Argument.Buffer.class::isInstance)
            .map(argument -> ((Argument.Buffer) argument).region())
            .toList();
    return regions.stream().anyMatch(Region::isPart)
        && regions.stream().noneMatch(region -> regions.stream().anyMatch(region::isOtherViewOf));
  }

  /** Returns whether some of these launches take a slice that may have to be copied. */
  public static boolean hasParts(List<Launch> launches) {
    return launches.stream()
        .anyMatch(
            launch ->
                launch.needsCopies()
                    || launch.arguments().stream()
                        .anyMatch(
                            own ->
                                own instanceof Argument.Buffer buffer && buffer.region().isPart()));
  }

  /** Returns all that {@link #around} uses for some launches, apart from its copies. */
  public static Stream<Access> accesses(List<Launch> given) {
    Stream<Access> all = given.stream().flatMap(launch -> launch.accesses().stream());
    return given.size() == 1 && avoidsParts(given.get(0))
        ? all.map(own -> new Access(own.resource(), own.from(), own.to(), own.mode()))
        : all;
  }

  private static Launch onCopies(
      Launch launch, Predicate<Region> isCopied, Copies copies, Map<Region, Use> spares) {
    List<Argument> arguments = new ArrayList<>(launch.arguments());
    Map<Region, Region> own = new HashMap<>();
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i) instanceof Argument.Buffer buffer && isCopied.test(buffer.region())) {
        Region spare = own.get(buffer.region());
        if (spare == null) {
          spare = launch.kernel().allocator.plain(ElementType.UCHAR, buffer.region().bytes());
          own.put(buffer.region(), spare);
          spares.put(spare, new Use(launch, i, buffer.region()));
          copies.lend(buffer.region(), spare, launch.reads(buffer.region()));
        }
        arguments.set(i, new Argument.Buffer(spare, buffer.type()));
      }
    }
    return own.isEmpty() ? launch : new Launch(launch.kernel(), arguments, launch.range());
  }

  /** Checks launches that run at the same time. */
  public static void requireApart(List<Launch> together) {
    List<Use> uses = new ArrayList<>();
    for (Launch launch : together) {
      for (int i = 0; i < launch.arguments().size(); i++) {
        if (launch.arguments().get(i) instanceof Argument.Buffer buffer) {
          uses.add(new Use(launch, i, buffer.region()));
        }
      }
    }
    for (Use slice : uses) {
      for (Use other : uses) {
        if (slice.disturbs(other)) {
          throw slice
              .launch
              .kernel()
              .mistake(
                  (slice.region.isUnaligned()
                          ? "this kernel gets a copy of an unaligned slice"
                          : "on a board a kernel gets a copy of a slice")
                      + ", so the slice for "
                      + slice
                      + " must not overlap "
                      + other
                      + " while one is written; pass the whole buffer and an index");
        }
      }
    }
  }
}
