/**
 * Brings a channel stage into its normal form, by running its syntax tree on symbolic values. What
 * it cannot follow is an obstacle, and leaves the stage serial.
 */
@NullMarked
package dev.sluice.internal.compiler.normal;

import org.jspecify.annotations.NullMarked;
