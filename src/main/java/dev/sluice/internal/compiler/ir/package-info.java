/**
 * The intermediate representation of channel stages and of the kernels that are made from them:
 * pure values, guarded effects and one kind of loop, with a printer, a verifier and an interpreter.
 * {@link dev.sluice.internal.compiler.ir.Op}, {@link dev.sluice.internal.compiler.ir.Effect} and
 * {@link dev.sluice.internal.compiler.ir.Storage} state what it means. It uses the syntax tree only
 * for types and variables.
 */
@NullMarked
package dev.sluice.internal.compiler.ir;

import org.jspecify.annotations.NullMarked;
