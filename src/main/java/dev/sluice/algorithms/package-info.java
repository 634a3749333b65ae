/**
 * Map, reduce, scan, compact, sort, top-k and histograms on buffers and expressions; start at
 * {@link dev.sluice.algorithms.Algorithms}. Uses only the public API.
 */
@NullMarked
package dev.sluice.algorithms;

import org.jspecify.annotations.NullMarked;
