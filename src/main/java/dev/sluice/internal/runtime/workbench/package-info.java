/**
 * What observes the scheduler: feeds, taps, trials, checks and warnings. May use {@code
 * runtime.schedule} and what is below it.
 */
@NullMarked
package dev.sluice.internal.runtime.workbench;

import org.jspecify.annotations.NullMarked;
