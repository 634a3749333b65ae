/**
 * The loop analysis for one launch: takes a nest of loops as one flat loop, and finds how its
 * state, its guards and its addresses follow from the number of the iteration.
 */
@NullMarked
package dev.sluice.internal.compiler.loop;

import org.jspecify.annotations.NullMarked;
