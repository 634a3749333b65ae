/**
 * Reduce, scan, compact, sort and map on buffers; start at {@link
 * dev.sluice.algorithms.Algorithms}. Uses only the public API.
 */
@NullMarked
package dev.sluice.algorithms;

import org.jspecify.annotations.NullMarked;
