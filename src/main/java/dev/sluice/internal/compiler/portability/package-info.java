/**
 * Rewrites that make one source fit every compiler, and avoid the faults of drivers. May use {@code
 * compiler.rewrite} and what is below it.
 */
@NullMarked
package dev.sluice.internal.compiler.portability;

import org.jspecify.annotations.NullMarked;
