/**
 * Plays the recorded channel calls of a run again with other depths, to find the least depths and
 * to count cycles. It needs no device. May use {@code order} and what is below it.
 */
@NullMarked
package dev.sluice.internal.runtime.replay;

import org.jspecify.annotations.NullMarked;
