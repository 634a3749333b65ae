package dev.sluice.generated.design;

import java.io.Serializable;
import java.util.List;

/**
 * Calls that run at the same time, with each writer of a channel before its reader.
 *
 * @param times how often the same calls are launched
 * @param together whether they are one pipeline, or are launched one by one
 */
public record Launch(List<Call> calls, int times, boolean together) implements Serializable {}
