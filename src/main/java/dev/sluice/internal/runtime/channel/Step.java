package dev.sluice.internal.runtime.channel;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.fuse.Member;
import dev.sluice.internal.compiler.loop.End;
import dev.sluice.internal.compiler.loop.Iterations;
import dev.sluice.internal.compiler.loop.ParallelLoop;
import dev.sluice.internal.compiler.loop.Rate;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A stage in parallel form, for one launch. An autorun kernel has no launch and no levels. */
public record Step(Member member, @Nullable Launch launch, ParallelLoop.Bounds bounds) {
  private static final long ELEMENT_COST = 16;

  public String kernel() {
    return member.kernel();
  }

  ParallelLoop loop() {
    return member.loop();
  }

  /** Returns -1 for an autorun kernel. */
  long iterations() {
    return launch == null ? -1 : bounds.all().count();
  }

  Iterations active(End end) {
    return requireNonNull(bounds.active().get(end));
  }

  Rate rate(End end) {
    return loop().rate(end);
  }

  /** Returns the elements that an iteration moves on an end, if it uses that. */
  long calls(End end) {
    return requireNonNull(bounds.calls().get(end));
  }

  /** Returns a guess at the work of one iteration, in nodes. */
  long cost() {
    return Math.max(
        loop().cost(), ELEMENT_COST * bounds.calls().values().stream().reduce(0L, Long::sum));
  }

  Optional<End> end(int ring, boolean writes) {
    return member.rings().keySet().stream()
        .filter(end -> end.writes() == writes && member.ring(end) == ring)
        .findFirst();
  }

  Step with(Member.@Nullable Pace pace, int pulledBy) {
    return new Step(new Member(loop(), member.rings(), pace, pulledBy), launch, bounds);
  }

  /** Returns the room that its parameters take, at most. */
  long parameterBytes() {
    long levels = bounds.all().trips().size();
    return Stages.parameterBytes(loop().kernel())
        + 8 * (levels + 1)
        + 24L * member.rings().size()
        + 8 * loop().rates().values().stream().filter(rate -> !rate.isFixed()).count()
        + 16 * levels * loop().rates().values().stream().filter(Rate::isGuarded).count();
  }
}
