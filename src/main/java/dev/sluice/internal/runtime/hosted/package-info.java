/**
 * Launches that the host drives: phases, rounds and child kernels. May use {@code runtime.pipe} and
 * what is below it.
 */
@NullMarked
package dev.sluice.internal.runtime.hosted;

import org.jspecify.annotations.NullMarked;
