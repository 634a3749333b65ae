package dev.sluice.internal.compiler.strategy;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Connected stages, some of which are to start.
 *
 * @param together whether those are one pipeline, and have the channels to themselves
 * @param closed whether all other ends of their channels are among them
 * @param filled the rings that hold elements
 * @param waiting the elements in each ring that the stages poll, and whose writer is not launched.
 *     Such rings do not count for {@code closed}
 * @param isPrimer whether the stages only fill empty channels, in a chain that goes on with the
 *     pipeline which polls those
 */
public record Request(
    List<Stage> stages,
    boolean together,
    boolean closed,
    Set<Integer> filled,
    Map<Integer, Long> waiting,
    Sharing sharing,
    HostEnds ends,
    boolean isPrimer) {

  /** Whether the host both writes to the stages and reads from them, and through what ends. */
  public enum HostEnds {
    NONE,
    /** The time of one block counts, so it should pass all stages in one command. */
    SMALL,
    LARGE
  }

  Request with(boolean isClosed, Sharing shared) {
    return new Request(stages, together, isClosed, filled, waiting, shared, ends, isPrimer);
  }

  /** Returns the request for some of its kernels as a primer, which finds all rings empty. */
  public Request asPrimer(Predicate<String> kernels) {
    List<Stage> own =
        stages.stream()
            .map(
                stage ->
                    new Stage(
                        stage.number(),
                        stage.kernel(),
                        kernels.test(stage.kernel()) ? Stage.Status.STARTING : Stage.Status.IDLE,
                        stage.shape(),
                        stage.inputs(),
                        stage.pipes(),
                        stage.aliased()))
            .toList();
    return new Request(own, true, true, Set.of(), Map.of(), sharing, HostEnds.NONE, true);
  }

  public Stage stage(int number) {
    return stages.stream().filter(stage -> stage.number() == number).findFirst().orElseThrow();
  }
}
