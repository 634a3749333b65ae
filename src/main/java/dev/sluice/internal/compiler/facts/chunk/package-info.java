/**
 * Questions about a loop that is to be cut into chunks: what is control, which state must be
 * guessed, and whether two chunks can store to one place. Nothing here changes code.
 */
@NullMarked
package dev.sluice.internal.compiler.facts.chunk;

import org.jspecify.annotations.NullMarked;
