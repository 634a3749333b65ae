/**
 * Kernels that the host resumes, for grid barriers and retried pipe calls. May use {@code
 * compiler.opencl2} and what is below it.
 */
@NullMarked
package dev.sluice.internal.compiler.gridbarrier;

import org.jspecify.annotations.NullMarked;
