/**
 * Writes the normal form as OpenCL C. All forms of a stage share these writers, and differ in how
 * they reach channels and keep state.
 */
@NullMarked
package dev.sluice.internal.compiler.emit;

import org.jspecify.annotations.NullMarked;
