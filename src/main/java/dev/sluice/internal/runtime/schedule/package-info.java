/**
 * The channel scheduler: whose turn it is, what a failure reaches, and who is stuck. May use {@code
 * runtime.stage} and what is below it.
 */
@NullMarked
package dev.sluice.internal.runtime.schedule;

import org.jspecify.annotations.NullMarked;
