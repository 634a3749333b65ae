/**
 * Runs a stage that carries state in chunks: one work-item for each stretch of its iterations,
 * after a warm-up, and with the state compared at each seam. Also holds the stepper, which runs
 * whatever lies between.
 */
@NullMarked
package dev.sluice.internal.compiler.chunk;

import org.jspecify.annotations.NullMarked;
