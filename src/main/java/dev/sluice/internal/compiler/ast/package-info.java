/**
 * The typed syntax tree of OpenCL C, with its walker, type rules and constants. May use {@code
 * compiler.source}.
 */
@NullMarked
package dev.sluice.internal.compiler.ast;

import org.jspecify.annotations.NullMarked;
