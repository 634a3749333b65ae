package dev.sluice.internal.runtime;

import dev.sluice.internal.memory.Region;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What a loop is to do.
 *
 * @param round submits the commands of one round
 * @param rounds is at least 1
 * @param flag the int that ends the loop when a round leaves it set
 * @param counted gets the number of rounds before the loop ends
 */
public record Repetition(
    Runnable round, long rounds, @Nullable Region flag, LongConsumer counted) {}
