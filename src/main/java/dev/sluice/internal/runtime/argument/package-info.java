/** Turns what the user gives for a parameter into what a kernel takes. */
@NullMarked
package dev.sluice.internal.runtime.argument;

import org.jspecify.annotations.NullMarked;
