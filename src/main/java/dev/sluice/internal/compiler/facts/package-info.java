/**
 * Questions about the intermediate representation: ranges of values, induction variables,
 * reductions, slices and live variables. Nothing here changes code.
 */
@NullMarked
package dev.sluice.internal.compiler.facts;

import org.jspecify.annotations.NullMarked;
