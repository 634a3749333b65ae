/**
 * The normal form of a channel stage: pure values, guarded effects and one kind of loop, with the
 * analyses that all parallel forms share. Uses the syntax tree only for its types.
 */
@NullMarked
package dev.sluice.internal.compiler.ir;

import org.jspecify.annotations.NullMarked;
