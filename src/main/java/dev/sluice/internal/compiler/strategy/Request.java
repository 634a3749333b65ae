package dev.sluice.internal.compiler.strategy;

import java.util.List;
import java.util.Set;

/**
 * Connected stages, some of which are to start.
 *
 * @param together whether those are one pipeline, and have the channels to themselves
 * @param closed whether all other ends of their channels are among them
 * @param filled the rings that hold elements
 */
public record Request(
    List<Stage> stages, boolean together, boolean closed, Set<Integer> filled, Sharing sharing) {}
