package dev.sluice.samples;

import dev.sluice.type.Plan;
import java.time.Duration;

/**
 * What a sample made, how its kernels ran, and how long they took, with transfers but without the
 * build.
 */
public record Outcome(Picture picture, Plan plan, Duration time) {}
