/**
 * Shows that accesses stay within their limits. A kernel is analysed once, and the result is a
 * short computation that each launch runs on its own sizes and arguments.
 */
@NullMarked
package dev.sluice.internal.compiler.facts.proof;

import org.jspecify.annotations.NullMarked;
