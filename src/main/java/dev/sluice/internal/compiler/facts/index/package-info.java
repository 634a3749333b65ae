/**
 * Exact arithmetic on the numbers of iterations: sums, divisions by constants and choices. It finds
 * closed forms for sequences, and decides whether a condition ever holds. It knows nothing of the
 * IR. All of it throws an {@link ArithmeticException} where a number or a search grows too large.
 */
@NullMarked
package dev.sluice.internal.compiler.facts.index;

import org.jspecify.annotations.NullMarked;
