/**
 * One pass for each feature of OpenCL 2.0. May use {@code compiler.coroutine}, {@code
 * compiler.portability} and what is below them.
 */
@NullMarked
package dev.sluice.internal.compiler.opencl2;

import org.jspecify.annotations.NullMarked;
