/**
 * Kernels on the partitions of a Spark Dataset; start at {@link dev.sluice.spark.SluiceMap}. Uses
 * only the public API.
 */
@NullMarked
package dev.sluice.spark;

import org.jspecify.annotations.NullMarked;
