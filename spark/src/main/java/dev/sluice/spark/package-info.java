/**
 * Runs kernels on the partitions of a Spark Dataset. Start with {@link dev.sluice.spark.SluiceMap}.
 * This package uses only Sluice's public API.
 */
@NullMarked
package dev.sluice.spark;

import org.jspecify.annotations.NullMarked;
