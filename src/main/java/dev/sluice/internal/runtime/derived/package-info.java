/** Builds the other forms of a kernel at their first use. */
@NullMarked
package dev.sluice.internal.runtime.derived;

import org.jspecify.annotations.NullMarked;
