/**
 * Channel stages as state machines, and what starts and runs them. May use {@code
 * runtime.placement} and what is below it.
 */
@NullMarked
package dev.sluice.internal.runtime.stage;

import org.jspecify.annotations.NullMarked;
