/**
 * Checks and submits launches, and runs what the host must drive: pipelines, phases and child
 * kernels. May use every internal package.
 */
@NullMarked
package dev.sluice.internal.dataflow;

import org.jspecify.annotations.NullMarked;
