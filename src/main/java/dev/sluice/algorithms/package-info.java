/**
 * Parallel algorithms on device buffers, such as map, reduce, scan, sort and histogram. Start with
 * {@link dev.sluice.algorithms.Algorithms}. This package uses only Sluice's public API.
 */
@NullMarked
package dev.sluice.algorithms;

import org.jspecify.annotations.NullMarked;
