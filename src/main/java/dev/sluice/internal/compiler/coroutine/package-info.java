/**
 * Code that stops at a suspend point, and later goes on from there. May use {@code
 * compiler.generic} and what is below it.
 */
@NullMarked
package dev.sluice.internal.compiler.coroutine;

import org.jspecify.annotations.NullMarked;
