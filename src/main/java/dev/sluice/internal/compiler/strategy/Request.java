package dev.sluice.internal.compiler.strategy;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Connected stages, some of which are to start.
 *
 * @param together whether those are one pipeline, and have the channels to themselves
 * @param closed whether all other ends of their channels are among them
 * @param filled the rings that hold elements
 * @param waiting the elements in each ring that the stages poll, and whose writer is not launched.
 *     Such rings do not count for {@code closed}
 */
public record Request(
    List<Stage> stages,
    boolean together,
    boolean closed,
    Set<Integer> filled,
    Map<Integer, Long> waiting,
    Sharing sharing,
    HostEnds ends) {
  /** Whether the host both writes to the stages and reads from them, and through what ends. */
  public enum HostEnds {
    NONE,
    /** The time of one block counts, so it should pass all stages in one command. */
    SMALL,
    LARGE
  }

  Request with(boolean isClosed, Sharing shared) {
    return new Request(stages, together, isClosed, filled, waiting, shared, ends);
  }

  public Stage stage(int number) {
    return stages.stream().filter(stage -> stage.number() == number).findFirst().orElseThrow();
  }
}
