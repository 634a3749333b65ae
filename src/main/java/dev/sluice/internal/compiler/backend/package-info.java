/**
 * Writes the intermediate representation as OpenCL C. No other code writes a stage's parallel
 * forms.
 */
@NullMarked
package dev.sluice.internal.compiler.backend;

import org.jspecify.annotations.NullMarked;
