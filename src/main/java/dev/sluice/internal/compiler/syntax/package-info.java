/** Tokens to a tree, and a tree to text. May use {@code compiler.ast} and what is below it. */
@NullMarked
package dev.sluice.internal.compiler.syntax;

import org.jspecify.annotations.NullMarked;
