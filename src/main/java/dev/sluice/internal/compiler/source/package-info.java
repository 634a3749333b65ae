/**
 * Files, positions, tokens and diagnostics, and the limits on the front end's work. May use {@code
 * type} and {@code error}.
 */
@NullMarked
package dev.sluice.internal.compiler.source;

import org.jspecify.annotations.NullMarked;
