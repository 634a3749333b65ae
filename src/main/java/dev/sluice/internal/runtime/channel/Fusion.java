package dev.sluice.internal.runtime.channel;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.fuse.FusedKernels;
import dev.sluice.internal.compiler.fuse.Member;
import dev.sluice.internal.compiler.loop.End;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins parallel stages into runs, each of which is one kernel. The stages come producers first.
 */
final class Fusion {
  private static final int RESERVED_BYTES = 64;
  private static final int MOST_CONSTANT_BUFFERS = 8;

  /**
   * A producer is computed again for each tap only while that costs less than a trip through
   * memory.
   */
  private static final long MOST_REPEATED_COST = 2_000;

  final List<List<Step>> runs = new ArrayList<>();
  private final long parameterBytes;
  private final IntPredicate empty;
  private List<Step> open = new ArrayList<>();

  Fusion(long parameterBytes, IntPredicate empty) {
    this.parameterBytes = parameterBytes;
    this.empty = empty;
  }

  /** Says that a serial stage comes next, through which later stages may depend on earlier ones. */
  void interrupt() {
    open = new ArrayList<>();
  }

  void add(Step step) {
    List<Step> added = new ArrayList<>();
    step.loop()
        .rates()
        .forEach(
            (end, rate) -> {
              if (!end.writes()
                  && (step.loop().looksBack(end) || rate.isGuarded() || !rate.isFixed())) {
                runs.stream()
                    .filter(run -> canPull(run, step, end) && fits(run, added, List.of(step)))
                    .findFirst()
                    .ifPresent(
                        run -> {
                          runs.remove(run);
                          run.forEach(
                              producer -> added.add(producer.with(null, step.member().ring(end))));
                          run.clear();
                        });
              }
            });
    Step joined = fits(open, added, List.of(step)) ? joined(step) : null;
    if (joined == null) {
      open = new ArrayList<>();
      runs.add(open);
    }
    open.addAll(added);
    open.add(joined == null ? step : joined);
  }

  /**
   * Returns whether a run does nothing but compute exactly the elements that an end reads, each
   * from its position alone.
   */
  private boolean canPull(List<Step> run, Step reader, End end) {
    int ring = reader.member().ring(end);
    List<Member> members =
        Stream.concat(run.stream(), Stream.of(reader)).map(Step::member).toList();
    Step writer =
        run.stream().filter(step -> step.end(ring, true).isPresent()).findFirst().orElse(null);
    long cost = run.stream().mapToLong(step -> step.loop().cost()).sum();
    return writer != null
        && reader.launch() != null
        && empty.test(ring)
        && FusedKernels.canVanish(ChannelCall.element(end.channel()))
        && run.stream()
            .allMatch(
                step ->
                    step.loop().isMap()
                        && step.member().rings().values().stream()
                            .allMatch(
                                own ->
                                    Member.vanishes(members, own)
                                        && (own == ring || reader.end(own, false).isEmpty())))
        && iterations(run, null) * writer.calls(writer.end(ring, true).orElseThrow())
            == reader.active(end).count() * reader.calls(end)
        && cost * (reader.loop().looksBack(end) ? reader.loop().recomputations() : 0)
            <= MOST_REPEATED_COST;
  }

  /**
   * Returns the step at its pace in the open run, if each of its iterations reads just what one of
   * that run has written.
   */
  private @Nullable Step joined(Step step) {
    Set<Optional<Member.Pace>> paces = new HashSet<>();
    for (End end : step.loop().rates().keySet()) {
      int ring = step.member().ring(end);
      for (Step writer : open) {
        End other = end.writes() ? null : writer.end(ring, true).orElse(null);
        if (other == null) {
          continue;
        }
        if (!empty.test(ring)
            || !FusedKernels.canVanish(ChannelCall.element(end.channel()))
            || step.loop().looksBack(end)
            || step.rate(end).isGuarded()
            || writer.loop().lastWrites().containsKey(other)
            || !writer.rate(other).isFixed()
            || !step.rate(end).isFixed()
            || writer.calls(other) != step.calls(end)) {
          return null;
        }
        paces.add(
            Optional.ofNullable(
                writer.rate(other).isGuarded()
                    ? new Member.Pace(writer.kernel(), other)
                    : writer.member().pace()));
      }
    }
    if (paces.size() != 1) {
      return null;
    }
    Member.Pace pace = paces.iterator().next().orElse(null);
    long iterations = iterations(open, pace);
    boolean matches =
        step.launch() == null
            ? step.loop().rates().keySet().stream().filter(end -> !end.writes()).count() == 1
            : iterations < 0 ? feedsOnly(step) : iterations == step.iterations();
    return matches ? step.with(pace, -1) : null;
  }

  /**
   * Returns whether the open run has no reader but this step, which may then bound its iterations.
   */
  private boolean feedsOnly(Step reader) {
    List<Member> members =
        Stream.concat(open.stream(), Stream.of(reader)).map(Step::member).toList();
    return open.stream()
        .allMatch(
            step ->
                step.member().rings().entrySet().stream()
                    .allMatch(
                        end -> !end.getKey().writes() || Member.vanishes(members, end.getValue())));
  }

  /** Returns how often a run does what has a pace, or -1 if it has no end. */
  static long iterations(List<Step> run, Member.@Nullable Pace pace) {
    return pace != null
        ? run.stream()
            .filter(step -> step.kernel().equals(pace.kernel()))
            .findFirst()
            .orElseThrow()
            .active(pace.end())
            .count()
        : run.stream()
            .filter(step -> step.member().pace() == null && !step.member().isPulled())
            .mapToLong(Step::iterations)
            .max()
            .orElseThrow();
  }

  private boolean fits(List<Step> some, List<Step> more, List<Step> rest) {
    List<Step> all = Stream.of(some, more, rest).flatMap(List::stream).toList();
    return RESERVED_BYTES + all.stream().mapToLong(Step::parameterBytes).sum() <= parameterBytes
        && all.stream()
                .flatMap(step -> step.loop().kernel().parameters().stream())
                .filter(parameter -> parameter.type().pointee().space() == Space.CONSTANT)
                .count()
            <= MOST_CONSTANT_BUFFERS;
  }
}
