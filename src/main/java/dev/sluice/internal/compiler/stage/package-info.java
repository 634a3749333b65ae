/**
 * Channel kernels as serial stages, which a scheduler kernel runs in turn. May use {@code
 * compiler.coroutine} and what is below it.
 */
@NullMarked
package dev.sluice.internal.compiler.stage;

import org.jspecify.annotations.NullMarked;
