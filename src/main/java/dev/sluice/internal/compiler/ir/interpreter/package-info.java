/**
 * Runs the intermediate representation on the host, as its documentation states. It shares nothing
 * with the passes, so a pass is tested by running code before and after it.
 */
@NullMarked
package dev.sluice.internal.compiler.ir.interpreter;

import org.jspecify.annotations.NullMarked;
