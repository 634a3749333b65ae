/** Checks that code in the IR is well formed. */
@NullMarked
package dev.sluice.internal.compiler.ir.verifier;

import org.jspecify.annotations.NullMarked;
